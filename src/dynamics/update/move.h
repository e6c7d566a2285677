/* Kick, constraints and drift of one chunk a block. dynamics/layout.h has the layout. */
#pragma once

#define LINCS_SPACE SHARED
#include "dynamics/bath.h"
#include "dynamics/constraints/lincs_phases.h"
#include "dynamics/constraints/settle.h"
#include "dynamics/constraints/shake.h"
#include "dynamics/sites/water_site.h"
#include "system/step.h"
#include "system/sums.h"

/* A literal block size lets the loops over a chunk unroll. */
#define CHUNK_THREADS (TARGET_HOST ? 1 : CHUNK_BLOCK)
enum { BATCH = CHUNK_ATOMS / CHUNK_BLOCK, OWN_ATOMS = CHUNK_ATOMS / CHUNK_THREADS };

typedef struct Chunk {
  SHARED int *slots;
  SHARED float4 *x, *v; /* w is the charge, and the inverse mass */
} Chunk;

typedef struct Atoms {
  GLOBAL float4 *xq, *v, *old_v, *undamped_v;
  GLOBAL int64_t *force;
  GLOBAL const uint8_t *group;
  GLOBAL const Forcing *forcings;
  GLOBAL const Scaling *scaling;
  GLOBAL const Bath *baths;
  GLOBAL const int *atom_at; /* see system/locals.h */
  int64_t step_number;       /* only with a bath */
} Atoms;

FUNCTION int input_index(Atoms atoms, int atom) {
  return atoms.atom_at ? atoms.atom_at[atom] : atom;
}

FUNCTION Random stream_of(Atoms atoms, Move move, int atom) {
  return random_start(move.seed, RANDOM_BATH, atoms.step_number, input_index(atoms, atom));
}

FUNCTION float4 kicked(const MoveConstants *constants, Atoms atoms, Move move, int atom, float4 v, float4 retain,
                       Vec force) {
  Vec kept = vec(retain.x * v.x, retain.y * v.y, retain.z * v.z);
  if (constants->has_shear && move.flags & MOVE_SCALING) {
    const float4 shear = atoms.scaling->shear;
    kept = vec_add_scaled(kept, -retain.w, vec(0, shear.x * v.x, shear.y * v.x + shear.z * v.y));
  }
  if (constants->has_collisions && move.flags & MOVE_COLLISIONS)
    kept = bath_collide(atoms.baths[atoms.group[atom]], v, stream_of(atoms, move, atom));
  if (!constants->has_forcings) return vec_with(vec_add_scaled(kept, move.kick * retain.w * v.w, force), v.w);
  /* As in GROMACS, a frozen axis loses a velocity that it started with only after the constraints. */
  const Forcing forcing = atoms.forcings[atom];
  const Vec acceleration = vec_add_scaled(forcing.acceleration, retain.w * v.w, force);
  return nudged(vec_with(kept, v.w), move.kick,
                vec_of(unless_frozen(forcing.frozen, vec_with(acceleration, 0), vec(0, 0, 0))));
}

/* Whether a force that was cut would move the atom. */
FUNCTION bool is_misled(const MoveConstants *constants, Atoms atoms, Move move, int atom, Vec force) {
  return constants->checks_forces && force_is_cut(force, move.force_scale) &&
         !(constants->has_forcings && atoms.forcings[atom].frozen == FROZEN_WHOLLY);
}

/* All loads of a batch come before any use, so that they wait for memory together. */
FUNCTION void kick_batch(const MoveConstants *constants, Chunk chunk, int first, GLOBAL const int *slots, Atoms atoms,
                         Move move, GLOBAL Status *status) {
  int slot[BATCH];
  float4 x[BATCH];
  float4 v[BATCH];
  Vec force[BATCH];
  float4 retain[BATCH];
  UNROLL for (int i = 0; i < BATCH; i++) slot[i] = slots[first + i * CHUNK_THREADS];
  UNROLL for (int i = 0; i < BATCH; i++) {
    const int atom = slot[i] & SLOT_ATOM;
    x[i] = atoms.xq[atom];
    v[i] = atoms.v[atom];
    force[i] = force_read(atoms.force, move.force_scale, atom);
    retain[i] = make_float4(move.retain, move.retain, move.retain, 1);
  }
  if (move.flags & MOVE_SCALING) {
    UNROLL for (int i = 0; i < BATCH; i++) retain[i] = atoms.scaling->groups[atoms.group[slot[i] & SLOT_ATOM]];
  }
  int too_fast = -1;
  UNROLL for (int i = BATCH - 1; i >= 0; i--) {
    const int atom = slot[i] & SLOT_ATOM;
    const float4 velocity = kicked(constants, atoms, move, atom, v[i], retain[i], force[i]);
    const bool is_site = constants->has_water_sites && v[i].w == 0;
    const int at = first + i * CHUNK_THREADS;
    chunk.slots[at] = slot[i];
    chunk.x[at] = x[i];
    chunk.v[at] = is_site ? vec_with(vec_scale(force[i], move.kick * retain[i].w), 0) : velocity;
    if (!(vec_square(vec_of(velocity)) <= move.speed_limit_squared) && !is_site) too_fast = atom;
    if (is_misled(constants, atoms, move, atom, force[i])) too_fast = atom;
    if (move.flags & MOVE_KEEP_OLD && slot[i] >= 0) atoms.old_v[atom] = v[i];
  }
  if (too_fast >= 0) fault_raise(status, FAULT_FORCE, move.offset, too_fast);
}

#define KEEPS_FORCES(constants, move) ((constants)->can_keep_forces && (move).flags & MOVE_KEEP_FORCES)

/* A thread a word, not an atom, so that neighbouring threads fill whole sectors. */
FUNCTION void clear_forces(Chunk chunk, GLOBAL int64_t *force) {
  UNROLL for (uint32_t i = 0; i < 3 * CHUNK_ATOMS / CHUNK_THREADS; i++) {
    const uint32_t word = (uint32_t)THREAD + i * CHUNK_THREADS;
    const int slot = chunk.slots[word / 3];
    if (slot >= 0) force[3U * (uint32_t)(slot & SLOT_ATOM) + word % 3] = 0;
  }
}

typedef struct Unit {
  float4 parameters;
  float2 site_weights;
} Unit;

/* What constrains one chunk. */
typedef struct Solver {
  const MoveConstants *constants;
  const Cell *cell;
  bool projects;
  GLOBAL const float4 *units;
  GLOBAL const float2 *site_weights;
  GLOBAL Stress *unit_stress, *set_stress;
  LincsSet set;
  int set_count;
  GLOBAL Status *status;
} Solver;

FUNCTION Unit unit_at(const Solver *solver, int index) {
  Unit unit;
  unit.parameters =
      solver->constants->has_waters || solver->constants->has_stars ? solver->units[index] : make_float4(0, 0, 0, 0);
  unit.site_weights = solver->constants->has_water_sites ? solver->site_weights[index] : make_float2(0, 0);
  return unit;
}

FUNCTION int unit_kind(Unit unit) {
  return (int)((uint32_t)unit.parameters.w / CHUNK_ATOMS);
}
FUNCTION int unit_slot(Unit unit) {
  return (int)((uint32_t)unit.parameters.w % CHUNK_ATOMS);
}

FUNCTION void constrain_unit(const Solver *solver, Chunk chunk, Unit unit, int index, Move move, bool after_kick) {
  const MoveConstants *constants = solver->constants;
  const int kind = unit_kind(unit);
  const int at = unit_slot(unit);
  GLOBAL Stress *stress = solver->unit_stress + index;
  int fault = 0;
  if (constants->has_waters && kind >= UNIT_WATER) {
    const WaterShape shape = {unit.parameters.x, unit.parameters.y, unit.parameters.z};
    const bool has_site = constants->has_water_sites && kind == UNIT_WATER_WITH_SITE;
    if (has_site && after_kick) water_site_spread(unit.site_weights, chunk.v + at);
    if (!settle(solver->cell, move, solver->projects, constants->has_uneven_waters, shape, chunk.x + at, chunk.v + at,
                stress))
      fault = FAULT_SETTLE;
    if (has_site) water_site_build(solver->cell, unit.site_weights, chunk.x + at, chunk.v + at);
  } else if (constants->has_stars && kind != UNIT_NONE) {
    if (!lincs_star(solver->cell, constants, move, solver->projects, kind, vec_of(unit.parameters), chunk.x + at,
                    chunk.v + at, stress)) {
      fault = FAULT_LINCS;
    }
  }
  if (fault) fault_raise(solver->status, (Fault)fault, move.offset, chunk.slots[at]);
}

#ifdef SIMD_WIDTH
/* The stages that dynamics/update/move.simd.c has its own forms of. */
FUNCTION void run_kick(const MoveConstants *constants, Chunk chunk, const int *slots, Atoms atoms, Move move,
                       Status *status);
static void run_units(const Solver *solver, Chunk chunk, Move move, bool after_kick);
FUNCTION void run_friction(const MoveConstants *constants, Chunk chunk, Atoms atoms, Move move, Vec *undamped);
FUNCTION void run_drift(const MoveConstants *constants, Chunk chunk, Atoms atoms, Move move, bool with_friction,
                        const Vec *undamped);
#else
#define run_friction apply_friction
#define run_drift drift_chunk
#endif

/* PoCL loads the constants from memory, and copies the rest of a kernel for each way through its barriers. So a device
 * is also told of the constants that choose among those. */
#ifndef MAY_HAVE_COUPLED
#define MAY_HAVE_COUPLED 1
#define MAY_SHAKE 1
#define MAY_HAVE_FRICTION 1
#endif

enum { OWN_COUPLED = CHUNK_COUPLED / CHUNK_THREADS };

/* A thread keeps its constraints' couplings for all terms of the series. Each phase ends with a barrier. */
FUNCTION void run_lincs(const Solver *solver, Move move) {
  const MoveConstants *constants = solver->constants;
  const LincsSet set = solver->set;
  const int rounds = solver->set_count > 0 && !constants->shakes ? lincs_rounds(constants, solver->projects) : 0;
  LincsCouplings couplings[OWN_COUPLED];
  NO_UNROLL for (int round_number = 0; round_number < rounds; round_number++) {
    for (int i = THREAD; i < solver->set_count; i += CHUNK_THREADS)
      lincs_start_round(set, solver->cell, i, round_number, solver->projects, move.dt);
    barrier_block();
    if (round_number == 0) {
      UNROLL for (int n = 0; n < OWN_COUPLED; n++) {
        if (THREAD + n * CHUNK_THREADS >= solver->set_count) break;
        couplings[n] = lincs_couplings(set, THREAD + n * CHUNK_THREADS, 0);
      }
    }
    NO_UNROLL for (int term = 1; term <= constants->order + constants->triangle_order; term++) {
      UNROLL for (int n = 0; n < OWN_COUPLED; n++) {
        if (THREAD + n * CHUNK_THREADS >= solver->set_count) break;
        lincs_add_term(set, constants, THREAD + n * CHUNK_THREADS, couplings + n, term);
      }
      barrier_block();
    }
    for (int i = THREAD; i < solver->set_count; i += CHUNK_THREADS) lincs_move_atoms(set, i, move.inverse_dt);
    barrier_block();
  }
}

/* Between barriers. */
FUNCTION void constrain_chunk(const Solver *solver, Chunk chunk, Unit own_unit, Move move, bool after_kick) {
  const MoveConstants *constants = solver->constants;
#ifdef SIMD_WIDTH
  (void)own_unit;
  if (constants->has_waters || constants->has_stars) run_units(solver, chunk, move, after_kick);
#else
  for (int i = 0; (constants->has_waters || constants->has_stars) && i < CHUNK_UNITS; i += CHUNK_THREADS)
    constrain_unit(solver, chunk, i == 0 ? own_unit : unit_at(solver, i + THREAD), i + THREAD, move, after_kick);
#endif
  if (!(MAY_HAVE_COUPLED && constants->has_coupled)) return;
  if (MAY_SHAKE && constants->shakes) {
    for (int i = THREAD; i < solver->set_count; i += CHUNK_THREADS)
      shake_set(solver->set, solver->cell, constants, move, solver->projects, i);
    barrier_block();
  }
  run_lincs(solver, move);
  for (int i = THREAD; i < solver->set_count; i += CHUNK_THREADS) {
    if (!lincs_conclude(solver->set, constants, move, solver->projects, i, solver->set_stress))
      fault_raise(solver->status, FAULT_LINCS, move.offset, chunk.slots[solver->set.constraints[i].atom[0]]);
  }
}

FUNCTION int frozen_axes(const MoveConstants *constants, Atoms atoms, Move move, int slot) {
  return constants->has_forcings && !(move.flags & MOVE_THAW) ? atoms.forcings[slot & SLOT_ATOM].frozen : 0;
}

/* After half of the bath's impulse. */
FUNCTION float4 half_damped(Bath bath, float4 v, Random stream) {
  return nudged(v, 0.5F, bath_impulse(bath, v, stream));
}

FUNCTION void apply_friction(const MoveConstants *constants, Chunk chunk, Atoms atoms, Move move, Vec *undamped) {
  UNROLL for (int i = 0; i < OWN_ATOMS; i++) {
    const int at = THREAD + i * CHUNK_THREADS;
    const int atom = chunk.slots[at] & SLOT_ATOM;
    const float4 v = chunk.v[at];
    const float4 damped = half_damped(atoms.baths[atoms.group[atom]], v, stream_of(atoms, move, atom));
    undamped[i] = vec_of(v);
    chunk.v[at] = unless_frozen(frozen_axes(constants, atoms, move, atom), damped, vec(0, 0, 0));
  }
}

FUNCTION void drift_chunk(const MoveConstants *constants, Chunk chunk, Atoms atoms, Move move, bool with_friction,
                          const Vec *undamped) {
  UNROLL for (int i = 0; i < OWN_ATOMS; i++) {
    const int at = THREAD + i * CHUNK_THREADS;
    const int slot = chunk.slots[at];
    const bool later = slot & SLOT_DRIFTS_LATER;
    const int frozen = frozen_axes(constants, atoms, move, slot);
    const float4 v = unless_frozen(frozen, chunk.v[at], vec(0, 0, 0));
    const float4 x = nudged(chunk.x[at], later ? 0 : move.drift, vec_of(v));
    if (slot >= 0) {
      if (with_friction && later) atoms.undamped_v[slot & SLOT_ATOM] = vec_with(undamped[i], 0);
      atoms.v[slot & SLOT_ATOM] =
          with_friction && !later ? unless_frozen(frozen, bath_conclude(v, undamped[i]), vec(0, 0, 0)) : v;
      atoms.xq[slot & SLOT_ATOM] = x;
    }
  }
}

/* Chunk t has the Coupled from first_coupled[t] to first_coupled[t + 1]. Their stresses follow those of all units. */
KERNEL_BOUNDED(move_chunks, CHUNK_BLOCK, MAY_HAVE_COUPLED ? 3 : 6, OUT(float4, xq), OUT(float4, v), OUT(float4, old_v),
               OUT(float4, undamped_v), OUT(int64_t, force), IN(uint8_t, group), IN(Forcing, forcings),
               IN(Scaling, scaling), IN(Bath, baths), IN(int, atom_at), IN(Cell, cell_in), IN(int, slots),
               IN(float4, units), IN(float2, site_weights), IN(int, first_coupled), IN(Coupled, coupled),
               IN(int, links), OUT(Stress, stress), OUT(Status, status), OUT(int, expiring), VALUE(Move, move)) {
  CONSTANTS(MoveConstants, constants);
  SHARED_ARRAY(int, chunk_slots, CHUNK_ATOMS);
  SHARED_ARRAY(float4, chunk_x, CHUNK_ATOMS);
  SHARED_ARRAY(float4, chunk_v, CHUNK_ATOMS);
  DYNAMIC_SHARED(LincsRow, rows);
  const Chunk chunk = {chunk_slots, chunk_x, chunk_v};
  const int64_t step_number =
      constants->has_friction || constants->has_collisions ? status->segment_start + move.offset : 0;
  const Atoms atoms = {xq, v, old_v, undamped_v, force, group, forcings, scaling, baths, atom_at, step_number};

  /* Fetched now, to after_forces with the atoms. */
  const Cell cell = *cell_in;
  const int64_t first_unit = (int64_t)BLOCK * CHUNK_UNITS;
  const int first = constants->has_coupled ? first_coupled[BLOCK] : 0;
  const Solver solver = {constants,
                         &cell,
                         constants->can_project && move.flags & MOVE_PROJECT,
                         units + first_unit,
                         site_weights + (constants->has_water_sites ? first_unit : 0),
                         stress + first_unit,
                         stress + ((int64_t)GRID_SIZE * CHUNK_UNITS + first),
                         {coupled + first, links, rows, chunk_x, chunk_v},
                         constants->has_coupled ? first_coupled[BLOCK + 1] - first : 0,
                         status};
  const Unit own_unit = unit_at(&solver, THREAD);

#ifdef SIMD_WIDTH
  run_kick(constants, chunk, slots + (int64_t)BLOCK * CHUNK_ATOMS, atoms, move, status);
#else
  for (int i = 0; i < CHUNK_ATOMS; i += BATCH * CHUNK_THREADS) {
    kick_batch(constants, chunk, i + THREAD, slots + (int64_t)BLOCK * CHUNK_ATOMS, atoms, move, status);
  }
  barrier_block();
  if (!KEEPS_FORCES(constants, move)) clear_forces(chunk, force);
#endif
  if (move.flags & MOVE_EXPIRE && GLOBAL_THREAD == 0) *expiring = 0;
  constrain_chunk(&solver, chunk, own_unit, move, true);
  barrier_block();

  Vec undamped[OWN_ATOMS];
  const bool with_friction = MAY_HAVE_FRICTION && constants->has_friction && move.flags & MOVE_FRICTION;
  if (with_friction) {
    Move again = move;
    again.flags = 0;
    run_friction(constants, chunk, atoms, move, undamped);
    barrier_block();
    constrain_chunk(&solver, chunk, own_unit, again, false);
    barrier_block();
  }
  run_drift(constants, chunk, atoms, move, with_friction, undamped);
}
