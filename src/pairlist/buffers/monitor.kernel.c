/* Measuring what the lists are about to miss. Each atom's share is rounded to an integer by itself, so the verdict does
 * not depend on who adds them. */
#include "pairlist/buffers/entries.h"
#include "pairlist/buffers/list_error.h"
#include "pairlist/buffers/monitor_layout.h"
#include "system/step.h"

/* Looser lists are tried in the last check before each multiple of this step, and must pass with this much to spare. */
#define LOOSENING_INTERVAL 200
#define LOOSENING_SHARE 0.5F

#define MOST_ERROR 0x1p34F /* of one atom, so that no sum wraps */

/* After a build. A room of 0 stands for no list. `elsewhere` may be null. */
KERNEL(keep_build, VALUE(int, atom_count), IN(float4, xq), IN(Cell, cell), VALUE(int, room), IN(ListCounts, counts),
       IN(int4, heads), VALUE(int, other_room), IN(ListCounts, other_counts), IN(int4, other_heads),
       IN(int64_t, elsewhere), OUT(Vec, built), OUT(MonitorCells, cells), OUT(int64_t, entries_of_warp)) {
  const Lanes lanes = LANES();
  const int end = min_int(atom_count, (BLOCK + 1) * MONITOR_BLOCK_ATOMS);
  for (int atom = BLOCK * MONITOR_BLOCK_ATOMS + THREAD; atom < end; atom += BLOCK_SIZE) built[atom] = vec_of(xq[atom]);
  if (GLOBAL_THREAD == 0) cells->built = cells->checked = *cell;
  const int threads = GRID_SIZE * BLOCK_SIZE;
  const int64_t entries =
      lane_sum_long(lanes, count_entries(GLOBAL_THREAD, threads, room, counts, heads) +
                               count_entries(GLOBAL_THREAD, threads, other_room, other_counts, other_heads));
  if (LANE == 0) entries_of_warp[GLOBAL_WARP] = entries + (elsewhere && GLOBAL_THREAD == 0 ? *elsewhere : 0);
}

/* Of two cells, the first and what has been added to its vectors since. */
typedef struct Strain {
  Cell from, change;
} Strain;

FUNCTION Strain strain_between(Cell from, Cell to) {
  Strain strain = {from, to};
  strain.change.a = vec_sub(to.a, from.a);
  strain.change.b = vec_sub(to.b, from.b);
  strain.change.c = vec_sub(to.c, from.c);
  return strain;
}

/* How far the strain alone moves a point. */
FUNCTION Vec strain_shift(const Strain *strain, Vec x) {
  const Cell *from = &strain->from;
  const float c = x.z / from->c.z;
  const float b = (x.y - c * from->c.y) * from->inverse_height.y;
  const float a = (x.x - c * from->c.x - b * from->b.x) * from->inverse_height.x;
  return cell_translate(&strain->change, vec(0, 0, 0), vec(a, b, c));
}

/* By at most which share of itself the strain shortens a distance: Gershgorin's bound for its symmetric part. */
FUNCTION float strain_shortening(const Strain *strain) {
  const Vec x = strain_shift(strain, vec(1, 0, 0));
  const Vec y = strain_shift(strain, vec(0, 1, 0));
  const Vec z = strain_shift(strain, vec(0, 0, 1));
  const float xy = 0.5F * fabsf(y.x);
  const float xz = 0.5F * fabsf(z.x);
  const float yz = 0.5F * fabsf(z.y);
  return fmaxf(fmaxf(xy + xz - x.x, xy + yz - y.y), fmaxf(xz + yz - z.z, 0));
}

FUNCTION Vec own_displacement(const Strain *strain, Vec from, Vec to) {
  return vec_sub(vec_sub(to, from), strain_shift(strain, from));
}

/* Since the build, and since the last check. */
typedef struct Motion {
  Vec total, recent;
  float total_shortening, recent_shortening;
} Motion;

FUNCTION int64_t error_to_fixed(float share) {
  return round_to_long(fminf(share * ERROR_SCALE, MOST_ERROR));
}

/* What the box takes from the buffers, it takes from all pairs, so it may have no more than half of the larger. */
FUNCTION void test_atom(const ListCheck *check, const LevelTest *level, const ListTest *list,
                        GLOBAL const TailTable *table, float2 weights, const Motion *motion, LevelSums *sums) {
  if (list->steps == 1) return;
  const float whole_buffer = list->radius - table->cutoff;
  const float shortening =
      list->strain_of_total * motion->total_shortening + list->strain_of_recent * motion->recent_shortening;
  const float buffer = fmaf(-list->radius, shortening, whole_buffer); /* a GPU's two forms must fuse alike */
  const float square =
      vec_square(vec_add_scaled(vec_scale(motion->total, list->of_total), list->of_recent, motion->recent));
  const bool is_within = square <= list->limit * list->limit && 2 * buffer + list->excess >= whole_buffer;
  sums->beyond_limit += !is_within;
  if (!is_within || square * level->against_partner * level->against_partner <= buffer * fabsf(buffer)) return;
  const float2 buffers = make_float2(buffer, buffer + list->excess);
  const Missed missed = missed_by_atom(table, weights, buffers, level->against_partner * sqrtf(square));
  sums->drift += error_to_fixed(list_drift(missed, check->density, list->steps, check->dt) * check->inverse_drift);
  sums->pressure +=
      error_to_fixed(list_pressure_error(missed, check->density, table->cutoff) * check->inverse_pressure);
}

FUNCTION void add_lanes(Lanes lanes, GLOBAL int64_t *sum, int64_t value) {
  const int64_t total = lane_sum_long(lanes, value);
  if (LANE == 0 && total != 0) atomic_add_long(sum, total);
}

/* Launched as keep_build is. Faults of this very step may come at any time, and do not count. */
KERNEL(measure_motion, VALUE(ListCheck, check), VALUE(int, atom_count), IN(TailTable, table), IN(float2, weights),
       IN(float4, xq), IN(Cell, cell), IN(Vec, built), IN(MonitorCells, cells), IN(int64_t, entries_of_warp),
       IN(Status, status), OUT(Vec, checked), OUT(MonitorSums, sums)) {
  const Lanes lanes = LANES();
  const Strain total = strain_between(cells->built, *cell);
  const Strain recent = strain_between(cells->checked, *cell);
  Motion motion;
  motion.total_shortening = strain_shortening(&total);
  motion.recent_shortening = strain_shortening(&recent);
  LevelSums own[TESTED_LEVELS] = {{0, 0, 0}, {0, 0, 0}};
  const int end = min_int(atom_count, (BLOCK + 1) * MONITOR_BLOCK_ATOMS);
  for (int atom = BLOCK * MONITOR_BLOCK_ATOMS + THREAD; atom < end; atom += BLOCK_SIZE) {
    const Vec x = vec_of(xq[atom]);
    const float2 weight = weights[atom];
    motion.total = own_displacement(&total, built[atom], x);
    motion.recent = check.is_first ? motion.total : own_displacement(&recent, checked[atom], x);
    checked[atom] = x;
    UNROLL
    for (int l = 0; l < TESTED_LEVELS; l++) {
      UNROLL
      for (int list = 0; list < LISTS; list++) {
        if (l < check.level_count)
          test_atom(&check, &check.levels[l], &check.levels[l].lists[list], table, weight, &motion, &own[l]);
      }
    }
  }
  UNROLL
  for (int l = 0; l < TESTED_LEVELS; l++) {
    add_lanes(lanes, &sums->levels[l].drift, own[l].drift);
    add_lanes(lanes, &sums->levels[l].pressure, own[l].pressure);
    add_lanes(lanes, &sums->levels[l].beyond_limit, own[l].beyond_limit);
  }
  if (LANE == 0) atomic_add_long(&sums->entries, entries_of_warp[GLOBAL_WARP]);
  if (GLOBAL_THREAD > 0) return;
  const int64_t first_fault = status->first_fault;
  sums->earlier_faults = status->stale || (first_fault != 0 && fault_offset(first_fault) < check.offset);
}

FUNCTION bool level_holds(LevelSums sums, float compression, float allowed) {
  return sums.beyond_limit == 0 && (float)sums.drift * compression <= allowed &&
         (float)sums.pressure * compression * compression <= allowed;
}

/* One thread, with the sums of all ranks. The next check comes within `spacing` steps. */
KERNEL(judge_lists, VALUE(ListCheck, check), VALUE(int, all_atoms), VALUE(int, spacing), IN(Cell, cell),
       OUT(MonitorCells, cells), OUT(MonitorSums, sums), OUT(Status, status)) {
  if (GLOBAL_THREAD > 0) return;
  const MonitorSums found = *sums;
  const MonitorSums none = {{{0, 0, 0}, {0, 0, 0}}, 0, 0};
  *sums = none;
  cells->checked = *cell;
  if (found.earlier_faults) return;
  const Cell now = *cell;
  const float mean_density = (float)((double)all_atoms / cell_volume(&now));
  const float compression = fmaxf((float)found.entries * check.density_per_entry, mean_density) / check.density;
  const float allowed = (float)all_atoms * ERROR_SCALE;
  const int64_t phase =
      ((status->segment_start + check.offset) % LOOSENING_INTERVAL + LOOSENING_INTERVAL) % LOOSENING_INTERVAL;
  if (!level_holds(found.levels[PRESENT_LEVEL], compression, allowed)) {
    fault_raise(status, FAULT_LIST_ERROR, check.offset, -1);
  } else if (check.level_count > LOOSER_LEVEL && phase + spacing >= LOOSENING_INTERVAL &&
             level_holds(found.levels[LOOSER_LEVEL], compression, LOOSENING_SHARE * allowed)) {
    fault_raise(status, FAULT_LIST_SLACK, check.offset, -1);
  }
}

PROGRAM(monitor, keep_build, measure_motion, judge_lists)
