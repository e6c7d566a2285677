/* Calibration, clustering and the charge cut, with a thread a word in every kernel.
 *
 * A hash table finds a pixel's neighbours wherever they lie in the event, and a union-find forest joins them. A parent
 * always precedes its child, so a cluster's root is its earliest word, in whatever order the threads run. */
#include "layout.h"

enum { LAYER1_MODULES = 96, MIN_CHARGE = 100, MAX_CHARGE = 65535, NO_GAIN = -1, DEAD = 0 };

/* In electrons, by the conversion of LHC Run 2. Or NO_GAIN, or DEAD. */
FUNCTION int charge_of(Digi digi, GainCoding coding, GLOBAL const GainRange *ranges, GLOBAL const uint8_t *codes) {
  if (digi.module >= GAIN_MODULES) return NO_GAIN;
  const GainRange range = ranges[digi.module];
  if (digi.y >= range.columns || range.begin > range.end || range.end > coding.table_bytes) return NO_GAIN;
  const uint32_t column_bytes = (range.end - range.begin) / (uint32_t)range.columns;
  const uint32_t in_column = 2 * (digi.x / coding.rows_per_block);
  if (in_column + 2 > column_bytes) return NO_GAIN;
  GLOBAL const uint8_t *const pair = codes + range.begin + digi.y * column_bytes + in_column;
  if (pair[1] == coding.dead_code || pair[1] == coding.noisy_code) return DEAD;

  const float gain = unfused_product(pair[0], coding.gain_step) + coding.gain_min;
  const float pedestal = unfused_product(pair[1], coding.pedestal_step) + coding.pedestal_min;
  const float height = unfused_product(digi.adc, gain) - unfused_product(pedestal, gain);
  const float charge =
      digi.module < LAYER1_MODULES ? unfused_product(height, 50) - 670 : unfused_product(height, 47) - 60;
  return (int)fminf(fmaxf(charge, MIN_CHARGE), MAX_CHARGE);
}

FUNCTION int first_cell(int module, int x, int y, int table_size) {
  return (int)mul_hi32(((uint32_t)module << 18 ^ (uint32_t)y << 8 ^ (uint32_t)x) * 2654435761U, (uint32_t)table_size);
}

FUNCTION int next_cell(int cell, int table_size) {
  return cell + 1 < table_size ? cell + 1 : 0;
}

FUNCTION bool is_at(Digi digi, int module, int x, int y) {
  return digi.module == module && digi.x == x && digi.y == y;
}

/* `table` starts EMPTY and is never more than half full. It ends with one word for each live pixel. */
KERNEL(calibrate, IN(Digi, digis), VALUE(int, word_count), VALUE(GainCoding, coding), IN(GainRange, ranges),
       IN(uint8_t, codes), OUT(ClusteredDigi, out), OUT(int, first_without_gain), OUT(int, parents),
       OUT(int64_t, charges), OUT(int, table), VALUE(int, table_size)) {
  const int i = GLOBAL_THREAD;
  if (i >= word_count) return;
  const Digi digi = digis[i];
  const int charge = digi.module == NO_MODULE ? DEAD : charge_of(digi, coding, ranges, codes);
  const bool live = charge > DEAD;
  if (charge == NO_GAIN) atomic_min_int(first_without_gain, i);
  const ClusteredDigi calibrated = {digi.x, digi.y, (uint16_t)(live ? charge : 0),
                                    (uint16_t)(live ? digi.module : NO_MODULE), NO_CLUSTER};
  out[i] = calibrated;
  parents[i] = i;
  charges[i] = 0;
  if (!live) return;
  for (int cell = first_cell(digi.module, digi.x, digi.y, table_size);; cell = next_cell(cell, table_size)) {
    const int holder = atomic_compare_swap_int(&table[cell], EMPTY, i);
    if (holder == EMPTY || is_at(digis[holder], digi.module, digi.x, digi.y)) break;
  }
}

/* Halves the path as it goes. */
FUNCTION int find_root(GLOBAL int *parents, int node) {
  for (;;) {
    const int parent = coherent_load(int, &parents[node]), grandparent = coherent_load(int, &parents[parent]);
    if (grandparent == parent) return parent;
    atomic_min_int(&parents[node], grandparent);
    node = grandparent;
  }
}

FUNCTION void unite(GLOBAL int *parents, int a, int b) {
  for (;;) {
    const int root_a = find_root(parents, a), root_b = find_root(parents, b);
    a = min_int(root_a, root_b);
    b = max_int(root_a, root_b);
    if (a == b || atomic_compare_swap_int(&parents[b], b, a) == b) return;
  }
}

KERNEL(join_neighbours, IN(Digi, digis), VALUE(int, word_count), IN(ClusteredDigi, out), OUT(int, parents),
       IN(int, table), VALUE(int, table_size)) {
  const int i = GLOBAL_THREAD;
  if (i >= word_count || out[i].module == NO_MODULE) return;
  const Digi digi = digis[i];
  /* Of the 3 x 3 square, the first four and the centre, which may have been hit twice. The rest look this way. */
  for (int square = 0; square < 5; square++) {
    const int x = digi.x + square % 3 - 1, y = digi.y + square / 3 - 1;
    int cell = first_cell(digi.module, x, y, table_size);
    while (table[cell] != EMPTY && !is_at(digis[table[cell]], digi.module, x, y)) cell = next_cell(cell, table_size);
    if (table[cell] != EMPTY) unite(parents, i, table[cell]);
  }
}

/* Leaves each word's parent at its root. */
KERNEL(sum_charges, VALUE(int, word_count), IN(ClusteredDigi, out), OUT(int, parents), OUT(int64_t, charges)) {
  const int i = GLOBAL_THREAD;
  if (i >= word_count || out[i].module == NO_MODULE) return;
  const int root = find_root(parents, i);
  atomic_min_int(&parents[i], root);
  atomic_add_long(&charges[root], out[i].charge);
}

FUNCTION bool is_kept_root(int module, int64_t charge) {
  return charge >= (module < LAYER1_MODULES ? 2000 : 4000);
}

/* Chains each module's kept roots, in any order, from `heads`, which starts EMPTY. */
KERNEL(cut_charges, VALUE(int, word_count), IN(ClusteredDigi, out), IN(int64_t, charges), OUT(int, heads),
       OUT(int, chain)) {
  const int i = GLOBAL_THREAD;
  if (i < word_count && is_kept_root(out[i].module, charges[i])) chain[i] = atomic_swap_int(&heads[out[i].module], i);
}

KERNEL(number_roots, VALUE(int, word_count), OUT(ClusteredDigi, out), IN(int64_t, charges), IN(int, heads),
       IN(int, chain)) {
  const int i = GLOBAL_THREAD;
  if (i >= word_count || !is_kept_root(out[i].module, charges[i])) return;
  int earlier = 0;
  for (int root = heads[out[i].module]; root != EMPTY; root = chain[root]) earlier += root < i;
  out[i].cluster = earlier;
}

KERNEL(number_digis, VALUE(int, word_count), OUT(ClusteredDigi, out), IN(int, parents)) {
  const int i = GLOBAL_THREAD;
  if (i >= word_count) return;
  const int cluster = out[parents[i]].cluster;
  if (parents[i] != i) out[i].cluster = cluster;
  if (cluster == NO_CLUSTER) out[i].module = NO_MODULE;
}

PROGRAM(pixel_cluster, calibrate, join_neighbours, sum_charges, cut_charges, number_roots, number_digis)
