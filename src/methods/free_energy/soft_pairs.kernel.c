#include "forces/images.h"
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

/* A lane's way through a row. */
typedef struct Walk {
  SoftList list;
  SoftOwner owner;
  Cell cell;
  int next, count;
  GLOBAL const int *row, *barred;
  GLOBAL const int *turns;
  GLOBAL const float4 *xq;
  GLOBAL const SoftAtom *atoms;
  GLOBAL const float4 *table;
} Walk;

typedef struct Partner {
  int atom;
  Vec d; /* from the owner */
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
  return soft_pair_less_mesh(core, partner->a, partner->b, vec_square(partner->d), coulomb_lambda, vdw_lambda);
}

/* Finds the lane's next partner within the cut-off. */
FUNCTION bool walk_on(const SoftCore *core, Walk *walk, Partner *partner) {
  const bool listed = walk->count <= walk->list.room;
  while (walk->next < (listed ? walk->count : walk->list.atom_count)) {
    const int atom = partner->atom = listed ? walk->row[walk->next] : walk->next;
    walk->next += walk->list.warps * LANE_COUNT;
    partner->d =
        difference_within(&walk->cell, vec_of(walk->xq[atom]), vec_of(walk->xq[walk->owner.atom]), walk->list.radius);
    if (!(vec_square(partner->d) < core->forms.cutoff_squared)) continue;
    if (!listed && !may_pair(walk->owner, atom, walk->turns, walk->barred)) continue;
    const SoftAtom own = walk->atoms[walk->owner.atom];
    const SoftAtom other = walk->atoms[atom];
    partner->a = pair_state(own.charge[0] * other.charge[0],
                            walk->table[(int64_t)own.type[0] * walk->list.type_count + other.type[0]]);
    partner->b = pair_state(own.charge[1] * other.charge[1],
                            walk->table[(int64_t)own.type[1] * walk->list.type_count + other.type[1]]);
    return true;
  }
  return false;
}

/* For warp `warp` of those that share out the rows. One that is `idle` finds nothing. */
#define DECLARE_WALK(walk, warp, idle)                                                         \
  const int owner = (warp) / list.warps % list.owner_count;                                    \
  Walk walk = {list,                                                                           \
               owners[owner],                                                                  \
               *cells,                                                                         \
               (warp) % list.warps * LANE_COUNT + LANE,                                        \
               (idle) ? 0 : counts[owner],                                                     \
               rows + (int64_t)owner * list.room,                                              \
               barred,                                                                         \
               turns,                                                                          \
               xq,                                                                             \
               atoms,                                                                          \
               table};                                                                         \
  const float coulomb_lambda = lambda_now(lambdas, LAMBDA_COUL, step_number_of(status, when)); \
  const float vdw_lambda = lambda_now(lambdas, LAMBDA_VDW, step_number_of(status, when))

typedef struct Share {
  int64_t force[3];
  OwnSum sums[OWN_SUMS];
} Share;

FUNCTION_APART Share walk_forces(const SoftCore *core, Walk *walk, int flags, float coulomb_lambda, float vdw_lambda,
                                 Results results) {
  Share share;
  UNROLL for (int axis = 0; axis < 3; axis++) share.force[axis] = 0;
  UNROLL for (int i = 0; i < OWN_SUMS; i++) share.sums[i].coarse = share.sums[i].fine = 0;
  for (Partner partner; walk_on(core, walk, &partner);) {
    const SoftPair pair = partner_pair(core, &partner, coulomb_lambda, vdw_lambda);
    const Vec f = vec_scale(partner.d, pair.coulomb.force + pair.vdw.force);
    force_add(results.force, results.force_scale, partner.atom, f);
    UNROLL for (int axis = 0; axis < 3; axis++) share.force[axis] -=
        force_to_fixed(vec_at(f, axis), results.force_scale);
    if (!(flags & STEP_VIRIAL)) continue;
    UNROLL for (int i = 0; i < 9; i++) {
      own_add(share.sums + i, total_of(results, i), core->is_weak, -0.5F * vec_at(partner.d, i / 3) * vec_at(f, i % 3));
    }
    if (!(flags & STEP_ENERGY)) continue;
    group_energies_add(results.groups, walk->owner.atom, partner.atom, GROUPS_COULOMB, pair.coulomb.energy,
                       pair.vdw.energy);
    const float values[OWN_SUMS - 9] = {pair.coulomb.energy, pair.vdw.energy, pair.coulomb.slope, pair.vdw.slope};
    UNROLL for (int i = 9; i < OWN_SUMS; i++)
        own_add(share.sums + i, total_of(results, i), core->is_weak, values[i - 9]);
  }
  return share;
}

/* `slopes` is a place among the readings. */
KERNEL(soft_forces, WALK_PARAMETERS, VALUE(int, slopes), OUT(int64_t, force), VALUE(float, force_scale),
       OUT(Tally, tally), OUT(Sum, readings), GROUP_PARAMETERS) {
  CONSTANTS(SoftCore, core);
  const Lanes lanes = LANES();
  DECLARE_WALK(walk, GLOBAL_WARP, GLOBAL_WARP >= list.owner_count * list.warps);
  const Results results = {force, force_scale, tally, readings + slopes, GROUP_READINGS};
  const Share share = walk_forces(core, &walk, when.flags, coulomb_lambda, vdw_lambda, results);
  NO_UNROLL for (int axis = 0; axis < 3; axis++) {
    const int64_t total = lane_sum_long(lanes, share.force[axis]);
    if (LANE == 0 && total != 0) atomic_add_long(force + 3 * (int64_t)walk.owner.atom + axis, total);
  }
  const int count = when.flags & STEP_ENERGY ? OWN_SUMS : when.flags & STEP_VIRIAL ? 9 : 0;
  NO_UNROLL for (int i = 0; i < count; i++) own_commit_lanes(lanes, total_of(results, i), share.sums[i]);
}

/* Both energies come from one call, so equal lambdas give exactly zero. */
FUNCTION_APART OwnSum walk_change(const SoftCore *core, Walk *walk, float2 from, float2 to, GLOBAL Sum *total) {
  OwnSum change = {0, 0};
  for (Partner partner; walk_on(core, walk, &partner);) {
    float2 rise = make_float2(0, 0);
    NO_UNROLL for (int side = 0; side < 2; side++) {
      const float2 at = side ? to : from;
      const SoftPair pair = partner_pair(core, &partner, at.x, at.y);
      rise = make_float2(pair.coulomb.energy - rise.x, pair.vdw.energy - rise.y);
    }
    own_add(&change, total, core->is_weak, rise.x + rise.y);
  }
  return change;
}

/* The warps of soft_forces, once for each foreign state. `first_reading` is that of the first. */
KERNEL(soft_foreign, WALK_PARAMETERS, VALUE(int, first_reading), VALUE(int, foreign_count), OUT(Sum, readings)) {
  CONSTANTS(SoftCore, core);
  const Lanes lanes = LANES();
  const int wanted = GLOBAL_WARP / (list.owner_count * list.warps);
  const int foreign = min_int(wanted, foreign_count - 1);
  DECLARE_WALK(walk, GLOBAL_WARP, wanted >= foreign_count);
  const float2 to =
      make_float2(lambda_foreign(lambdas, LAMBDA_COUL, foreign), lambda_foreign(lambdas, LAMBDA_VDW, foreign));
  GLOBAL Sum *total = readings + first_reading + foreign;
  own_commit_lanes(lanes, total, walk_change(core, &walk, make_float2(coulomb_lambda, vdw_lambda), to, total));
}

PROGRAM(soft_pairs, soft_search, soft_bin, soft_search_bins, soft_forces, soft_foreign)
