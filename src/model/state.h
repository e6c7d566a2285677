/* What changes during a run, and the input that a run starts from. */
#pragma once

#include "base/arena.h"
#include "model/box.h"
#include "model/module_limit.h"
#include "model/parameters.h"
#include "model/topology.h"

/* Kinetic-energy tensors of one temperature group, 1/2 sum m v v, which a restart cannot get from v alone. */
typedef struct GroupKinetics {
  double half_step[3][3];          /* of the state's v, with leap-frog */
  double previous_half_step[3][3]; /* of the step before */
  double full_step[3][3];
  double full_step_scale, half_step_scale, velocity_scale; /* pending Nose-Hoover factors with md-vv; otherwise 1 */
} GroupKinetics;

/* What a module carries from step to step. */
typedef struct ModuleState {
  char name[32];
  int version, count;
  double *values;
} ModuleState;

/* The system at the start of step `step`: x(step) and, with leap-frog, v(step - 1/2). */
typedef struct State {
  int64_t step;
  Box box;
  int atom_count;
  float (*x)[3], (*v)[3]; /* v is zero if the input had none */

  int list_level; /* how far the pair lists' intervals are shortened; 0 in a run input and in ordinary running */

  int lambda_state;
  double lambda[LAMBDA_COUNT];

  double box_rel[3][3]; /* the box's shape relative to box[0][0], which isotropic and semi-isotropic coupling keep */
  double box_velocity[3][3];
  double previous_pressure[3][3];
  double barostat_integral;

  int temperature_group_count, chain_length;
  double *thermostat_integral; /* for each group */
  double *xi, *vxi;            /* Nose-Hoover: chain_length values for each group */

  bool has_kinetics; /* whether the next four hold anything; not so in a fresh input */
  GroupKinetics *kinetics;
  double total_kinetic[3][3];
  double dekin_dlambda, cosine_momentum;

  /* md-vv: the virials of the last step. MTTK: the barostat's own variables and chain. */
  double constraint_virial[3][3], force_virial[3][3];
  double veta, initial_volume;
  double *barostat_xi, *barostat_vxi; /* chain_length values */

  int module_count; /* 0 in a run input */
  ModuleState modules[MAX_MODULES];
} State;

/* Gives `state` zeroed arrays of these sizes, with the kinetic scale factors at 1, and zeroes the rest. */
saltus_status state_create(State *state, int atom_count, int temperature_group_count, int chain_length, Arena *arena,
                           saltus_error *error);

/* After its velocities have been replaced. With velocity Verlet they may be the full step's. */
void state_renew_kinetics(State *state, bool is_full_step);

/* Copies the velocities and all else that a kick changes, between states of one system. */
void state_take_motion(State *state, const State *from);

/* Points the arrays at zeroed memory of the sizes that the state's counts give. */
saltus_status state_allocate_arrays(State *state, Arena *arena, saltus_error *error);

/* The place in state->modules, or -1. */
int state_find_module(const State *state, const char *name);

typedef struct StateArray {
  void *data;
  size_t bytes;
} StateArray;

enum { STATE_ARRAYS = 8 + MAX_MODULES };

/* The positions come first. */
void state_list_arrays(const State *state, StateArray arrays[STATE_ARRAYS]);

/* Makes `copy` a state with arrays of its own and the values of `state`. */
saltus_status state_clone(const State *state, Arena *arena, State *copy, saltus_error *error);

/* Whether gmx convert-tpr -n has cut an input down to some of its atoms. */
typedef struct Subset {
  bool found, lost_restraints;
} Subset;

/* The contents of a .tpr file. */
typedef struct RunInput {
  Parameters parameters;
  Topology topology;
  State state;
  const char *writer; /* the GROMACS version, such as "2026.3" */
  int file_version;
  bool double_precision, has_velocities;
  Subset subset;
  const char *plumed_file;       /* from -plumed, or NULL */
  const char *data_file;         /* a method's, whose name an output may have too; or NULL */
  uint8_t identity[16];          /* a digest of all but nsteps, so a run that was only made longer keeps it */
  uint8_t topology_identity[16]; /* a digest of the topology alone, with its names and groups */
} RunInput;
