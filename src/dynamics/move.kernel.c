/* Kick, constraints and drift of one tile a block. dynamics/move.h has the plan. */
#define LINCS_SPACE SHARED
#include "dynamics/lincs_phases.h"
#include "dynamics/settle.h"
#include "space/step.h"
#include "space/sums.h"

/* A literal block size lets the loops over a tile unroll. */
#define TILE_THREADS (TARGET_HOST ? 1 : TILE_BLOCK)
enum { BATCH = TILE_ATOMS / TILE_BLOCK };

typedef struct Tile {
  SHARED int *slots;
  SHARED float4 *x, *v; /* w is the charge, and the inverse mass */
} Tile;

typedef struct Atoms {
  GLOBAL float4 *xq, *v, *old_v;
  GLOBAL int64_t *force;
  GLOBAL const uint8_t *group;
  GLOBAL const float4 *group_retain;
} Atoms;

/* All loads of a batch come before any use, so that they wait for memory together. */
FUNCTION void kick_batch(Tile tile, int first, GLOBAL const int *slots, Atoms atoms, Move move, GLOBAL Status *status) {
  int slot[BATCH];
  float4 x[BATCH];
  float4 v[BATCH];
  Vec force[BATCH];
  float4 retain[BATCH];
  UNROLL for (int i = 0; i < BATCH; i++) slot[i] = slots[first + i * TILE_THREADS];
  UNROLL for (int i = 0; i < BATCH; i++) {
    const int atom = slot[i] & SLOT_ATOM;
    x[i] = atoms.xq[atom];
    v[i] = atoms.v[atom];
    force[i] = force_read(atoms.force, atom);
    retain[i] = make_float4(move.retain, move.retain, move.retain, 1);
  }
  if (move.flags & MOVE_GROUP_RETAIN) {
    UNROLL for (int i = 0; i < BATCH; i++) retain[i] = atoms.group_retain[atoms.group[slot[i] & SLOT_ATOM]];
  }
  int too_fast = -1;
  UNROLL for (int i = BATCH - 1; i >= 0; i--) {
    const Vec kept = vec(retain[i].x * v[i].x, retain[i].y * v[i].y, retain[i].z * v[i].z);
    const Vec kicked = vec_add_scaled(kept, move.kick * retain[i].w * v[i].w, force[i]);
    const int at = first + i * TILE_THREADS;
    tile.slots[at] = slot[i];
    tile.x[at] = x[i];
    tile.v[at] = vec_with(kicked, v[i].w);
    if (!(vec_square(kicked) <= move.speed_limit_squared)) too_fast = slot[i] & SLOT_ATOM;
    if (move.flags & MOVE_KEEP_OLD && slot[i] >= 0) atoms.old_v[slot[i] & SLOT_ATOM] = v[i];
  }
  if (too_fast >= 0) fault_raise(status, FAULT_FORCE, move.offset, too_fast);
}

/* A thread a word, not an atom, so that neighbouring threads fill whole sectors. */
FUNCTION void clear_forces(Tile tile, GLOBAL int64_t *force) {
  UNROLL for (uint32_t i = 0; i < 3 * TILE_ATOMS / TILE_THREADS; i++) {
    const uint32_t word = (uint32_t)THREAD + i * TILE_THREADS;
    const int slot = tile.slots[word / 3];
    if (slot >= 0) force[3U * (uint32_t)(slot & SLOT_ATOM) + word % 3] = 0;
  }
}

FUNCTION void constrain_unit(Tile tile, float4 unit, const Cell *cell, const MoveConstants *constants, Move move,
                             bool projects, GLOBAL Stress *stress, GLOBAL Status *status) {
  const int kind = (int)((uint32_t)unit.w / TILE_ATOMS);
  const int at = (int)((uint32_t)unit.w % TILE_ATOMS);
  int fault = 0;
  if (constants->has_waters && kind == UNIT_WATER) {
    const WaterShape shape = {unit.x, unit.y, unit.z};
    if (!settle(cell, move, projects, shape, tile.x + at, tile.v + at, stress)) fault = FAULT_SETTLE;
  } else if (constants->has_stars && kind != UNIT_NONE) {
    if (!lincs_star(cell, constants, move, projects, kind, vec_of(unit), tile.x + at, tile.v + at, stress)) {
      fault = FAULT_LINCS;
    }
  }
  if (fault) fault_raise(status, (Fault)fault, move.offset, tile.slots[at]);
}

FUNCTION void drift_tile(Tile tile, Atoms atoms, float drift) {
  UNROLL for (int i = 0; i < TILE_ATOMS / TILE_THREADS; i++) {
    const int at = THREAD + i * TILE_THREADS;
    const int slot = tile.slots[at];
    const float4 v = tile.v[at];
    const float4 x = nudged(tile.x[at], slot & SLOT_DRIFTS_LATER ? 0 : drift, vec_of(v));
    if (slot >= 0) {
      atoms.v[slot & SLOT_ATOM] = v;
      atoms.xq[slot & SLOT_ATOM] = x;
    }
  }
}

/* Tile t has the Coupled from first_coupled[t] to first_coupled[t + 1]. Their stresses follow those of all units. */
KERNEL_BOUNDED(move_tiles, TILE_BLOCK, 6, OUT(float4, xq), OUT(float4, v), OUT(float4, old_v), OUT(int64_t, force),
               IN(uint8_t, group), IN(float4, group_retain), IN(Cell, cell_in), IN(int, slots), IN(float4, units),
               IN(int, first_coupled), IN(Coupled, coupled), IN(int, links), OUT(Stress, stress), OUT(Status, status),
               OUT(int, expiring), VALUE(Move, move)) {
  CONSTANTS(MoveConstants, constants);
  SHARED_ARRAY(int, tile_slots, TILE_ATOMS);
  SHARED_ARRAY(float4, tile_x, TILE_ATOMS);
  SHARED_ARRAY(float4, tile_v, TILE_ATOMS);
  DYNAMIC_SHARED(LincsRow, rows);
  const Tile tile = {tile_slots, tile_x, tile_v};
  const Atoms atoms = {xq, v, old_v, force, group, group_retain};
  const bool projects = constants->can_project && move.flags & MOVE_PROJECT;
  const bool has_units = constants->has_waters || constants->has_stars;
  const int first_unit = BLOCK * TILE_UNITS;

  /* Fetched now, to arrive with the atoms. */
  const Cell cell = *cell_in;
  const float4 own_unit = has_units ? units[first_unit + THREAD] : make_float4(0, 0, 0, 0);

  for (int i = 0; i < TILE_ATOMS; i += BATCH * TILE_THREADS) {
    kick_batch(tile, i + THREAD, slots + (int64_t)BLOCK * TILE_ATOMS, atoms, move, status);
  }
  barrier_block();
  clear_forces(tile, force);
  if (move.flags & MOVE_EXPIRE && GLOBAL_THREAD == 0) *expiring = 0;

  for (int i = 0; has_units && i < TILE_UNITS; i += TILE_THREADS) {
    const int index = first_unit + i + THREAD;
    constrain_unit(tile, i == 0 ? own_unit : units[index], &cell, constants, move, projects, stress + index, status);
  }
  if (constants->has_coupled) {
    const int first = first_coupled[BLOCK];
    const int count = first_coupled[BLOCK + 1] - first;
    const LincsSet set = {coupled + first, links, rows, tile_x, tile_v};
    const int phases = count > 0 ? lincs_phase_count(constants, projects) : 0;
    NO_UNROLL for (int phase = 0; phase < phases; phase++) {
      for (int i = THREAD; i < count; i += TILE_THREADS)
        lincs_run_phase(set, &cell, constants, move, projects, phase, i);
      barrier_block();
    }
    for (int i = THREAD; i < count; i += TILE_THREADS) {
      if (!lincs_conclude(set, move, projects, i, stress + ((int64_t)GRID_SIZE * TILE_UNITS + first))) {
        fault_raise(status, FAULT_LINCS, move.offset, tile_slots[set.constraints[i].atom[0]]);
      }
    }
  }
  barrier_block();
  drift_tile(tile, atoms, move.drift);
}

PROGRAM(move, move_tiles)
