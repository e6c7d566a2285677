/* The perturbed pairs on a CPU, with a lane for each partner of an owner. One thread fills a row, in an order that
 * follows from the positions, so an owner's sums may be of floats. */
#include "simd/lanewise.h"
#include "simd/real.h"

#include "forces/images.h"
#include "methods/free_energy/soft_list.h"

/* From x to each lane's position: what difference_within gives, and its square in w. */
FUNCTION Columns differences_within(Cell cell, Columns positions, Vec x, float reach) {
  _Alignas(Floats) Lane d[4], best[4];
  lanes_store(d, positions);
  EACH_LANE {
    const Vec near = cell_difference(&cell, vec_of(lane_row(d, lane)), x);
    lane_set_row(d, lane, vec_with(near, vec_square(near)));
  }
  if (2 * reach <= least_height(&cell)) return lanes_load(d);
  lanes_store(best, lanes_load(d));
  const int skipped = skipped_image_rows(&cell);
  for (int row = skipped; row < 9 - skipped; row++) {
    EACH_LANE {
      const Vec image = shorter_in_row(&cell, vec_of(lane_row(d, lane)), row, vec_of(lane_row(best, lane)));
      lane_set_row(best, lane, vec_with(image, vec_square(image)));
    }
  }
  return lanes_load(best);
}

/* One block sorts the atoms by slot. Those of a slot lie from its start to the next, with their number in w's bits. */
KERNEL(soft_sort, VALUE(int, atom_count), VALUE(FoldedGrid, grid), IN(float4, xq), IN(Cell, cells), OUT(int, starts),
       OUT(float4, sorted)) {
  const Reciprocal r = reciprocal_of(*cells);
  memset(starts, 0, (folded_slot_count(&grid) + 1) * sizeof *starts);
  /* One loop both counts and places, so that an atom's slot is rounded in one way. */
  _Pragma("GCC unroll 1") for (volatile int places = 0; places < 2; places++) {
    for (int atom = atom_count - 1; atom >= 0; atom--) {
      int *start = starts + slot_at(&grid, r, vec_of(xq[atom]));
      if (places) {
        sorted[--*start] = vec_with(vec_of(xq[atom]), bits_float(atom));
      } else {
        ++*start;
      }
    }
    for (int slot = 0; !places && slot < folded_slot_count(&grid); slot++) starts[slot + 1] += starts[slot];
  }
}

typedef struct Search {
  SoftList list;
  SoftOwner owner;
  Cell cell;
  Vec x;
  const int *turns, *barred;
  const float4 *atoms;
  bool is_sorted;
  int *row, count;
} Search;

/* Lane l gets rows[l], or zeros past the `count` that there are. */
FUNCTION Columns load_run(const float4 *rows, int count) {
  float4 padded[SIMD_WIDTH];
  if (count < SIMD_WIDTH) rows = memcpy(memset(padded, 0, sizeof padded), rows, count * sizeof *rows);
  const float *starts[SIMD_WIDTH];
  SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) starts[lane] = &rows[lane].x;
  return simd_gather_from(starts, 0);
}

FUNCTION void search_range(Search *search, int first, int end) {
  const float radius = search->list.radius;
  for (; first < end; first += SIMD_WIDTH) {
    const Columns x = load_run(search->atoms + first, search->list.atom_count - first);
    unsigned near = simd_below(differences_within(search->cell, x, search->x, radius).w, simd_of(radius * radius));
    for (near &= (1U << min_int(end - first, SIMD_WIDTH)) - 1; near; near &= near - 1) {
      const int place = first + lowest_bit(near);
      const int atom = search->is_sorted ? (int)float_bits(search->atoms[place].w) : place;
      if (!may_pair(search->owner, atom, search->turns, search->barred)) continue;
      if (search->count < search->list.room) search->row[search->count] = atom;
      search->count++;
    }
  }
}

/* A block for each owner. Without bins it tries all atoms. */
KERNEL(soft_search, SEARCH_PARAMETERS, VALUE(FoldedGrid, grid), IN(int, starts), IN(float4, sorted)) {
  const SoftOwner owner = owners[BLOCK];
  Search search = {list,
                   owner,
                   *cells,
                   vec_of(xq[owner.atom]),
                   turns,
                   barred,
                   sorted ? sorted : xq,
                   sorted != NULL,
                   rows + (int64_t)BLOCK * list.room,
                   0};
  int first[3] = {0}, span[3] = {0};
  if (sorted) {
    slots_within(&grid, reciprocal_of(*cells), search.x, list.radius, first, span);
  } else {
    search_range(&search, 0, list.atom_count);
  }
  for (int n = 0; n < span[0] * span[1]; n++) {
    const int *column = starts + folded_slot(&grid, (int[]){first[0] + n / span[1], first[1] + n % span[1], 0});
    const int wrapped = max_int(first[2] + span[2] - grid.slots[2], 0);
    search_range(&search, column[0], column[wrapped]);
    search_range(&search, column[first[2]], column[first[2] + span[2] - wrapped]);
  }
  counts[BLOCK] = search.count;
}

/* A vector of an owner's partners. Lanes past `count` have no charge and no Lennard-Jones. */
typedef struct Partners {
  Floats d[3], r2; /* from the owner */
  PairState states[2];
  const int *atom;
  int count;
} Partners;

/* A batch of the partners within the cut-off, packed. Each stage takes a whole batch, so that the processor overlaps
 * the long chains of its vectors. */
enum { BATCH_VECTORS = 16, BATCH_ROOM = BATCH_VECTORS * SIMD_WIDTH };
typedef struct Batch {
  float d[4][BATCH_ROOM]; /* and its square */
  int atom[BATCH_ROOM];
  int count;
} Batch;

static __attribute__((noinline)) SoftPair partner_pairs(const SoftCore *core, const Partners *partners,
                                                        float coulomb_lambda, float vdw_lambda) {
  return soft_pair_less_mesh(core, partners->states[0], partners->states[1], partners->r2, coulomb_lambda, vdw_lambda);
}

/* The way through a row. */
typedef struct Walk {
  SoftList list;
  SoftOwner owner;
  Cell cell;
  int next, count;
  const int *row, *barred, *turns;
  const float4 *xq, *table;
  const SoftAtom *atoms;
} Walk;

/* Returns how many lanes get an atom. The others name atom 0. */
FUNCTION int next_atoms(Walk *walk, int *atom) {
  int count = 0;
  if (walk->count - walk->next >= SIMD_WIDTH && walk->count <= walk->list.room) {
    simd_store_ints(atom, simd_load_ints(walk->row + walk->next));
    walk->next += SIMD_WIDTH;
    return SIMD_WIDTH;
  }
  simd_store_ints(atom, (Ints){0});
  if (walk->count <= walk->list.room) {
    while (walk->next < walk->count) atom[count++] = walk->row[walk->next++];
    return count;
  }
  for (; count < SIMD_WIDTH && walk->next < walk->list.atom_count; walk->next++) {
    if (may_pair(walk->owner, walk->next, walk->turns, walk->barred)) atom[count++] = walk->next;
  }
  return count;
}

FUNCTION Columns gather_atoms(const void *rows, const int *atom) {
  const float *starts[SIMD_WIDTH];
  const uint32_t *at = simd_anew((const uint32_t *)atom);
  SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) starts[lane] = &((const float4 *)rows)[at[lane]].x;
  return simd_gather_from(starts, 0);
}

/* Returns false at the row's end. */
FUNCTION bool fill_batch(Walk *restrict walk, float cutoff_squared, Batch *restrict batch) {
  const Vec x = vec_of(walk->xq[walk->owner.atom]);
  int atom[SIMD_WIDTH];
  int packed = 0;
  for (int count = 0; packed <= BATCH_ROOM - SIMD_WIDTH && (count = next_atoms(walk, atom)) > 0;) {
    const Columns d = differences_within(walk->cell, gather_atoms(walk->xq, atom), x, sqrtf(cutoff_squared));
    uint16_t lanes[SIMD_WIDTH] = {0};
    const unsigned within = simd_below(d.w, simd_of(cutoff_squared)) & ((1U << count) - 1);
    const int added = simd_store_chosen(lanes, within, simd_lane_numbers());
    const Ints from = simd_load_shorts(lanes);
    const Floats columns[4] = {d.x, d.y, d.z, d.w};
    SIMD_UNROLL for (int c = 0; c < 4; c++) simd_store(batch->d[c] + packed, simd_permute(columns[c], from));
    simd_store(batch->atom + packed, simd_permute(simd_load(atom), from));
    packed += added;
  }
  batch->count = packed;
  for (int at = packed; at % SIMD_WIDTH != 0; at++) {
    batch->atom[at] = 0;
    batch->d[0][at] = batch->d[1][at] = batch->d[2][at] = 0;
    batch->d[3][at] = cutoff_squared;
  }
  return packed > 0;
}

FUNCTION void load_partners(const Walk *walk, const Batch *batch, int first, Partners *restrict partners) {
  partners->atom = batch->atom + first;
  partners->count = min_int(batch->count - first, SIMD_WIDTH);
  SIMD_UNROLL for (int axis = 0; axis < 3; axis++) partners->d[axis] = simd_load(batch->d[axis] + first);
  partners->r2 = simd_load(batch->d[3] + first);
  const Ints within = simd_lane_numbers() < partners->count;
  const SoftAtom own = walk->atoms[walk->owner.atom];
  const Columns others = gather_atoms(walk->atoms, partners->atom);
  SIMD_UNROLL for (int side = 0; side < 2; side++) {
    uint32_t bytes[SIMD_WIDTH];
    simd_store_ints(bytes, (Ints)(side ? others.w : others.z) * (int)sizeof(float4));
    const Columns entry =
        simd_columns_of(simd_load_rows(walk->table + (int64_t)own.type[side] * walk->list.type_count, bytes));
    partners->states[side] = (PairState){simd_where(within, own.charge[side] * (side ? others.y : others.x)),
                                         {simd_where(within, entry.x), simd_where(within, entry.y)},
                                         simd_where(within, entry.z)};
  }
}

FUNCTION void release_force(HeldForce *held, int64_t *force) {
  SIMD_UNROLL for (int axis = 0; axis < 3; axis++) {
    if (held->units[axis] != 0) atomic_add_long(force + 3 * held->atom + axis, held->units[axis]);
    held->units[axis] = 0;
  }
}

FUNCTION void hold_forces(const Partners *partners, const Floats f[3], HeldForce *held, Results results) {
  _Alignas(Floats) Lane values[3];
  int64_t units[3][SIMD_WIDTH];
  bool is_modest = true;
  SIMD_UNROLL for (int axis = 0; axis < 3; axis++) {
    simd_store(values[axis], f[axis]);
    is_modest &=
        simd_below(real_abs(f[axis]) * results.force_scale, simd_of(MODEST_FORCE_UNITS)) == (1U << SIMD_WIDTH) - 1;
    EACH_LANE units[axis][lane] = modest_force_to_fixed(values[axis][lane], results.force_scale);
  }
  for (int axis = 0; !is_modest && axis < 3; axis++) {
    EACH_LANE units[axis][lane] = force_to_fixed(values[axis][lane], results.force_scale);
  }
  for (int lane = 0; lane < partners->count; lane++) {
    const uint32_t atom = (uint32_t)partners->atom[lane];
    HeldForce *entry = held + atom % HELD_FORCES;
    if (entry->atom != atom) {
      release_force(entry, results.force);
      entry->atom = atom;
    }
    SIMD_UNROLL for (int axis = 0; axis < 3; axis++) entry->units[axis] += units[axis][lane];
  }
}

FUNCTION double lane_total(Floats values) {
  const Quad quad = simd_sum_of_quads(values);
  return ((double)quad[0] + quad[1]) + ((double)quad[2] + quad[3]);
}

/* What one owner's pairs add up to. */
typedef struct OwnerSums {
  Floats force[3], of[OWN_SUMS];
  double *changes; /* of the energy, for each foreign state */
} OwnerSums;

FUNCTION void add_forces(const Partners *partners, const SoftPair *pair, bool with_virial, OwnerSums *sums,
                         HeldForce *held, Results results) {
  Floats f[3];
  SIMD_UNROLL for (int axis = 0; axis < 3; axis++) {
    f[axis] = (pair->coulomb.force + pair->vdw.force) * partners->d[axis];
    sums->force[axis] -= f[axis];
  }
  hold_forces(partners, f, held, results);
  if (!with_virial) return;
  SIMD_UNROLL for (int i = 0; i < 9; i++) sums->of[i] -= 0.5F * partners->d[i / 3] * f[i % 3];
}

static void add_energies(const SoftCore *core, int owner, const Partners *partners, const SoftPair *pair,
                         const Lambdas *lambdas, int foreign_count, OwnerSums *sums, GroupReadings groups) {
  const Floats values[OWN_SUMS - 9] = {pair->coulomb.energy, pair->vdw.energy, pair->coulomb.slope, pair->vdw.slope};
  SIMD_UNROLL for (int i = 9; i < OWN_SUMS; i++) sums->of[i] += values[i - 9];
  for (int lane = 0; groups.of_atoms && lane < partners->count; lane++) {
    group_energies_add(groups, owner, partners->atom[lane], GROUPS_COULOMB, pair->coulomb.energy[lane],
                       pair->vdw.energy[lane]);
  }
  for (int foreign = 0; foreign < foreign_count; foreign++) {
    const SoftPair other = partner_pairs(core, partners, lambda_foreign(lambdas, LAMBDA_COUL, foreign),
                                         lambda_foreign(lambdas, LAMBDA_VDW, foreign));
    sums->changes[foreign] +=
        lane_total((other.coulomb.energy - pair->coulomb.energy) + (other.vdw.energy - pair->vdw.energy));
  }
}

/* A block for each thread, which takes every GRID_SIZE-th owner. `slopes` and `first_foreign` are places among the
 * readings. */
KERNEL(soft_forces, WALK_PARAMETERS, VALUE(int, slopes), OUT(int64_t, force), VALUE(float, force_scale),
       OUT(Tally, tally), OUT(Sum, readings), GROUP_PARAMETERS, VALUE(int, first_foreign), VALUE(int, foreign_count)) {
  CONSTANTS(SoftCore, core);
  DYNAMIC_SHARED(HeldForce, held);
  double *changes = (double *)(held + HELD_FORCES); /* an owner's, for each foreign state */
  const int held_count = min_int(list.atom_count, HELD_FORCES);
  const Results results = {force, force_scale, tally, readings + slopes, GROUP_READINGS};
  const float coulomb_lambda = lambda_now(lambdas, LAMBDA_COUL, step_number_of(status, when));
  const float vdw_lambda = lambda_now(lambdas, LAMBDA_VDW, step_number_of(status, when));
  const int sum_count = when.flags & STEP_ENERGY ? OWN_SUMS : when.flags & STEP_VIRIAL ? 9 : 0;
  for (int h = 0; h < held_count; h++) held[h] = (HeldForce){.atom = h};
  for (int o = BLOCK; o < list.owner_count; o += GRID_SIZE) {
    Walk walk = {list, owners[o], *cells, 0, counts[o], rows + (int64_t)o * list.room, barred, turns, xq, table, atoms};
    const int *next_row = rows + (int64_t)min_int(o + GRID_SIZE, list.owner_count - 1) * list.room;
    for (int ahead = 0; ahead < min_int(list.room, 64); ahead += 16) __builtin_prefetch(next_row + ahead);
    OwnerSums sums = {.changes = memset(changes, 0, foreign_count * sizeof *changes)};
    for (Batch batch; fill_batch(&walk, core->forms.cutoff_squared, &batch);) {
      const int count = (batch.count + SIMD_WIDTH - 1) / SIMD_WIDTH;
      Partners partners[BATCH_VECTORS];
      SoftPair pairs[BATCH_VECTORS];
      for (int n = 0; n < count; n++) load_partners(&walk, &batch, n * SIMD_WIDTH, partners + n);
      for (int n = 0; n < count; n++) pairs[n] = partner_pairs(core, partners + n, coulomb_lambda, vdw_lambda);
      for (int n = 0; n < count; n++) add_forces(partners + n, pairs + n, sum_count > 0, &sums, held, results);
      for (int n = 0; when.flags & STEP_ENERGY && n < count; n++)
        add_energies(core, walk.owner.atom, partners + n, pairs + n, lambdas, foreign_count, &sums, results.groups);
    }
    force_add(
        force, force_scale, walk.owner.atom,
        vec((float)lane_total(sums.force[0]), (float)lane_total(sums.force[1]), (float)lane_total(sums.force[2])));
    for (int i = 0; i < sum_count; i++) sum_add(total_of(results, i), lane_total(sums.of[i]));
    for (int foreign = 0; foreign < foreign_count; foreign++)
      sum_add(readings + first_foreign + foreign, changes[foreign]);
  }
  for (int h = 0; h < held_count; h++) release_force(held + h, force);
}

SIMD_PROGRAM(soft_pairs, soft_sort, soft_search, soft_forces)
