/* The data that a rank sends to try a route between devices. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SAMPLE_WORDS = 1 << 14, SAMPLE_BYTES = SAMPLE_WORDS * sizeof(uint32_t) };

/* Never zero, and different for each rank and place. */
static inline uint32_t sample_word(int rank, int place) {
  return ~((uint32_t)rank * SAMPLE_WORDS + (uint32_t)place);
}

static inline void sample_fill(int rank, uint32_t *words) {
  for (int w = 0; w < SAMPLE_WORDS; w++) words[w] = sample_word(rank, w);
}

static inline bool sample_is_whole(int rank, const uint32_t *words) {
  bool is_whole = true;
  for (int w = 0; w < SAMPLE_WORDS; w++) is_whole &= words[w] == sample_word(rank, w);
  return is_whole;
}
