/* What the kernels that move atoms share with the host: the layout of the work, and the recipe of one move.
 *
 * A block owns a chunk of atoms in which each set of constrained atoms lies whole and side by side. It kicks them, with
 * a thread an atom, into shared memory; constrains them there; and drifts them. Constraints change only velocities, by
 * their displacement over the time step, so the rounding of absolute positions never enters a velocity directly. */
#pragma once

#include "base/vec.h"
#include "dynamics/observables.h"

enum { CHUNK_ATOMS = 384, CHUNK_UNITS = 128, CHUNK_COUPLED = 512, CHUNK_BLOCK = 128 };

/* A chunk's slot holds an atom's index. An empty one is negative, and names an atom that is safe to read. */
enum { SLOT_ATOM = (1 << 30) - 1, SLOT_DRIFTS_LATER = 1 << 30 };

/* A unit is what one thread constrains: a water, or a star of up to three bonds to one atom, which comes first. It is a
 * float4 of three parameters (see settle.h and lincs.h) and first slot + kind * CHUNK_ATOMS. */
enum { UNIT_NONE = 0, STAR_MAX_BONDS = 3, UNIT_WATER = 4 }; /* a star's kind is its number of bonds */
/* A water whose fourth slot is a virtual site in its plane. The unit has a float2 of the hydrogens' weights too. */
enum { UNIT_WATER_WITH_SITE = 5 };

/* A constraint of any other set. Those of a set too large for a chunk name atoms; the others name slots. */
typedef struct Coupled {
  int atom[2];
  float target, reduced_mass;
  int link[3]; /* links from link[s] to link[s + 1] name the other constraints of atom[s] */
  int moves; /* bit s: this constraint's thread moves atom[s]. The first of a set adds its count of COUPLED_SET_UNIT */
} Coupled;

enum { COUPLED_SET_UNIT = 4 };

/* A link is LINK_UNIT times a constraint's index, within its chunk or among the large sets, plus these bits. */
enum { LINK_SECOND_ATOM = 1, LINK_TRIANGLE = 2, LINK_UNIT = 4 };

/* Scratch for one Coupled. It has an odd number of words, so that rows start in different banks of shared memory. */
typedef struct LincsRow {
  Vec bond; /* before the move */
  float inverse_length, unused;
  float term[2];
  float solution, multiplier; /* of this round, and of all rounds; in u nm */
} LincsRow;

/* What a unit or a Coupled adds to the virial and to the squared relative deviation of LINCS's constraints. */
typedef struct Stress {
  float4 diagonal; /* xx, yy, zz, deviation */
  float4 shear;    /* xy, xz, yz, 0 */
} Stress;

/* Kernels are compiled for these, so that a run pays only for what it has. */
typedef struct MoveConstants {
  int order, triangle_order, iterations; /* of LINCS */
  float least_stretch, most_stretch; /* a constraint's squared length over its target's, beyond which it has failed */
  int shakes;                        /* the Coupled of chunks are solved by dynamics/constraints/shake.h */
  int has_waters, has_uneven_waters, has_water_sites, has_stars, has_coupled;
  int has_forcings, has_shear, has_friction, has_collisions, can_project, can_keep_forces;
  int checks_forces; /* a force that was cut may not show as too long a step */
} MoveConstants;

enum {
  MOVE_SCALING = 1,  /* apply the Scaling */
  MOVE_KEEP_OLD = 2, /* keep a copy of the velocities from before */
  MOVE_STRESS = 4,
  MOVE_PROJECT = 8, /* only remove the velocities along constraints; `dt` must be 1 */
  MOVE_EXPIRE = 16, /* zero the caller's word, which marks what it knows of the velocities from before */
  MOVE_KEEP_FORCES = 32,
  MOVE_FRICTION = 64,    /* Langevin's, in the middle of the drift; see dynamics/bath.h */
  MOVE_COLLISIONS = 128, /* before the kick, give atoms thermal velocities */
  MOVE_THAW = 256,       /* the constraints may move atoms along frozen axes */
  MOVE_PUBLISH = 512     /* other threads of a CPU read the positions; update_move sets it */
};

/* v = retain v + kick f / m, constrained so that x + dt v keeps the constraints; then x += drift v. */
typedef struct Move {
  int64_t seed;
  float retain, kick, dt, inverse_dt, drift;
  float speed_limit_squared; /* update_move takes it in longest steps (see Scales) a ps, and the kernel in nm/ps */
  float force_scale;         /* update_move sets it */
  int flags;
  int offset; /* of the step, for faults and random numbers */
} Move;

/* Each pair of numbers is for the A and the B state. */
typedef struct PerturbedAtom {
  int atom;
  float mass[2];
} PerturbedAtom;

typedef struct PerturbedConstraint {
  int index; /* of a Coupled */
  float length[2];
  float mass[2][2]; /* of its atoms */
} PerturbedConstraint;

/* What the couplings do to a kick. */
typedef struct Scaling {
  float4 shear;                       /* the shares of v.x that v.y and v.z lose, and of v.y that v.z loses */
  float4 groups[DYNAMICS_MAX_GROUPS]; /* in place of `retain`, by axis; and in w a factor for the rest */
} Scaling;

/* An atom's constant acceleration, and a bit for each axis along which it is frozen. */
typedef struct Forcing {
  Vec acceleration;
  int frozen;
} Forcing;

enum { FROZEN_WHOLLY = 7 };

/* `moved`, but along frozen axes `still`. */
FUNCTION float4 unless_frozen(int frozen, float4 moved, Vec still) {
  return make_float4(frozen & 1 ? still.x : moved.x, frozen & 2 ? still.y : moved.y, frozen & 4 ? still.z : moved.z,
                     moved.w);
}

FUNCTION Stress stress_zero(void) {
  Stress stress;
  stress.diagonal = make_float4(0, 0, 0, 0);
  stress.shear = make_float4(0, 0, 0, 0);
  return stress;
}

/* Adds the virial of `force` on the atom at the end of `arm`. Constraints exert no torque, so the sum is symmetric. */
FUNCTION void stress_add(Stress *stress, Vec arm, Vec force) {
  stress->diagonal.x -= 0.5F * arm.x * force.x;
  stress->diagonal.y -= 0.5F * arm.y * force.y;
  stress->diagonal.z -= 0.5F * arm.z * force.z;
  stress->shear.x -= 0.25F * (arm.x * force.y + arm.y * force.x);
  stress->shear.y -= 0.25F * (arm.x * force.z + arm.z * force.x);
  stress->shear.z -= 0.25F * (arm.y * force.z + arm.z * force.y);
}

/* Where element (i, j) of a symmetric tensor is among xx, yy, zz, xy, xz, yz. */
FUNCTION int symmetric_index(int i, int j) {
  return i == j ? i : 2 + i + j;
}

/* a.xyz + s b, keeping a.w */
FUNCTION float4 nudged(float4 a, float s, Vec b) {
  return vec_with(vec_add_scaled(vec_of(a), s, b), a.w);
}
