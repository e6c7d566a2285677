/* Words to digis and error records. Both kernels split the event into the same tiles. */
#include "word.h"

/* The FED index of each pair of words follows the words, as in a single-event file. */
FUNCTION GLOBAL const uint8_t *feds_of(GLOBAL const uint32_t *words, int word_count) {
  return (GLOBAL const uint8_t *)(words + word_count);
}

/* A block a tile, batch by batch. The routes are staged in a pass of their own, so that on the host the passes before
 * and after it are plain vector loops. */
KERNEL(unpack_words, IN(Route, routes), IN(uint32_t, words), VALUE(int, word_count), VALUE(int, tile_size),
       OUT(uint4, digis), OUT(int, tile_errors)) {
  CONSTANTS(Rules, rules);
  SHARED_ARRAY(int, indices, BATCH_WORDS);
  SHARED_ARRAY(uint32_t, raw_ids, BATCH_WORDS);
  SHARED_ARRAY(uint32_t, y_origins, BATCH_WORDS);
  SHARED_ARRAY(uint32_t, forms, BATCH_WORDS);
  SHARED_ARRAY(int, errors, 1);
  if (THREAD == 0) errors[0] = 0;
  const Rules chosen = *rules;
  const int end = min_int((BLOCK + 1) * tile_size, word_count);
  for (int first = BLOCK * tile_size; first < end; first += BATCH_WORDS) {
    GLOBAL const uint32_t *const batch = words + first;
    GLOBAL const uint8_t *const feds = feds_of(words, word_count) + first / 2;
    const int count = min_int(end - first, BATCH_WORDS);
    for (int pair = THREAD; pair < count / 2; pair += BLOCK_SIZE)
      for (int i = 0; i < 2; i++) indices[2 * pair + i] = route_index_of(batch[2 * pair + i], feds[pair]);
    barrier_block();

    for (int i = THREAD; i < count; i += BLOCK_SIZE) {
      /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): the count is even. */
      GLOBAL const Route *const route = &routes[indices[i]];
      raw_ids[i] = route->raw_id;
      y_origins[i] = route->y_origin;
      forms[i] = route->form;
    }
    uint32_t suspects = 0;
    for (int i = THREAD; i < count; i += BLOCK_SIZE) {
      const Route route = {raw_ids[i], y_origins[i], forms[i]};
      const uint32_t hit = is_hit(chosen, batch[i], route);
      digis[first + i] = digi_of(batch[i], route, hit);
      suspects |= batch[i] & ~hit;
    }
    for (int i = THREAD; i < count && suspects; i += BLOCK_SIZE)
      if (error_record(chosen, routes, batch[i], feds[i / 2]).type != NO_ERROR) shared_add_int(errors, 1);
    barrier_block();
  }
  if (THREAD == 0) tile_errors[BLOCK] = errors[0];
}

/* A warp a tile. Errors are rare, so a tile that has some reads its words again, and a record's place is the number
 * of records before it: no atomic decides the order. */
KERNEL(list_errors, IN(Route, routes), IN(uint32_t, words), VALUE(int, word_count), VALUE(int, tile_size),
       OUT(uint4, digis), IN(int, tile_errors), VALUE(int, tile_count)) {
  CONSTANTS(Rules, rules);
  const Lanes lanes = LANES();
  GLOBAL ErrorCount *const count = (GLOBAL ErrorCount *)(digis + word_count);
  GLOBAL ErrorRecord *const records = (GLOBAL ErrorRecord *)(count + 1);
  const int tile = GLOBAL_WARP, own = tile < tile_count ? tile_errors[tile] : 0;
  const bool last = tile == tile_count - 1;
  if (own == 0 && !last) return;

  int place = 0;
  for (int earlier = LANE; earlier < tile; earlier += LANE_COUNT) place += tile_errors[earlier];
  place = lane_sum_int(lanes, place);
  const int end = place + own;
  if (last && LANE == 0) count->records = end;

  for (int i = tile * tile_size + LANE; place < end; i += LANE_COUNT) {
    const uint32_t word = i < word_count ? words[i] : 0;
    const ErrorRecord record =
        error_record(*rules, routes, word, i < word_count ? feds_of(words, word_count)[i / 2] : 0);
    const uint32_t faulty = lane_ballot(lanes, record.type != NO_ERROR);
    if (record.type != NO_ERROR) records[place + popcount32(faulty & ((1U << LANE) - 1))] = record;
    place += popcount32(faulty);
  }
}

PROGRAM(pixel_unpack, unpack_words, list_errors)
