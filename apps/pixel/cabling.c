#include "cabling.h"

#include <stddef.h>
#include <stdlib.h>

#include "rules.h"

static int8_t link_led_by(const CablingMap *map, uint32_t slot) {
  if (slot <= 1 || slot > map->size) return ANY_LINK;
  return (int8_t)(map->roc[slot] == 1 && map->link[slot] < NO_LINK ? map->link[slot] : NO_LINK);
}

/* A module has two lines of eight chips. In one x runs with the rows and y against the columns, in the other the
 * reverse; which is which depends on how the module is mounted. */
static Slot reduce(const CablingMap *map, uint32_t slot, bool quality) {
  const uint32_t raw_id = map->raw_id[slot], chip = map->chip[slot];
  const bool barrel = bit_field(raw_id, 27, 25) == 1, layer1 = barrel && bit_field(raw_id, 23, 20) == 1;
  const bool turned = layer1 || (barrel && bit_field(raw_id, 11, 2) >= 5);
  const bool with_rows = (chip < 8) != turned;
  const uint32_t in_line = chip < 8 ? chip : chip - 8;
  return (Slot){.raw_id = raw_id,
                .y_origin = with_rows ? ROC_COLUMNS * (8 - in_line) - 1 : ROC_COLUMNS * in_line,
                .module = (uint16_t)map->module[slot],
                .x_origin = with_rows ? 0 : 2 * ROC_ROWS - 1,
                .direction = with_rows ? 1 : -1,
                .layer1 = layer1,
                .connected = slot <= map->size && raw_id != NO_MODULE,
                .masked = quality && map->bad[slot],
                .leads = link_led_by(map, slot)};
}

static saltus_status reduce_map(const Input *input, const CablingMap *map, bool quality, Slot *slots,
                                saltus_error *error) {
  if (map->size > SLOT_COUNT)
    return DAMAGED(input, offsetof(CablingMap, size), error, "the cabling map claims %" PRIu32 " slots, but has %d.",
                   map->size, SLOT_COUNT);
  for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) slots[slot] = reduce(map, slot, quality);
  return SALTUS_OK;
}

saltus_status cabling_read(Input *input, bool quality, Slot *slots, saltus_error *error) {
  void *map = NULL;
  saltus_status status = input_take(input, &map, sizeof(CablingMap), "the cabling map", error);
  if (status == SALTUS_OK) status = reduce_map(input, map, quality, slots, error);
  free(map);
  return status;
}

saltus_status cabling_read_skip_mask(Input *input, Slot *slots, saltus_error *error) {
  uint32_t length = 0;
  uint8_t skip[SLOT_COUNT] = {0};
  SALTUS_TRY(input_read(input, &length, sizeof length, "the skip mask's length", error));
  SALTUS_TRY(input_expect_rest(input, length, "the skip mask", error));
  SALTUS_TRY(input_read(input, skip, length < SLOT_COUNT ? length : SLOT_COUNT, "the skip mask", error));
  for (int slot = 0; slot < SLOT_COUNT; slot++) slots[slot].masked |= skip[slot] != 0;
  return SALTUS_OK;
}
