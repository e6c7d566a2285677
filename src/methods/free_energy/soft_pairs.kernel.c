#define ALWAYS_MERGED

#include "base/hints.h"
#include "forces/images.h"
#include "forces/lane_forces.h"
#include "forces/own_sums.h"
#include "methods/free_energy/soft_list.h"

FUNCTION void add_partner(SoftList list, int owner, int atom, GLOBAL int *counts, GLOBAL int *rows) {
  const int place = atomic_add_int(counts + owner, 1);
  if (place < list.room) rows[(int64_t)owner * list.room + place] = atom;
}

FUNCTION bool are_near(const Cell *cell, Vec x, Vec owner, float radius) {
  return vec_square(difference_within(cell, x, owner, radius)) < radius * radius;
}

/* A thread for each atom, which tries all owners. */
KERNEL(soft_search, SEARCH_PARAMETERS) {
  const int atom = GLOBAL_THREAD;
  if (atom >= list.atom_count) return;
  const Cell cell = *cells;
  const Vec x = vec_of(xq[atom]);
  for (int o = 0; o < list.owner_count; o++) {
    if (are_near(&cell, x, vec_of(xq[owners[o].atom]), list.radius) && may_pair(owners[o], atom, turns, barred))
      add_partner(list, o, atom, counts, rows);
  }
}

/* A thread for each owner. Each slot becomes a chain of turns, in no fixed order. */
KERNEL(soft_bin, VALUE(int, owner_count), VALUE(FoldedGrid, grid), IN(SoftOwner, owners), IN(float4, xq),
       IN(Cell, cells), OUT(int, heads), OUT(SoftLink, links)) {
  const int o = GLOBAL_THREAD;
  if (o >= owner_count) return;
  links[o].x = vec_of(xq[owners[o].atom]);
  links[o].next = atomic_swap_int(heads + slot_at(&grid, reciprocal_of(*cells), links[o].x), o + 1);
}

/* Gives the rows of soft_search, but tries only the owners in the slots within reach, and each slot once. */
KERNEL(soft_search_bins, SEARCH_PARAMETERS, VALUE(FoldedGrid, grid), IN(int, heads), IN(SoftLink, links)) {
  const int atom = GLOBAL_THREAD;
  if (atom >= list.atom_count) return;
  const Cell cell = *cells;
  const Vec x = vec_of(xq[atom]);
  const int last_turn = turns[atom] > 0 ? turns[atom] - 1 : list.owner_count;
  int first[3];
  int span[3];
  slots_within(&grid, reciprocal_of(cell), x, list.radius, first, span);
  for (int n = 0; n < span[0] * span[1]; n++) {
    const int bottom[3] = {first[0] + n / span[1], first[1] + n % span[1], 0};
    GLOBAL const int *column = heads + folded_slot(&grid, bottom);
    for (int z = first[2]; z < first[2] + span[2]; z++) {
      for (int o = column[z < grid.slots[2] ? z : z - grid.slots[2]] - 1; o >= 0; o = links[o].next - 1) {
        if (o < last_turn && are_near(&cell, x, links[o].x, list.radius) && may_pair(owners[o], atom, turns, barred))
          add_partner(list, o, atom, counts, rows);
      }
    }
  }
}

typedef struct __attribute__((aligned(16))) Neighbour {
  Vec d;    /* from the owner */
  int atom; /* or -1 for none */
} Neighbour;

/* A warp's way through its share of a row. Most of a row is beyond the cut-off, so the partners within it wait in a
 * queue until there is one for each lane. */
typedef struct Walk {
  SoftList list;
  SoftOwner owner;
  Vec x; /* the owner's */
  Cell cell;
  bool is_listed; /* or else the row is all atoms */
  int next, end;
  SHARED Neighbour *queue;
  int queued;
  GLOBAL const int *row, *barred;
  GLOBAL const int *turns;
  GLOBAL const float4 *xq;
  GLOBAL const SoftAtom *atoms;
  GLOBAL const float4 *table;
} Walk;

enum { QUEUE_ROOM = 2 * WALK_THREADS }; /* of a block */

typedef struct Partner {
  float r2;
  PairState a, b;
} Partner;

/* `entry` is one of lj_table_upload_whole. */
FUNCTION PairState pair_state(float charges, float4 entry) {
  PairState state;
  state.charges = charges;
  state.lj = make_float2(entry.x, entry.y);
  state.mesh_c6 = entry.z;
  return state;
}

FUNCTION_APART SoftPair partner_pair(const SoftCore *core, const Partner *partner, float coulomb_lambda,
                                     float vdw_lambda) {
  return soft_pair_less_mesh(core, partner->a, partner->b, partner->r2, coulomb_lambda, vdw_lambda);
}

/* The atom at a place in the row, if it is a partner within the cut-off. */
FUNCTION_APART Neighbour neighbour_at(const SoftCore *core, const Walk *walk, int place) {
  Neighbour found = {vec(0, 0, 0), -1};
  if (place >= walk->end) return found;
  const int atom = walk->is_listed ? walk->row[place] : place;
  found.d = difference_within(&walk->cell, vec_of(walk->xq[atom]), walk->x, sqrtf(core->forms.cutoff_squared));
  if (vec_square(found.d) < core->forms.cutoff_squared &&
      (walk->is_listed || may_pair(walk->owner, atom, walk->turns, walk->barred)))
    found.atom = atom;
  return found;
}

FUNCTION_APART Partner partner_of(const Walk *walk, Neighbour neighbour) {
  const SoftAtom own = walk->atoms[walk->owner.atom];
  const SoftAtom other = walk->atoms[neighbour.atom];
  Partner partner;
  partner.r2 = vec_square(neighbour.d);
  partner.a = pair_state(own.charge[0] * other.charge[0],
                         walk->table[(int64_t)own.type[0] * walk->list.type_count + other.type[0]]);
  partner.b = pair_state(own.charge[1] * other.charge[1],
                         walk->table[(int64_t)own.type[1] * walk->list.type_count + other.type[1]]);
  return partner;
}

FUNCTION bool walk_goes_on(const Walk *walk) {
  return walk->next < walk->end || walk->queued > 0;
}

/* For all lanes of the warp. Reads on in the row, and then takes from the queue if that is full or the row has ended.
 * Returns how many lanes have got a `neighbour`. */
FUNCTION int walk_on(Lanes lanes, const SoftCore *core, Walk *walk, Neighbour *neighbour) {
  const Neighbour found = neighbour_at(core, walk, walk->next + LANE);
  const uint32_t votes = lane_ballot(lanes, found.atom >= 0);
  if (found.atom >= 0) walk->queue[walk->queued + popcount32(votes & ((1U << LANE) - 1))] = found;
  walk->queued += popcount32(votes);
  walk->next += walk->list.warps * LANE_COUNT;
  lane_sync(lanes);
  const int taken = walk->queued < LANE_COUNT && walk->next < walk->end ? 0 : min_int(walk->queued, LANE_COUNT);
  walk->queued -= taken;
  neighbour->atom = -1;
  if (LANE < taken) *neighbour = walk->queue[walk->queued + LANE];
  lane_sync(lanes);
  return taken;
}

/* For warp `warp` of those that share out the rows. One that is `idle` finds nothing. */
#define DECLARE_WALK(walk, warp, idle)                                                                  \
  const int owner = (warp) / list.warps % list.owner_count;                                             \
  SHARED_ARRAY(Neighbour, queues, QUEUE_ROOM);                                                          \
  const bool is_listed = counts[owner] <= list.room;                                                    \
  Walk walk = {list,                                                                                    \
               owners[owner],                                                                           \
               vec_of(xq[owners[owner].atom]),                                                          \
               *cells,                                                                                  \
               is_listed,                                                                               \
               (warp) % list.warps * LANE_COUNT,                                                        \
               (idle)      ? 0                                                                          \
               : is_listed ? counts[owner]                                                              \
                           : list.atom_count,                                                           \
               queues + 2 * LANE_COUNT * WARP,                                                          \
               0,                                                                                       \
               rows + (int64_t)owner * list.room,                                                       \
               barred,                                                                                  \
               turns,                                                                                   \
               xq,                                                                                      \
               atoms,                                                                                   \
               table};                                                                                  \
  const float2 own_lambda = make_float2(lambda_now(lambdas, LAMBDA_COUL, step_number_of(status, when)), \
                                        lambda_now(lambdas, LAMBDA_VDW, step_number_of(status, when)))

typedef struct Share {
  int64_t force[3];
  OwnSum sums[OWN_SUMS];
} Share;

/* Returns the force on the neighbour. `flags` is 0 where the kernel is compiled for steps without sums. */
FUNCTION_APART Vec add_pair(const SoftCore *core, const Walk *walk, Neighbour neighbour, int flags, float2 lambda,
                            Results results, Share *share) {
  const Partner partner = partner_of(walk, neighbour);
  const SoftPair pair = partner_pair(core, &partner, lambda.x, lambda.y);
  const Vec f = vec_scale(neighbour.d, pair.coulomb.force + pair.vdw.force);
  UNROLL for (int axis = 0; axis < 3; axis++) {
    share->force[axis] -= force_to_fixed(vec_at(f, axis), results.force_scale);
  }
  if (!(flags & STEP_VIRIAL)) return f;
  UNROLL for (int i = 0; i < 9; i++) {
    const float element = -0.5F * vec_at(neighbour.d, i / 3) * vec_at(f, i % 3);
    own_add(share->sums + i, total_of(results, i), core->is_weak, element);
  }
  if (!(flags & STEP_ENERGY)) return f;
  group_energies_add(results.groups, walk->owner.atom, neighbour.atom, GROUPS_COULOMB, pair.coulomb.energy,
                     pair.vdw.energy);
  const float values[OWN_SUMS - 9] = {pair.coulomb.energy, pair.vdw.energy, pair.coulomb.slope, pair.vdw.slope};
  UNROLL for (int i = 9; i < OWN_SUMS; i++) {
    own_add(share->sums + i, total_of(results, i), core->is_weak, values[i - 9]);
  }
  return f;
}

FUNCTION void row_forces(Lanes lanes, const SoftCore *core, Walk *walk, int flags, float2 lambda, Results results,
                         SHARED int *stage) {
  Share share;
  UNROLL for (int axis = 0; axis < 3; axis++) share.force[axis] = 0;
  UNROLL for (int i = 0; i < OWN_SUMS; i++) share.sums[i].fine = 0;
  NO_UNROLL while (walk_goes_on(walk)) {
    Neighbour neighbour;
    const int taken = walk_on(lanes, core, walk, &neighbour);
    Vec f = vec(0, 0, 0);
    if (neighbour.atom >= 0) f = add_pair(core, walk, neighbour, flags, lambda, results, &share);
    if (taken > 0 || !NATIVE_LANES)
      force_add_lanes(lanes, stage, results.force, results.force_scale, neighbour.atom, f);
  }
  UNROLL_IF_NATIVE for (int axis = 0; axis < 3; axis++) {
    const int64_t total = lane_sum_long(lanes, share.force[axis]);
    if (LANE == 0 && total != 0) atomic_add_long(results.force + 3 * (int64_t)walk->owner.atom + axis, total);
  }
  const int count = flags & STEP_ENERGY ? OWN_SUMS : flags & STEP_VIRIAL ? 9 : 0;
  UNROLL_IF_NATIVE for (int i = 0; i < OWN_SUMS && i < count; i++) {
    own_commit_lanes(lanes, total_of(results, i), share.sums[i]);
  }
}

/* `slopes` is a place among the readings. */
#define FORCE_KERNEL(name, flags)                                                                                      \
  KERNEL(name, WALK_PARAMETERS, VALUE(int, slopes), OUT(int64_t, force), VALUE(float, force_scale), OUT(Tally, tally), \
         OUT(Sum, readings), GROUP_PARAMETERS) {                                                                       \
    CONSTANTS(SoftCore, core);                                                                                         \
    SHARED_ARRAY(int, stages, 4 * WALK_THREADS);                                                                       \
    const Lanes lanes = LANES();                                                                                       \
    DECLARE_WALK(walk, GLOBAL_WARP, GLOBAL_WARP >= list.owner_count * list.warps);                                     \
    const Results results = {force, force_scale, tally, readings + slopes, GROUP_READINGS};                            \
    row_forces(lanes, core, &walk, flags, own_lambda, results, stages + 4 * (THREAD - LANE));                          \
  }

FORCE_KERNEL(soft_forces, 0)
FORCE_KERNEL(soft_forces_tallied, when.flags)

/* Adds to `changes` the rise of a pair's energy from lambda[0] to each of the `count` after it. All energies come from
 * one call, so equal lambdas give exactly zero. */
FUNCTION_APART void add_changes(const SoftCore *core, const Walk *walk, Neighbour neighbour, const float2 *lambda,
                                int count, GLOBAL Sum *totals, OwnSum *changes) {
  const Partner partner = partner_of(walk, neighbour);
  float2 own = make_float2(0, 0);
  NO_UNROLL for (int n = 0; n <= count; n++) {
    const SoftPair pair = partner_pair(core, &partner, lambda[n].x, lambda[n].y);
    if (n == 0) own = make_float2(pair.coulomb.energy, pair.vdw.energy);
    if (n > 0)
      own_add(changes + n - 1, totals + n - 1, core->is_weak,
              (pair.coulomb.energy - own.x) + (pair.vdw.energy - own.y));
  }
}

/* The warps of soft_forces, once for each FOREIGN_AT_ONCE foreign states. `first_reading` is that of the first. */
KERNEL(soft_foreign, WALK_PARAMETERS, VALUE(int, first_reading), VALUE(int, foreign_count), OUT(Sum, readings)) {
  CONSTANTS(SoftCore, core);
  const Lanes lanes = LANES();
  const int first = GLOBAL_WARP / (list.owner_count * list.warps) * FOREIGN_AT_ONCE;
  const int count = min_int(foreign_count - first, FOREIGN_AT_ONCE);
  DECLARE_WALK(walk, GLOBAL_WARP, count <= 0);
  float2 lambda[FOREIGN_AT_ONCE + 1];
  OwnSum changes[FOREIGN_AT_ONCE];
  lambda[0] = own_lambda;
  for (int n = 0; n < count; n++) {
    lambda[n + 1] =
        make_float2(lambda_foreign(lambdas, LAMBDA_COUL, first + n), lambda_foreign(lambdas, LAMBDA_VDW, first + n));
    changes[n].fine = 0;
  }
  GLOBAL Sum *totals = readings + first_reading + first;
  NO_UNROLL while (walk_goes_on(&walk)) {
    Neighbour neighbour;
    walk_on(lanes, core, &walk, &neighbour);
    if (neighbour.atom >= 0) add_changes(core, &walk, neighbour, lambda, count, totals, changes);
  }
  NO_UNROLL for (int n = 0; n < count; n++) own_commit_lanes(lanes, totals + n, changes[n]);
}

PROGRAM(soft_pairs, soft_search, soft_bin, soft_search_bins, soft_forces, soft_forces_tallied, soft_foreign)
