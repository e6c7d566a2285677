#include "pairlist/pair_scan.h"

#include <math.h>
#include <string.h>

#include "pairlist/clusters.h"
#include "pairlist/folded_grid.h"
#include "pairlist/groups.h"
#include "pairlist/shells.h"

typedef struct ScanInput {
  const System *system;
  const PairMeasure *measure;
  const float4 *xq;
  Box box;
  double cutoff;
  Pruning pruning;
  const int *tags; /* of each atom */
  const Membership *members;
} ScanInput;

static bool is_in_range(const ScanInput *input, int first, int second, double square) {
  const int a = input->tags[first];
  const int b = input->tags[second];
  const bool reaches_far = a != TAG_WITHOUT_VDW && b != TAG_WITHOUT_VDW && (a != b || a != input->pruning.weak_tag);
  const double range = reaches_far || input->pruning.far_shell == 0 ? input->cutoff : input->system->splitting.cutoff;
  return square < range * range;
}

static void pair_scan_merge(PairScan *total, const PairScan *share) {
  total->listed += share->listed;
  total->in_range += share->in_range;
  for (int s = 0; s < PAIR_SCAN_SUMS; s++) total->sums[s] += share->sums[s];
}
#pragma omp declare reduction(merge:PairScan : pair_scan_merge(&omp_out, &omp_in)) initializer(omp_priv = (PairScan){0})

/* From the first atom to the second, moved by `turns` box vectors. */
static double distance_squared(const ScanInput *input, int first, int second, Vec turns) {
  const double(*m)[3] = input->box.m;
  double square = 0;
  for (int d = 0; d < 3; d++) {
    const double along = (double)vec_at(vec_of(input->xq[second]), d) - vec_at(vec_of(input->xq[first]), d) +
                         (turns.x * m[0][d] + turns.y * m[1][d] + turns.z * m[2][d]);
    square += along * along;
  }
  return square;
}

/* A far list gives no Coulomb force, so a pair in it that has come within that cut-off does not count as found. */
static void count_pair(const ScanInput *input, int first, int second, double square, bool is_far, PairScan *scan) {
  const PairMeasure *measure = input->measure;
  const double near = input->system->splitting.cutoff;
  scan->in_range += !is_far || square >= near * near;
  if (measure) measure->add(measure->self, min_int(first, second), max_int(first, second), square, is_far, scan->sums);
}

/* ---- The list ---- */

static saltus_status fetch(const Device *device, const saltus_buffer *buffer, Arena *arena, void *address,
                           saltus_error *error) {
  char *bytes = NULL;
  ALLOCATE(arena, bytes, saltus_buffer_size(buffer), error);
  memcpy(address, &bytes, sizeof bytes);
  return saltus_download(device->stream, bytes, buffer, 0, saltus_buffer_size(buffer), error);
}

static void count_cluster(const ScanInput *input, int width, const int4 *staged, int staged_count, int4 own, int size,
                          const uint16_t *entries, Span span, bool is_far, PairScan *scan) {
  for (int e = span.start; e < span.start + span.count; e++) {
    const int slot = entries[e] & ((1 << SLOT_BITS) - 1);
    if (slot >= width * staged_count) continue; /* a CPU fills its lists up */
    const int4 other = staged[slot / width];
    for (int i = 0; i < size; i++) {
      if (entries[e] >> (SLOT_BITS + i) & 1 || slot % width >= cluster_size(other)) continue;
      const int first = cluster_atom(own, i, input->members);
      const int second = cluster_atom(other, slot % width, input->members);
      const double square = distance_squared(input, first, second, cluster_shift(other));
      scan->listed++;
      if (is_in_range(input, first, second, square)) count_pair(input, first, second, square, is_far, scan);
    }
  }
}

static saltus_status count_listed(const ScanInput *input, const PairList *list, Arena *scratch, PairScan *result,
                                  saltus_error *error) {
  const ListCounts *counts = NULL;
  const Part *parts = NULL;
  const int4 *staged = NULL;
  const int4 *heads = NULL;
  const uint16_t *inner = NULL;
  TRY(fetch(list->device, list->counts, scratch, &counts, error));
  TRY(fetch(list->device, list->parts, scratch, &parts, error));
  TRY(fetch(list->device, list->staged, scratch, &staged, error));
  TRY(fetch(list->device, list->heads, scratch, &heads, error));
  TRY(fetch(list->device, list->inner, scratch, &inner, error));
  const int part_count = min_int(counts->wanted.parts, list->room.parts);
  const int width = list->shape.pruning.width;
  PairScan scan = {0};
#pragma omp parallel for schedule(dynamic) reduction(merge : scan)
  for (int p = 0; p < part_count; p++) {
    const int4 *clusters = staged + parts[p].first_staged;
    for (int own = 0; own < parts[p].own_count; own++) {
      const int4 head = heads[parts[p].first_head + own];
      const uint16_t *room = inner + (int64_t)head.x * ENTRY_UNIT * CLUSTER_SIZE;
      const InnerLists lists = inner_lists_of(head);
      count_cluster(input, width, clusters, parts[p].staged_count, clusters[own], cluster_size(clusters[own]), room,
                    lists.near, false, &scan);
      count_cluster(input, width, clusters, parts[p].staged_count, clusters[own], cluster_size(clusters[own]), room,
                    lists.far_whole, true, &scan);
      count_cluster(input, width, clusters, parts[p].staged_count, clusters[own], 1, room, lists.far_first, true,
                    &scan);
    }
  }
  *result = scan;
  return SALTUS_OK;
}

/* ---- The exact search ---- */

/* Slanted cells, along the box vectors. Slot s holds atoms[start[s]] up to atoms[start[s + 1]]. */
typedef struct Cells {
  FoldedGrid grid;
  int reach[3];
  int *start, *atoms;
  int (*place)[3]; /* an atom's cell, counted on through the images */
} Cells;

static saltus_status fill_cells(const ScanInput *input, Arena *scratch, Cells *cells, saltus_error *error) {
  const double(*m)[3] = input->box.m;
  const double reciprocal[3][3] = {
      {1 / m[0][0], -m[1][0] / (m[0][0] * m[1][1]), (m[1][0] * m[2][1] - m[1][1] * m[2][0]) / box_volume(&input->box)},
      {0, 1 / m[1][1], -m[2][1] / (m[1][1] * m[2][2])},
      {0, 0, 1 / m[2][2]}};
  const int atom_count = input->system->atoms.count;
  double widths[3];
  for (int d = 0; d < 3; d++) widths[d] = 1 / hypot(reciprocal[d][0], hypot(reciprocal[d][1], reciprocal[d][2]));
  cells->grid = folded_grid(widths, input->cutoff / 2, atom_count);
  for (int d = 0; d < 3; d++) cells->reach[d] = (int)ceil(input->cutoff * cells->grid.cells[d] / widths[d]);
  const int slot_count = folded_slot_count(&cells->grid);
  ALLOCATE(scratch, cells->start, slot_count + 1, error);
  ALLOCATE(scratch, cells->atoms, atom_count, error);
  ALLOCATE(scratch, cells->place, atom_count, error);
  for (int atom = 0; atom < atom_count; atom++) {
    const float4 x = input->xq[atom];
    for (int d = 0; d < 3; d++) {
      const double fraction = reciprocal[d][0] * x.x + reciprocal[d][1] * x.y + reciprocal[d][2] * x.z;
      cells->place[atom][d] = (int)floor(fmin(fmax(fraction * cells->grid.cells[d], -1e9), 1e9));
    }
    cells->start[folded_slot(&cells->grid, cells->place[atom])]++;
  }
  for (int s = 0; s < slot_count; s++) cells->start[s + 1] += cells->start[s];
  for (int atom = atom_count - 1; atom >= 0; atom--)
    cells->atoms[--cells->start[folded_slot(&cells->grid, cells->place[atom])]] = atom;
  return SALTUS_OK;
}

/* The pairs of `first` with the earlier atoms of one cell. */
static void search_cell(const ScanInput *input, const Cells *cells, int first, const int place[3], PairScan *scan) {
  const int slot = folded_slot(&cells->grid, place);
  const int *count = cells->grid.cells;
  for (int at = cells->start[slot]; at < cells->start[slot + 1] && cells->atoms[at] < first; at++) {
    const int second = cells->atoms[at];
    const int *home = cells->place[second];
    const int away[3] = {place[0] - home[0], place[1] - home[1], place[2] - home[2]};
    if (away[0] % count[0] || away[1] % count[1] || away[2] % count[2]) continue;
    const Vec turns =
        vec((float)away[0] / (float)count[0], (float)away[1] / (float)count[1], (float)away[2] / (float)count[2]);
    if (turns.z != 0 && input->system->input->parameters.pbc == PBC_XY) continue;
    const double square = distance_squared(input, first, second, turns);
    if (is_in_range(input, first, second, square) && !are_excluded(&input->system->exclusions, first, second))
      count_pair(input, first, second, square, false, scan);
  }
}

static saltus_status count_exact(const ScanInput *input, Arena *scratch, PairScan *result, saltus_error *error) {
  Cells cells;
  TRY(fill_cells(input, scratch, &cells, error));
  PairScan scan = {0};
#pragma omp parallel for schedule(dynamic, 256) reduction(merge : scan)
  for (int at = 0; at < input->system->atoms.count; at++) {
    const int atom = cells.atoms[at];
    const int *home = cells.place[atom];
    int place[3];
    for (place[0] = home[0] - cells.reach[0]; place[0] <= home[0] + cells.reach[0]; place[0]++) {
      for (place[1] = home[1] - cells.reach[1]; place[1] <= home[1] + cells.reach[1]; place[1]++) {
        for (place[2] = home[2] - cells.reach[2]; place[2] <= home[2] + cells.reach[2]; place[2]++)
          search_cell(input, &cells, atom, place, &scan);
      }
    }
  }
  *result = scan;
  return SALTUS_OK;
}

static saltus_status scan_both(Arena *scratch, const PairList *list, const StepContext *context,
                               const PairMeasure *measure, PairScan *listed, PairScan *exact, saltus_error *error) {
  const System *system = list->system;
  ScanInput input = {
      .system = system, .measure = measure, .cutoff = list->shape.cutoff, .pruning = list->shape.pruning};
  const int4 *clusters = NULL;
  int *tags = NULL;
  TRY(fetch(list->device, list->clusters, scratch, &clusters, error));
  ALLOCATE(scratch, tags, system->atoms.count, error);
  for (const int4 *cluster = clusters; cluster < clusters + list->cluster_count; cluster++) {
    for (int k = 0; k < cluster_size(*cluster); k++) tags[cluster->x + k] = cluster_tag(*cluster, k);
  }
  input.tags = tags;
  if (list->has_groups) TRY(fetch(list->device, list->members, scratch, &input.members, error));
  const Cell *cell = NULL;
  TRY(fetch(list->device, context->xq, scratch, &input.xq, error));
  TRY(fetch(list->device, context->cell, scratch, &cell, error));
  input.box = cell_to_box(cell);
  TRY(count_listed(&input, list, scratch, listed, error));
  return exact ? count_exact(&input, scratch, exact, error) : SALTUS_OK;
}

saltus_status pair_scan(const PairList *list, const StepContext *context, const PairMeasure *measure, PairScan *listed,
                        PairScan *exact, saltus_error *error) {
  Arena scratch = {0};
  const saltus_status status = scan_both(&scratch, list, context, measure, listed, exact, error);
  arena_release(&scratch);
  return status;
}
