#include "routes.h"

static const Route ignored = {0};

static int slot_index(int fed, int link, int roc) {
  return (fed * FED_LINKS + link - 1) * LINK_ROCS + roc;
}

static bool in_map(int slot) {
  return slot >= 0 && slot < SLOT_COUNT;
}

/* A module has two lines of eight chips. In one x runs with the rows and y against the columns, in the other the
 * reverse; which is which depends on how the module is mounted. */
static Route read_from(const CablingMap *map, int slot) {
  if (map->bad[slot]) return ignored;
  const uint32_t raw_id = map->raw_id[slot], chip = map->chip[slot];
  const bool barrel = bit_field(raw_id, 27, 25) == 1, layer1 = barrel && bit_field(raw_id, 23, 20) == 1;
  const bool turned = layer1 || (barrel && bit_field(raw_id, 11, 2) >= 5);
  const bool with_rows = (chip < 8) != turned;
  const uint32_t in_line = chip < 8 ? chip : chip - 8;
  return (Route){
      .raw_id = raw_id,
      .y_origin = with_rows ? ROC_COLUMNS * (8 - in_line) - 1 : ROC_COLUMNS * in_line,
      .form = map->module[slot] << MODULE_SHIFT | READS_PIXELS | (layer1 ? IN_LAYER1 : 0) | (with_rows ? 0 : FLIPPED)};
}

/* The Patatrack programs of 2019 and 2020. They check neither link nor ROC, so a word can land in another's slot. */
static Route legacy_route(const CablingMap *map, bool errors, int fed, int link, int roc) {
  const int slot = slot_index(fed, link, roc), first = slot_index(fed, link, 1);
  if (!in_map(slot)) return ignored;
  if (!errors || roc < LINK_OFF) return read_from(map, slot);
  if (roc == LINK_OFF && first > 1 && first <= (int)map->size &&
      (map->link[first] != (uint32_t)link || map->roc[first] != 1))
    return read_from(map, slot);
  const bool owned = (roc == LINK_OFF || roc >= TIMED_OUT) && in_map(first) && map->raw_id[first] != NO_MODULE;
  return (Route){.raw_id = owned ? map->raw_id[first] : NO_RAW_ID, .form = REPORTS_STATUS};
}

static bool is_connected(const CablingMap *map, int fed, int link, int roc) {
  const int slot = slot_index(fed, link, roc);
  return link >= 1 && link <= FED_LINKS && roc >= 1 && roc <= LINK_ROCS && in_map(slot) && slot <= (int)map->size &&
         map->raw_id[slot] != NO_MODULE;
}

/* CMSSW's later CPU unpacker. */
static Route corrected_route(const CablingMap *map, int fed, int link, int roc) {
  if (is_connected(map, fed, link, roc)) return read_from(map, slot_index(fed, link, roc));
  const bool owned = is_connected(map, fed, link, 1);
  if (roc == GAP_FILLER || roc == DUMMY_FILLER || (roc == LINK_OFF && !owned)) return ignored;
  return (Route){.raw_id = owned ? map->raw_id[slot_index(fed, link, 1)] : NO_RAW_ID,
                 .form = roc >= LINK_OFF ? REPORTS_STATUS : REPORTS_NO_ROC};
}

void routes_fill(const CablingMap *map, Rules rules, Route *routes) {
  for (int fed = 0; fed < FED_COUNT; fed++)
    for (int link = 0; link < LINK_VALUES; link++)
      for (int roc = 0; roc < ROC_VALUES; roc++)
        routes[route_index(fed, link, roc)] =
            rules.legacy ? legacy_route(map, rules.errors, fed, link, roc) : corrected_route(map, fed, link, roc);
}
