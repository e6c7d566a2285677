/* An outer list on a CPU. It follows the room for the cluster's inner list. A part's staged clusters are taken in
 * bundles of SIMD_WIDTH, and the list has a word for each bundle with any partner: its number, and above that a bit for
 * each partner. The few partners whose mask is not just that of the owner's missing atoms have an entry instead. */
#pragma once

#include "simd/simd.h"
#include "pairlist/shells.h"
#include "pairlist/staging.h"

enum { UNIT_BYTES = ENTRY_UNIT * CLUSTER_SIZE * sizeof(uint16_t) };

typedef struct __attribute__((may_alias)) OuterList {
  uint16_t bundle_count, entry_count;
  uint32_t words[]; /* the bundles', and then the entries */
} OuterList;

FUNCTION int bundles_for(int clusters) {
  return (clusters + SIMD_WIDTH - 1) / SIMD_WIDTH;
}

FUNCTION size_t outer_bytes(const OuterList *list) {
  return sizeof(OuterList) + sizeof(uint32_t) * (size_t)(list->bundle_count + list->entry_count);
}

FUNCTION OuterList *outer_list(uint16_t *inner, int4 head) {
  return (OuterList *)((char *)inner_list(inner, head) +
                       (size_t)units_for(low_half(head.y) + high_half(head.y)) * UNIT_BYTES);
}
