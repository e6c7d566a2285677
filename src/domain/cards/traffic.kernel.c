/* What goes between the first card and a region. Only the first touches the other's memory, which is named `their`, and
 * in whole runs of words. The counts are on the device, so threads stride through the places. */
#include "domain/cards/layout.h"
#include "system/cell.h"
#include "system/step.h"
#include "system/sums.h"

/* Stands for a force that must be read in full. */
#define UNPACKED (-0x7fffffff - 1)

/* Loads that a thread has under way together, to cover the link's latency. */
#define AT_ONCE 4

FUNCTION void merge_faults(GLOBAL Status *status, GLOBAL const Status *their_status) {
  if (their_status->faults == 0) return;
  atomic_or_int(&status->faults, their_status->faults);
  atomic_max_long(&status->first_fault, their_status->first_fault);
}

/* After the region's search. */
KERNEL(fetch_places, IN(Status, their_status), IN(RegionTotals, their_totals), IN(int, their_atom_at),
       OUT(Status, status), OUT(RegionTotals, totals), OUT(int, atom_at)) {
  const int count = group_start(their_totals, GROUPS);
  if (GLOBAL_THREAD == 0) {
    merge_faults(status, their_status);
    *totals = *their_totals;
  }
  for (int place = GLOBAL_THREAD; place < count; place += GRID_SIZE * BLOCK_SIZE) atom_at[place] = their_atom_at[place];
}

KERNEL(send_positions, VALUE(int, piece), IN(RegionTotals, totals), IN(int, atom_at), IN(float4, xq), IN(Cell, cell),
       OUT(float4, their_xq), OUT(Cell, their_cell)) {
  const PlaceRun run = positions_for(totals, piece);
  if (GLOBAL_THREAD == 0 && piece == 0) *their_cell = *cell;
  for (int n = GLOBAL_THREAD; n < run.count; n += GRID_SIZE * BLOCK_SIZE)
    their_xq[run.first + n] = xq[atom_at[run.first + n]];
}

/* On the region's card. Nearly any force fits 32 bits once `shift` zeros are dropped from its end. Leaves zeros but for
 * the others. */
KERNEL(pack_forces, VALUE(int, piece), VALUE(int, shift), IN(RegionTotals, totals), OUT(int64_t, force),
       OUT(int, packed)) {
  const PlaceRun run = forces_after(totals, piece);
  for (int n = GLOBAL_THREAD; n < 3 * run.count; n += GRID_SIZE * BLOCK_SIZE) {
    const int word = run_word(run, n);
    const int64_t value = force[word];
    const int narrow = (int)(value >> shift);
    const bool fits = (int64_t)narrow * (1 << shift) == value && narrow != UNPACKED;
    packed[word] = fits ? narrow : UNPACKED;
    if (fits && value != 0) force[word] = 0;
  }
}

FUNCTION int64_t take_word(GLOBAL int64_t *word) {
  const int64_t value = *word;
  if (value != 0) *word = 0;
  return value;
}

/* The last piece brings the tally too. Leaves zeros there and in their forces. The regions take turns, so `entries`
 * needs no atomics. */
KERNEL(add_forces, VALUE(Step, when), VALUE(int, piece), VALUE(int, shift), IN(RegionTotals, totals), IN(int, atom_at),
       IN(int, their_packed), OUT(int64_t, their_force), OUT(int64_t, their_tally), IN(Status, their_status),
       IN(RegionTotals, their_totals), OUT(int64_t, force), OUT(int64_t, tally), OUT(Status, status),
       OUT(int64_t, entries)) {
  const PlaceRun run = forces_after(totals, piece);
  const int threads = GRID_SIZE * BLOCK_SIZE;
  const int words = 3 * run.count;
  for (int first = GLOBAL_THREAD; first < words; first += AT_ONCE * threads) {
    int narrow[AT_ONCE];
    int atom[AT_ONCE];
    UNROLL for (int i = 0; i < AT_ONCE; i++) {
      const int n = first + i * threads;
      narrow[i] = n < words ? their_packed[run_word(run, n)] : 0;
      atom[i] = n < words ? atom_at[run_word(run, n) / 3] : 0;
    }
    UNROLL for (int i = 0; i < AT_ONCE; i++) {
      const int n = first + i * threads;
      const int64_t value =
          narrow[i] == UNPACKED ? take_word(their_force + run_word(run, n)) : (int64_t)narrow[i] * (1 << shift);
      if (value != 0) atomic_add_long(force + 3 * (int64_t)atom[i] + n % 3, value);
    }
  }
  if (piece < PIECES - 1) return;
  const int tally_words = when.flags & STEP_VIRIAL ? (int)(sizeof(Tally) / sizeof(int64_t)) : 0;
  for (int word = GLOBAL_THREAD; word < tally_words; word += threads)
    atomic_add_long(tally + word, take_word(their_tally + word));
  if (GLOBAL_THREAD != threads - 1) return;
  merge_faults(status, their_status);
  if (when.offset == 0) *entries += their_totals->entries;
}

PROGRAM(traffic, fetch_places, send_positions, pack_forces, add_forces)
