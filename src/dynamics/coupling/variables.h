/* What thermostats, barostats and the removal of centre-of-mass motion keep on the device. Each struct that ends in an
 * array of groups is stored only up to the input's last group. */
#pragma once

#include "dynamics/observables.h"
#include "system/step.h"

enum {
  STEP_THERMOSTAT = STEP_DYNAMICS,         /* scale velocities by the kinetic energy of the step before */
  STEP_PISTON = STEP_DYNAMICS << 1,        /* accelerate the box by the pressure of the step before */
  STEP_PRESSURE = STEP_DYNAMICS << 2,      /* the barostat reads this step's pressure */
  STEP_RESCALE_BOX = STEP_DYNAMICS << 3,   /* and scales the box by it at once */
  STEP_REMOVE_MOTION = STEP_DYNAMICS << 4, /* of the centres of mass */
  STEP_KEEP_KINETICS = STEP_DYNAMICS << 5, /* the next step needs the kinetic energy from before all that */
  STEP_PRIME = STEP_DYNAMICS << 6,         /* not a step: only measure the velocities that a run starts with */
  /* Velocity Verlet's. There a thermostat acts on the full step's velocities, which STEP_KEEP_KINETICS measures. */
  STEP_END_CHAIN = STEP_DYNAMICS << 7, /* Nose-Hoover's second half, of the step before */
  STEP_COLLIDE = STEP_DYNAMICS << 8,   /* Andersen's thermostat */
  STEP_KICKED = STEP_DYNAMICS << 9     /* the run starts here, with the full step's velocities */
};

typedef struct Matrix {
  double m[3][3];
} Matrix;

FUNCTION Matrix matrix_zero(void) {
  const Matrix zero = {{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
  return zero;
}

/* a + s b */
FUNCTION Matrix matrix_add_scaled(Matrix a, double s, Matrix b) {
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) a.m[i][j] += s * b.m[i][j];
  }
  return a;
}

FUNCTION double matrix_trace(Matrix a) {
  return a.m[0][0] + a.m[1][1] + a.m[2][2];
}

FUNCTION Matrix matrix_product(Matrix a, Matrix b) {
  Matrix product;
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) product.m[i][j] =
        a.m[i][0] * b.m[0][j] + a.m[i][1] * b.m[1][j] + a.m[i][2] * b.m[2][j];
  }
  return product;
}

/* ---- What the input fixes ---- */

typedef struct GroupSettings {
  double degrees_of_freedom, tau_t;
  double ref_t, first_ref_t; /* now, and at the input's first time; annealing and tempering change the former */
  int annealing, first_knot, knot_count, unused;
  double motion_mass; /* of the centre-of-mass group of this number; 0 if its motion is left alone */
} GroupSettings;

/* A point of an annealing schedule. */
typedef struct Knot {
  double time, temperature;
} Knot;

typedef struct CouplingSettings {
  int64_t seed;
  int integrator, tcoupl, pcoupl, pcoupltype;
  int chain_length;                    /* 0 without Nose-Hoover */
  int keeps_shape;                     /* the barostat's tied axes */
  int has_shear;                       /* the barostat's strain is not diagonal */
  int motion_axes;                     /* from x on, along which motion is removed */
  int group_count, motion_group_count; /* the latter counts the atoms of no group as one */
  int lincs_count;
  double tinit, dt, thermostat_period, barostat_period; /* in ps */
  double tau_p;
  double ensemble_temperature; /* negative: that of the first group */
  Matrix ref_p, compressibility;
} CouplingSettings;

typedef struct DeformSettings {
  Matrix first_box, rate; /* a vector in each row */
  int64_t first_step;
  double dt, mass;
} DeformSettings;

/* ---- What a run carries from step to step ---- */

typedef enum KineticsKnown {
  KINETICS_STALE = 0,
  KINETICS_PRIMED, /* half_step was measured from v as it is now */
  KINETICS_KEPT    /* by the step before; v may have been scaled or shifted since. With md-vv: v is the full step's */
} KineticsKnown;

typedef struct GroupCoupling {
  double thermostat_integral;
  Matrix half_step, previous_half_step, full_step;
} GroupCoupling;

typedef struct Coupling {
  int kinetics_known; /* first, because MOVE_EXPIRE zeroes it */
  int unused;
  double barostat_integral;
  Matrix box_shape, box_velocity, previous_pressure, total_kinetic;
  GroupCoupling groups[DYNAMICS_MAX_GROUPS];
} Coupling;

/* Of a Nose-Hoover chain: vxi is the friction, in 1/ps, and xi its integral over time. */
typedef struct ChainLink {
  double xi, vxi;
} ChainLink;

/* The chains follow the input's last group. */
FUNCTION GLOBAL ChainLink *coupling_chain(const CouplingSettings *settings, GLOBAL const Coupling *coupling,
                                          int group) {
  return (GLOBAL ChainLink *)(coupling->groups + settings->group_count) + (int64_t)group * settings->chain_length;
}

/* The MTTK barostat has a chain of its own after the groups', and then this. */
typedef struct MttkState {
  double rate; /* of the logarithm of the box's lengths, in 1/ps */
  double initial_volume;
  Matrix virial; /* of the last step that it acted in, which GROMACS wants in a checkpoint */
} MttkState;

FUNCTION GLOBAL MttkState *coupling_mttk(const CouplingSettings *settings, GLOBAL const Coupling *coupling) {
  return (GLOBAL MttkState *)coupling_chain(settings, coupling, settings->group_count + 1);
}

/* ---- What one kernel of a step leaves for another ---- */

/* The sums of a deforming box. For the new velocities and then the old: a kinetic tensor, and a momentum. */
enum { FLOW_MOMENTUM = 6, FLOW_COLUMNS = 9 };

/* Those of cos-acceleration: the mass times vx and the cosine, for the new velocities and the old; and the mass. */
enum { COSINE_NEW, COSINE_OLD, COSINE_MASS, COSINE_COLUMNS };

/* What the kernel `adjust` is to do. */
enum { ADJUST_MOTION = 1, ADJUST_HEAT = 2, ADJUST_BOX = 4, ADJUST_VELOCITY_STRAIN = 8, ADJUST_FROZEN = 16 };

typedef struct Adjustment {
  Cell next_cell;
  Vec strain, shear;   /* the diagonal, and yx, zx and zy, of x += x strain */
  Vec velocity_strain; /* v += velocity_strain v */
  Vec motion[DYNAMICS_MAX_GROUPS + 1];
  double thermostat_factor[DYNAMICS_MAX_GROUPS];
} Adjustment;
