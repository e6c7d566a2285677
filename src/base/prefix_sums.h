/* For a block's counting sort. */
#pragma once

#include "saltus/kernel.h"

/* The block's first thread replaces each count by the sum of those before it. Call it between two barriers. */
FUNCTION void counts_to_starts(SHARED int *counts, int length, int thread) {
  for (int n = 0, start = 0; thread == 0 && n < length; n++) {
    const int members = counts[n];
    counts[n] = start;
    start += members;
  }
}
