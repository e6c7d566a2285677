/* The cabling map, from its file form to the kernels' slots. */
#ifndef SALTUS_PIXEL_CABLING_H
#define SALTUS_PIXEL_CABLING_H

#include "input.h"
#include "layout.h"

/* As a file has it. */
typedef struct CablingMap {
  uint32_t fed[SLOT_COUNT], link[SLOT_COUNT], roc[SLOT_COUNT], raw_id[SLOT_COUNT], chip[SLOT_COUNT], module[SLOT_COUNT];
  uint8_t bad[SLOT_COUNT];
  uint32_t size; /* the last filled slot */
  uint8_t padding[124];
} CablingMap;

/* Fills in SLOT_COUNT slots. With `quality`, the ROCs that the map calls bad are masked. */
saltus_status cabling_read(Input *input, bool quality, Slot *slots, saltus_error *error);
/* Masks more slots, by the rest of a container's cablingMap.bin. */
saltus_status cabling_read_skip_mask(Input *input, Slot *slots, saltus_error *error);

#endif
