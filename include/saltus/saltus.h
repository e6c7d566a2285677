/* Molecular dynamics from a GROMACS run input: step by step (saltus_simulation), or as `saltus mdrun` does it
 * (saltus_run). docs/library.md is the manual.
 *
 * Units are GROMACS's: nm, ps, kJ/mol, e, u, K, bar. Atoms are in the input's order. A box is three vectors, one a row,
 * lower triangular. A handle takes one call at a time; different handles may be on different threads. Every destroy
 * accepts NULL.
 *
 * Structs may grow at their end. One that the caller makes starts with `size`, to be set to its sizeof, and zero in any
 * other member is the default. One that the library lends holds only during the call. */
#ifndef SALTUS_SALTUS_H
#define SALTUS_SALTUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "saltus/error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* See saltus/device.h. */
struct saltus_device;
struct saltus_stream;
struct saltus_buffer;

const char *saltus_version(void); /* "MAJOR.MINOR.PATCH" */

/* ---- A simulation ---- */

typedef struct saltus_simulation saltus_simulation;

typedef struct saltus_simulation_options {
  size_t size;
  const char *device;        /* "cpu", "gpu[:N]", "cuda[:N]", "hip[:N]", "opencl[:N]"; by default the fastest */
  int64_t host_threads;      /* of a simulation on the CPU; by default OpenMP's number */
  double max_temperature;    /* never needed: a hint that sizes the first pair lists for a hotter system */
  const char *const *tables; /* the files of -tableb, and then NULL */
  int64_t no_tune_pme;       /* not 0: -notunepme, which keeps the input's own splitting of the Ewald sum */
  int64_t shares_device;     /* not 0: others are stepped on the same GPU at the same time, from other threads */
  int64_t seed;              /* not 0: in place of ld-seed, so that copies of one input go different ways */
} saltus_simulation_options;

/* Reads a .tpr file. `options` may be NULL. An input that Saltus cannot honour is refused with every reason. */
saltus_status saltus_simulation_create(const char *input, const saltus_simulation_options *options,
                                       saltus_simulation **simulation, saltus_error *error);
/* Outputs that are still attached end without their last step. */
void saltus_simulation_destroy(saltus_simulation *simulation);

int saltus_simulation_atom_count(const saltus_simulation *simulation);
int64_t saltus_simulation_step_number(const saltus_simulation *simulation);
double saltus_simulation_time(const saltus_simulation *simulation);
/* For kernels and buffers of the caller's own. It is closed with the simulation. */
struct saltus_device *saltus_simulation_device(saltus_simulation *simulation);
/* What a user should know of the input and of the checkpoint last restored, a line each; or "". */
const char *saltus_simulation_notes(const saltus_simulation *simulation);

/* Returns when the steps are done. However they are divided into calls, and whatever is read in between, the bits are
 * those of `saltus mdrun`. After SALTUS_ERROR_UNSTABLE the simulation is back at its last list build, detached. */
saltus_status saltus_simulation_step(saltus_simulation *simulation, int64_t count, saltus_error *error);

typedef struct saltus_minimisation {
  size_t size;
  double tolerance;  /* of the largest force; by default emtol */
  int64_t max_steps; /* by default nsteps if the input is a minimisation, and otherwise no limit */
  /* Hears of each accepted step, and returns false to end the search. */
  bool (*progress)(void *self, int64_t step, double potential);
  void *self;
  /* The results: */
  int64_t steps, converged;
  double potential, max_force;
  /* More settings: */
  const char *method;   /* "steep", "cg" or "l-bfgs"; by default the input's minimiser, or else "steep" */
  double rms_tolerance; /* it has also converged once the root mean square of the atoms' forces is under this */
} saltus_minimisation;

/* The lowest point replaces the present positions. */
saltus_status saltus_simulation_minimise(saltus_simulation *simulation, saltus_minimisation *minimisation,
                                         saltus_error *error);

/* ---- Its state. Setting any of it makes the next step build new lists. ---- */

typedef enum saltus_quantity {
  SALTUS_POSITIONS = 0,  /* three floats an atom; in or near the box, with molecules in pieces */
  SALTUS_VELOCITIES = 1, /* the same; with leap-frog, of half a step earlier */
  SALTUS_BOX = 2,        /* nine floats */
  /* These can only be read. */
  SALTUS_WHOLE_POSITIONS = 3, /* each molecule in one piece */
  SALTUS_FORCES = 4,
  SALTUS_MASSES = 5, /* one float an atom */
  SALTUS_CHARGES = 6
} saltus_quantity;

/* `count` is the number of floats, and must be the quantity's. What is set is not constrained or scaled. */
saltus_status saltus_simulation_get(saltus_simulation *simulation, saltus_quantity quantity, float *values,
                                    size_t count, saltus_error *error);
saltus_status saltus_simulation_set(saltus_simulation *simulation, saltus_quantity quantity, const float *values,
                                    size_t count, saltus_error *error);

/* Maxwell and Boltzmann's, which are then treated as by saltus_simulation_constrain. The positions stay. */
saltus_status saltus_simulation_draw_velocities(saltus_simulation *simulation, double temperature, int64_t seed,
                                                saltus_error *error);
/* Constrains the positions and velocities, builds the virtual sites, and removes the motion that comm-mode names. */
saltus_status saltus_simulation_constrain(saltus_simulation *simulation, saltus_error *error);

/* The thermostat's target: that of the first group, or NaN without a thermostat. Setting it does so for every group and
 * for the barostat, and leaves the velocities as they are. */
double saltus_simulation_temperature(const saltus_simulation *simulation);
saltus_status saltus_simulation_set_temperature(saltus_simulation *simulation, double temperature, saltus_error *error);

/* With free-energy = yes and no delta-lambda. An input has either init-lambda-state or init-lambda, and the other is
 * read as -1 and cannot be set. */
int saltus_simulation_lambda_state(const saltus_simulation *simulation);
double saltus_simulation_lambda(const saltus_simulation *simulation);
saltus_status saltus_simulation_set_lambda_state(saltus_simulation *simulation, int state, saltus_error *error);
saltus_status saltus_simulation_set_lambda(saltus_simulation *simulation, double lambda, saltus_error *error);

/* ---- Its parameters. Setting one compiles no kernel anew. docs/library.md has the limits. ---- */

typedef enum saltus_force_parameter {
  SALTUS_PARAMETER_CHARGES = 0,           /* one for each atom */
  SALTUS_PARAMETER_LENNARD_JONES = 1,     /* c6 for each pair of types, and then c12; both tables are symmetric */
  SALTUS_PARAMETER_RESTRAINT_CENTRES = 2, /* three for each atom, in the present box; NaN where it is not restrained */
  SALTUS_PARAMETER_PULL_REFERENCES = 3    /* one for each pull coordinate, at the present time; in nm or degrees */
} saltus_force_parameter;

/* How many numbers it has, which `count` must be. */
size_t saltus_simulation_parameter_size(const saltus_simulation *simulation, saltus_force_parameter parameter);
saltus_status saltus_simulation_get_parameter(saltus_simulation *simulation, saltus_force_parameter parameter,
                                              double *values, size_t count, saltus_error *error);
saltus_status saltus_simulation_set_parameter(saltus_simulation *simulation, saltus_force_parameter parameter,
                                              const double *values, size_t count, saltus_error *error);

/* ---- Which atom is which ---- */

typedef struct saltus_labels {
  /* For each atom: */
  const char *const *atom_names, *const *type_names, *const *residue_names;
  const int32_t *types;           /* its row of the Lennard-Jones tables */
  const int32_t *residues;        /* counted through the whole system, from 0 */
  const int32_t *residue_numbers; /* as in a .gro file, before wrapping */
  const int32_t *molecules;       /* the parts that SALTUS_WHOLE_POSITIONS keeps whole, from 0 */
  const int32_t *atomic_numbers;  /* 0 where it is not known */
  const int32_t *frozen_axes;     /* 1 for x, 2 for y and 4 for z, added up */
  /* Pairs of atoms. A rigid water has two bonds and three constraints. */
  int64_t bond_count, constraint_count;
  const int32_t *bonds, *constraints;
  /* The index groups that the input's options name. Group g has the atoms from group_starts[g] to the next start. */
  int64_t group_count;
  const char *const *group_names;
  const int64_t *group_starts;
  const int32_t *group_atoms;
} saltus_labels;

/* They hold as long as the simulation. */
saltus_status saltus_simulation_labels(saltus_simulation *simulation, const saltus_labels **labels,
                                       saltus_error *error);

/* ---- Its energies: the terms of the .edr file, by GROMACS's names ---- */

int saltus_simulation_term_count(const saltus_simulation *simulation);
/* NULL if there is no such term. */
const char *saltus_simulation_term_name(const saltus_simulation *simulation, int term);
const char *saltus_simulation_term_unit(const saltus_simulation *simulation, int term);

/* Of the present step. These and the forces together take about the time of one step. */
saltus_status saltus_simulation_energies(saltus_simulation *simulation, double *values, size_t count,
                                         saltus_error *error);
saltus_status saltus_simulation_energy(saltus_simulation *simulation, const char *name, double *value,
                                       saltus_error *error);
saltus_status saltus_simulation_pressure(saltus_simulation *simulation, double pressure[3][3], saltus_error *error);

/* The potential energy at other positions, of which there are `count` floats, and in another box unless that is NULL.
 * Virtual sites are built, and nothing is constrained. `forces` is as large, or NULL. The state stays as it is, but the
 * next step builds new lists. */
saltus_status saltus_simulation_try_pose(saltus_simulation *simulation, const float *positions, size_t count,
                                         const float *box, double *potential, float *forces, saltus_error *error);

/* Hears of every nstenergy-th step once it is done, while the device works on. NULL ends that. */
typedef void saltus_energy_callback(void *self, int64_t step, double time, const double *values);
saltus_status saltus_simulation_watch_energies(saltus_simulation *simulation, saltus_energy_callback *callback,
                                               void *self, saltus_error *error);

/* ---- Its files ---- */

/* A .cpt file, which mdrun of Saltus and of GROMACS can go on from. A file of that name becomes NAME_prev.cpt. */
saltus_status saltus_simulation_save(saltus_simulation *simulation, const char *checkpoint, saltus_error *error);
/* Brings back the temperature and lambda too. A simulation of the same input on the same device then repeats the saved
 * one bit for bit. */
saltus_status saltus_simulation_restore(saltus_simulation *simulation, const char *checkpoint, saltus_error *error);

/* From the present step on, writes what `mdrun -deffnm STEM` would. Old files are backed up, or with `append`, straight
 * after a restore, continued from the checkpoint. */
saltus_status saltus_simulation_attach(saltus_simulation *simulation, const char *stem, bool append,
                                       saltus_error *error);
/* Ends the files with the present step, STEM.gro and STEM.cpt. Does nothing if none are attached. */
saltus_status saltus_simulation_detach(saltus_simulation *simulation, saltus_error *error);

/* ---- External forces ----
 * A callback is called once for each step, in order, on the thread that steps. It must not call the simulation. Its
 * forces, energy and virial start as zeros, and are added to the input's. If it fails, the call that led to it returns
 * that status and message, and the simulation stands before that step. For a pose, and for each evaluation of a
 * minimisation, it is called as for a trial of the present step. */

typedef struct saltus_force_step {
  int64_t step;
  double time;
  int atom_count; /* of the chosen atoms */
  bool trial;     /* the step is only being looked at or replayed, so a bias should not learn from it */
} saltus_force_step;

typedef struct saltus_host_arrays {
  const float (*positions)[3];
  const float (*box)[3];
  float (*forces)[3];
  double *energy;
  double (*virial)[3]; /* -1/2 sum of x f; a barostat feels the forces only through it */
} saltus_host_arrays;

/* The same arrays, on the device. They are the same buffers in every step. */
typedef struct saltus_device_arrays {
  struct saltus_stream *stream; /* enqueue all work here; there is no need to wait */
  struct saltus_buffer *positions, *box, *forces, *energy, *virial;
} saltus_device_arrays;

typedef saltus_status saltus_host_forces(void *self, const saltus_force_step *step, const saltus_host_arrays *arrays,
                                         saltus_error *error);
typedef saltus_status saltus_device_forces(void *self, const saltus_force_step *step,
                                           const saltus_device_arrays *arrays, saltus_error *error);

/* Each replaces any callback of either kind, and NULL removes it. */
saltus_status saltus_simulation_set_host_forces(saltus_simulation *simulation, saltus_host_forces *callback, void *self,
                                                saltus_error *error);
saltus_status saltus_simulation_set_device_forces(saltus_simulation *simulation, saltus_device_forces *callback,
                                                  void *self, saltus_error *error);
/* From now on the positions and forces of a callback have a row for each of these atoms, and only those are copied.
 * NULL chooses all, as at the start. */
saltus_status saltus_simulation_choose_atoms(saltus_simulation *simulation, const int32_t *atoms, size_t count,
                                             saltus_error *error);

/* For other libraries: a CUdeviceptr, cl_mem or host address; and a CUstream, cl_command_queue or NULL. */
void *saltus_buffer_native(const struct saltus_buffer *buffer);
void *saltus_stream_native(const struct saltus_stream *stream);

/* ---- A whole run, with its log, checkpoints, restarts and time limit ---- */

typedef struct saltus_run saltus_run;

/* Each is the mdrun flag in its comment, with that flag's default. */
typedef enum saltus_run_option {
  /* Text, which is copied: */
  SALTUS_RUN_INPUT = 0,          /* -s */
  SALTUS_RUN_RESUME_FROM = 1,    /* -cpi */
  SALTUS_RUN_RERUN = 2,          /* -rerun */
  SALTUS_RUN_LOG = 3,            /* -g */
  SALTUS_RUN_ENERGIES = 4,       /* -e */
  SALTUS_RUN_XTC = 5,            /* -x */
  SALTUS_RUN_TRR = 6,            /* -o */
  SALTUS_RUN_STRUCTURE = 7,      /* -c */
  SALTUS_RUN_CHECKPOINT = 8,     /* -cpo */
  SALTUS_RUN_DHDL = 9,           /* -dhdl */
  SALTUS_RUN_PULL_X = 10,        /* -px */
  SALTUS_RUN_PULL_F = 11,        /* -pf */
  SALTUS_RUN_FIELD = 12,         /* -field */
  SALTUS_RUN_DEVICE = 13,        /* -device */
  SALTUS_RUN_PROFILE_TRACE = 14, /* -profile-trace */
  SALTUS_RUN_PREAMBLE = 15,      /* lines for the top of the log */
  SALTUS_RUN_TABLE = 16,         /* -tableb; each call adds one */
  SALTUS_RUN_FOLDER = 17,        /* -multidir; likewise */
  SALTUS_RUN_PLUMED = 18,        /* -plumed. With folders, the process changes its working folder during the run. */
  SALTUS_RUN_AWH = 19,           /* -awh */
  SALTUS_RUN_ROTATION = 20,      /* -ro */
  SALTUS_RUN_INSERTION = 21,     /* -tpi */
  SALTUS_RUN_DISTRIBUTION = 22,  /* -tpid */
  /* Integers; a switch is 0 or 1: */
  SALTUS_RUN_STEPS = 100,              /* -nsteps */
  SALTUS_RUN_HOST_THREADS = 101,       /* -nt */
  SALTUS_RUN_APPEND = 102,             /* -append */
  SALTUS_RUN_MAX_BACKUPS = 103,        /* 99; 0 is -nobackup */
  SALTUS_RUN_NUMBER_CHECKPOINTS = 104, /* -cpnum */
  SALTUS_RUN_WRITE_FINAL = 105,        /* -confout */
  SALTUS_RUN_RESET_STEP = 106,         /* -resetstep */
  SALTUS_RUN_RESET_HALFWAY = 107,      /* -resethway */
  SALTUS_RUN_PROGRESS_INTERVAL = 108,  /* -stepout */
  SALTUS_RUN_PROFILE = 109,            /* -profile */
  SALTUS_RUN_AUDIT = 110,              /* -audit */
  SALTUS_RUN_PIN = 111,                /* -pin: 0 is off, and the default here; 1 on; 2 auto */
  SALTUS_RUN_PIN_OFFSET = 112,         /* -pinoffset */
  SALTUS_RUN_PIN_STRIDE = 113,         /* -pinstride */
  SALTUS_RUN_GPU = 114,                /* -gpu_id; each call adds one. A device with a number overrides them */
  SALTUS_RUN_EXCHANGE_INTERVAL = 115,  /* -replex */
  SALTUS_RUN_EXCHANGE_PAIRS = 116,     /* -nex */
  SALTUS_RUN_EXCHANGE_SEED = 117,      /* -reseed */
  SALTUS_RUN_DOMAINS_X = 118,          /* -dd */
  SALTUS_RUN_DOMAINS_Y = 119,
  SALTUS_RUN_DOMAINS_Z = 120,
  SALTUS_RUN_PME_RANKS = 121,            /* -npme */
  SALTUS_RUN_BALANCE = 122,              /* -dlb, as a switch */
  SALTUS_RUN_XVG_HEADERS = 123,          /* 0 is -xvg none */
  SALTUS_RUN_TUNE_PME = 124,             /* -tunepme; on by default */
  SALTUS_RUN_EXCHANGE_HAMILTONIAN = 125, /* -hrex */
  /* Real numbers: */
  SALTUS_RUN_MAX_HOURS = 200,          /* -maxh */
  SALTUS_RUN_CHECKPOINT_MINUTES = 201, /* -cpt */
  SALTUS_RUN_LARGE_FORCE = 202         /* -pforce */
} saltus_run_option;

typedef enum saltus_outcome {
  SALTUS_OUTCOME_FINISHED = 0,
  SALTUS_OUTCOME_UNCONVERGED = 1,
  SALTUS_OUTCOME_OUT_OF_TIME = 2,
  SALTUS_OUTCOME_STOPPED = 3,
  SALTUS_OUTCOME_BLOWN_UP = 4,
  SALTUS_OUTCOME_FAILED = 5
} saltus_outcome;

typedef struct saltus_progress {
  int64_t step, first_step, last_step; /* last_step is negative if it is not known */
  double seconds_per_step;             /* 0 until it is known */
  double ns_per_step;                  /* 0 unless time advances */
  double potential;                    /* in a minimisation or rerun; otherwise NaN */
  bool done;                           /* no more will follow */
} saltus_progress;

saltus_status saltus_run_create(saltus_run **run, saltus_error *error);
void saltus_run_destroy(saltus_run *run);

/* Shares the run with the other processes that an MPI launcher started, if any; once in a process. All then set the
 * same options, execute and destroy it. Rank 0 gets the outcome and the error, and should report them before it
 * destroys the run. After a failure, all should exit. */
saltus_status saltus_run_join(saltus_run *run, int *rank, int *rank_count, saltus_error *error);

saltus_status saltus_run_set_text(saltus_run *run, saltus_run_option option, const char *value, saltus_error *error);
saltus_status saltus_run_set_integer(saltus_run *run, saltus_run_option option, int64_t value, saltus_error *error);
saltus_status saltus_run_set_real(saltus_run *run, saltus_run_option option, double value, saltus_error *error);
/* `say` gets whole lines. Either may be NULL. Both are called on the thread that executes the run; with several
 * folders, on their threads, one call at a time. */
void saltus_run_set_console(saltus_run *run, void (*say)(void *self, const char *text),
                            void (*progress)(void *self, const saltus_progress *progress), void *self);

/* Needs no device. Fails if the input cannot be run, and otherwise says what it computes and the memory it takes. */
saltus_status saltus_run_check(saltus_run *run, saltus_error *error);
/* `outcome` may be NULL. A run that is refused changes no file. */
saltus_status saltus_run_execute(saltus_run *run, saltus_outcome *outcome, saltus_error *error);

/* Safe from any thread and in a signal handler. The first request to stop ends the run at a list build, and a second as
 * soon as can be. */
void saltus_run_request_stop(saltus_run *run);
void saltus_run_request_checkpoint(saltus_run *run);

/* What `saltus status` prints. */
typedef struct saltus_log_summary {
  size_t size;
  const char *state;  /* "not-started", "running", "interrupted", "finished", "unconverged", "blown-up", "unknown" */
  const char *reason; /* why it was interrupted, or NULL */
  int64_t step;       /* the latest in the log, or -1 */
  char log[1024];     /* the file that was read, which may be a part file */
} saltus_log_summary;

saltus_status saltus_log_summarise(const char *log, saltus_log_summary *summary, saltus_error *error);

#ifdef __cplusplus
}
#endif

#endif
