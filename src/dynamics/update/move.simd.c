/* dynamics/update/move.h on a CPU: a plain kick or drift takes an atom as one quad, and SETTLE has a lane for each
 * water, as friction has for each atom. */
#include "simd/lanewise.h"

/* So that the baths' random numbers become vectors. */
#undef UNROLL
#define UNROLL SIMD_UNROLL
#include "model/cosine_transform.h"
#define logf lanewise_log
#define sinf(angle) sine_and_cosine(angle).x
#define cosf(angle) sine_and_cosine(angle).y
#include "base/random.h"
#undef UNROLL
#define UNROLL

#include "dynamics/update/move.h"
#include "system/vector_sums.h"

FUNCTION bool is_plain(const MoveConstants *constants) {
  return !constants->has_forcings && !constants->has_shear && !constants->has_collisions;
}

static __attribute__((noinline, cold)) void blame_fast_atoms(Chunk chunk, Move move, Status *status) {
  for (int at = 0; at < CHUNK_ATOMS; at++) {
    if (chunk.slots[at] >= 0 && chunk.v[at].w != 0 && !(vec_square(vec_of(chunk.v[at])) <= move.speed_limit_squared))
      fault_raise(status, FAULT_FORCE, move.offset, chunk.slots[at] & SLOT_ATOM);
  }
}

/* Returns the sums of the squared velocities. `is_usual` should be a literal, and rules out two tests. */
FUNCTION Quad kick_quads(const MoveConstants *constants, bool is_usual, Chunk chunk, const int *slots, Atoms atoms,
                         Move move, Status *status) {
  const bool clears = !KEEPS_FORCES(constants, move), has_sites = !is_usual && constants->has_water_sites;
  const bool checks = !is_usual && constants->checks_forces;
  Quad squares = {0};
  for (int64_t at = 0; at < CHUNK_ATOMS; at++) {
    if (slots[at] < 0) continue;
    const int atom = slots[at] & SLOT_ATOM;
    const Quad v = quad_load(atoms.v + atom);
    Quad retain = {move.retain, move.retain, move.retain, 1};
    if (move.flags & MOVE_SCALING) retain = quad_load(atoms.scaling->groups + atoms.group[atom]);
    const Quad force = force_read_quad(atoms.force, move.force_scale, atom);
    if (checks && force_is_cut(vec(force[0], force[1], force[2]), move.force_scale))
      fault_raise(status, FAULT_FORCE, move.offset, atom);
    const Quad impulse = force * (move.kick * retain[3]);
    retain[3] = 1;
    const Quad velocity = retain * v + impulse * v[3];
    squares += velocity * velocity;
    quad_store(chunk.v + at, has_sites && v[3] == 0 ? impulse : velocity);
    chunk.x[at] = atoms.xq[atom];
    if (move.flags & MOVE_KEEP_OLD) quad_store(atoms.old_v + atom, v);
    if (clears) memset(atoms.force + 3 * (int64_t)atom, 0, 3 * sizeof(int64_t));
  }
  return squares;
}

/* Apart from the kernel, so that its pointers have registers. */
static __attribute__((noinline)) void kick_plainly(const MoveConstants *constants, Chunk chunk, const int *slots,
                                                   Atoms atoms, Move move, Status *status) {
  const Quad squares = constants->has_water_sites || constants->checks_forces
                           ? kick_quads(constants, false, chunk, slots, atoms, move, status)
                           : kick_quads(constants, true, chunk, slots, atoms, move, status);
  for (int at = 0; at < CHUNK_ATOMS; at += SIMD_WIDTH) {
    simd_store_ints(chunk.slots + at, simd_load_ints(slots + at));
    __asm__ volatile(""); /* a string instruction costs more */
  }
  if (!(squares[0] + squares[1] + squares[2] <= move.speed_limit_squared)) blame_fast_atoms(chunk, move, status);
}

FUNCTION void run_kick(const MoveConstants *constants, Chunk chunk, const int *slots, Atoms atoms, Move move,
                       Status *status) {
  if (is_plain(constants)) {
    kick_plainly(constants, chunk, slots, atoms, move, status);
    return;
  }
  for (int first = 0; first < CHUNK_ATOMS; first += BATCH)
    kick_batch(constants, chunk, first, slots, atoms, move, status);
  if (!KEEPS_FORCES(constants, move)) clear_forces(chunk, atoms.force);
}

/* A vector of waters: for each of their three atoms, a Lane for each member of a float4. */
typedef struct Waters {
  _Alignas(Floats) Lane x[3][4], v[3][4], shape[4], stress[2][4], solved;
  Cell cell;
  Move move;
} Waters;

FUNCTION void settle_each_lane(Waters *restrict waters, bool uneven) {
  Move move = waters->move;
  move.flags = MOVE_STRESS;
  EACH_LANE {
    float4 x[3], v[3];
    SIMD_UNROLL for (int k = 0; k < 3; k++) {
      x[k] = lane_row(waters->x[k], lane);
      v[k] = lane_row(waters->v[k], lane);
    }
    const WaterShape shape = {waters->shape[0][lane], waters->shape[1][lane], waters->shape[2][lane]};
    Stress stress = stress_zero();
    waters->solved[lane] = settle(&waters->cell, move, false, uneven, shape, x, v, &stress) ? 1 : 0;
    SIMD_UNROLL for (int k = 0; k < 3; k++) lane_set_row(waters->v[k], lane, v[k]);
    lane_set_row(waters->stress[0], lane, stress.diagonal);
    lane_set_row(waters->stress[1], lane, stress.shear);
  }
}

static __attribute__((noinline)) void settle_lanes(Waters *restrict waters, bool uneven) {
  if (uneven) {
    settle_each_lane(waters, true);
  } else {
    settle_each_lane(waters, false);
  }
}

/* `units` has their indices, and `bytes` their first rows in the chunk. Lanes past `count` repeat the last. */
static void settle_waters(const Solver *solver, Chunk chunk, size_t *units, uint32_t *bytes, int count, Move move) {
  for (int lane = count; lane < SIMD_WIDTH; lane++) {
    units[lane] = units[count - 1];
    bytes[lane] = bytes[count - 1];
  }
  Waters waters;
  waters.cell = *solver->cell;
  waters.move = move;
  lanes_store(waters.shape, simd_gather_rows(solver->units, units));
  for (int k = 0; k < 3; k++) {
    lanes_store(waters.x[k], simd_columns_of(simd_load_rows(chunk.x + k, bytes)));
    lanes_store(waters.v[k], simd_columns_of(simd_load_rows(chunk.v + k, bytes)));
  }
  settle_lanes(&waters, solver->constants->has_uneven_waters);
  for (int k = 0; k < 3; k++) simd_store_rows(chunk.v + k, bytes, simd_rows_of(lanes_load(waters.v[k])));
  for (unsigned failed = simd_below(simd_load(waters.solved), simd_of(1)); failed; failed &= failed - 1)
    fault_raise(solver->status, FAULT_SETTLE, move.offset, chunk.slots[bytes[lowest_bit(failed)] / sizeof(float4)]);
  for (int lane = 0; lane < count && move.flags & MOVE_STRESS; lane++)
    solver->unit_stress[units[lane]] = (Stress){lane_row(waters.stress[0], lane), lane_row(waters.stress[1], lane)};
  for (int lane = 0; lane < count && solver->constants->has_water_sites; lane++) {
    const Unit unit = unit_at(solver, (int)units[lane]);
    if (unit_kind(unit) == UNIT_WATER_WITH_SITE)
      water_site_build(solver->cell, unit.site_weights, chunk.x + unit_slot(unit), chunk.v + unit_slot(unit));
  }
}

static __attribute__((noinline)) void run_units(const Solver *solver, Chunk chunk, Move move, bool after_kick) {
  size_t units[SIMD_WIDTH];
  uint32_t bytes[SIMD_WIDTH];
  int count = 0;
  for (int index = 0; index < CHUNK_UNITS; index++) {
    const Unit unit = unit_at(solver, index);
    if (unit_kind(unit) < UNIT_WATER || solver->projects) {
      constrain_unit(solver, chunk, unit, index, move, after_kick);
      continue;
    }
    if (unit_kind(unit) == UNIT_WATER_WITH_SITE && after_kick)
      water_site_spread(unit.site_weights, chunk.v + unit_slot(unit));
    units[count] = (size_t)index;
    bytes[count++] = (uint32_t)unit_slot(unit) * sizeof(float4);
    if (count < SIMD_WIDTH) continue;
    settle_waters(solver, chunk, units, bytes, count, move);
    count = 0;
  }
  if (count > 0) settle_waters(solver, chunk, units, bytes, count, move);
}

/* A vector of atoms in their baths. */
typedef struct BathLanes {
  _Alignas(Floats) Lane v[4], rate, noise;
  int index[SIMD_WIDTH];
} BathLanes;

static __attribute__((noinline)) void damp_lanes(BathLanes *restrict lanes, int64_t seed, int64_t step_number) {
  EACH_LANE {
    const Bath bath = {lanes->rate[lane], lanes->noise[lane]};
    const Random stream = random_start(seed, RANDOM_BATH, step_number, lanes->index[lane]);
    lane_set_row(lanes->v, lane, half_damped(bath, lane_row(lanes->v, lane), stream));
  }
}

FUNCTION void run_friction(const MoveConstants *constants, Chunk chunk, Atoms atoms, Move move, Vec *undamped) {
  if (!is_plain(constants)) {
    apply_friction(constants, chunk, atoms, move, undamped);
    return;
  }
  uint32_t bytes[SIMD_WIDTH];
  simd_store_ints(bytes, simd_lane_numbers() * (int)sizeof(float4));
  for (int first = 0; first < CHUNK_ATOMS; first += SIMD_WIDTH) {
    if (!simd_sign_bits(~simd_load_ints(chunk.slots + first))) continue;
    BathLanes lanes;
    for (int lane = 0, at = first; lane < SIMD_WIDTH; lane++, at++) {
      const int atom = chunk.slots[at] & SLOT_ATOM;
      if (chunk.slots[at] < 0) chunk.v[at] = make_float4(0, 0, 0, 0);
      undamped[at] = vec_of(chunk.v[at]);
      lanes.rate[lane] = atoms.baths[atoms.group[atom]].rate;
      lanes.noise[lane] = atoms.baths[atoms.group[atom]].noise;
      lanes.index[lane] = input_index(atoms, atom);
    }
    lanes_store(lanes.v, simd_columns_of(simd_load_rows(chunk.v + first, bytes)));
    damp_lanes(&lanes, move.seed, atoms.step_number);
    simd_store_rows(chunk.v + first, bytes, simd_rows_of(lanes_load(lanes.v)));
  }
}

FUNCTION void run_drift(const MoveConstants *constants, Chunk chunk, Atoms atoms, Move move, bool with_friction,
                        const Vec *undamped) {
  if (!is_plain(constants)) {
    drift_chunk(constants, chunk, atoms, move, with_friction, undamped);
    return;
  }
  const Quad drift = {move.drift, move.drift, move.drift, 0};
  for (int at = 0; at < CHUNK_ATOMS; at++) {
    const int slot = chunk.slots[at];
    if (slot < 0) continue;
    const Quad v = quad_load(chunk.v + at);
    quad_store(atoms.v + (slot & SLOT_ATOM), v);
    if (with_friction && slot & SLOT_DRIFTS_LATER) {
      atoms.undamped_v[slot & SLOT_ATOM] = vec_with(undamped[at], 0);
    } else if (with_friction) {
      atoms.v[slot & SLOT_ATOM] = bath_conclude(chunk.v[at], undamped[at]);
    }
    if (slot & SLOT_DRIFTS_LATER) continue;
    const Quad x = quad_load(chunk.x + at) + drift * v;
    if (move.flags & MOVE_PUBLISH) {
      quad_publish(atoms.xq + slot, x);
    } else {
      quad_store(atoms.xq + slot, x);
    }
  }
  simd_end_publishing();
}

SIMD_PROGRAM(move, move_chunks)
