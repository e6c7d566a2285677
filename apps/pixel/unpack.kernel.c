/* Words to digis and error records. Both kernels split the event into the same tiles. */
#include "word.h"

/* The FED index of each pair of words follows the words, as in a single-event file. It is a byte, but gathers
 * of whole words vectorise, and a buffer is a whole number of them. */
FUNCTION int fed_of(GLOBAL const uint32_t *words, int word_count, int i) {
  return (int)(words[word_count + (i >> 3)] >> (i & 6) * 4 & 0xFF);
}

/* A block a tile. */
KERNEL(unpack_words, IN(Route, routes), IN(uint32_t, words), VALUE(int, word_count), VALUE(int, tile_size),
       OUT(uint4, digis), OUT(int, tile_errors)) {
  CONSTANTS(Rules, rules);
  SHARED_ARRAY(int, errors, 1);
  if (THREAD == 0) errors[0] = 0;
  barrier_block();
  const Rules chosen = *rules;
  const int first = BLOCK * tile_size + THREAD, end = min_int((BLOCK + 1) * tile_size, word_count);
  uint32_t suspects = 0;
  for (int i = first; i < end; i += BLOCK_SIZE) {
    const Route route = route_of(routes, words[i], fed_of(words, word_count, i));
    const uint32_t hit = is_hit(chosen, words[i], route);
    digis[i] = digi_of(words[i], route, hit);
    suspects |= words[i] & ~hit;
  }
  for (int i = first; i < end && suspects; i += BLOCK_SIZE)
    if (error_record(chosen, routes, words[i], fed_of(words, word_count, i)).type != NO_ERROR)
      shared_add_int(errors, 1);
  barrier_block();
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
    const ErrorRecord record = error_record(*rules, routes, word, i < word_count ? fed_of(words, word_count, i) : 0);
    const uint32_t faulty = lane_ballot(lanes, record.type != NO_ERROR);
    if (record.type != NO_ERROR) records[place + popcount32(faulty & ((1U << LANE) - 1))] = record;
    place += popcount32(faulty);
  }
}

PROGRAM(pixel_unpack, unpack_words, list_errors)
