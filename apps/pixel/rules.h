/* What one word means, under the legacy and the corrected rules. */
#ifndef SALTUS_PIXEL_RULES_H
#define SALTUS_PIXEL_RULES_H

#include "layout.h"

typedef struct Word {
  uint32_t bits;
  int fed, link, roc;
} Word;

/* A hit, an error or neither. */
typedef struct Meaning {
  Digi digi;
  ErrorType error;
  uint32_t culprit; /* the error's raw id */
} Meaning;

FUNCTION uint32_t bit_field(uint32_t bits, int high, int low) {
  return bits >> low & ((2U << (high - low)) - 1);
}

FUNCTION bool in_map(int slot) {
  return (uint32_t)slot < SLOT_COUNT;
}

FUNCTION Meaning error_of(ErrorType type, uint32_t culprit) {
  const Meaning meaning = {{0, 0, 0, NO_MODULE, 0, 0}, type, culprit};
  return meaning;
}

FUNCTION Meaning nothing(void) {
  return error_of(NO_ERROR, NO_RAW_ID);
}

/* A word taken as a pixel of the ROC in `slot`. Unchecked, an impossible address wraps modulo 2^32. */
FUNCTION Meaning read_pixel(uint32_t bits, Slot slot, bool checked) {
  if (slot.masked) return nothing();
  uint32_t row = bit_field(bits, 14, 8), column = bit_field(bits, 20, 15);
  if (!slot.layer1) {
    /* The address zigzags through a double column. */
    const uint32_t pixel = bit_field(bits, 15, 8);
    row = ROC_ROWS - pixel / 2;
    column = 2 * bit_field(bits, 20, 16) + pixel % 2;
  }
  if (checked && (row >= ROC_ROWS || column >= ROC_COLUMNS)) return error_of(OUTSIDE_ROC, slot.raw_id);
  const uint32_t direction = (uint32_t)slot.direction, adc = bit_field(bits, 7, 0);
  const uint32_t x = slot.x_origin + direction * row, y = slot.y_origin - direction * column;
  const Meaning hit = {
      {(uint16_t)x, (uint16_t)y, (uint16_t)adc, slot.module, x | y << 11 | adc << 22, slot.raw_id}, NO_ERROR, 0};
  return hit;
}

enum { STATE_OVERFLOW = 1, STATE_WRONG_ROC_COUNT = 8 };

FUNCTION uint32_t controller_state(Word word) {
  return bit_field(word.bits, 11, 8);
}

FUNCTION ErrorType status_type(Word word) {
  return word.roc == CONTROLLER_ERROR && controller_state(word) == STATE_OVERFLOW ? OVERFLOWED : (ErrorType)word.roc;
}

/* ---- Legacy: the Patatrack programs of 2019 and 2020, defects included ---- */

FUNCTION uint32_t legacy_owner(GLOBAL const Slot *slots, int fed, int link) {
  const int first = slot_index(fed, link, 1);
  return in_map(first) && slots[first].raw_id != NO_MODULE ? slots[first].raw_id : NO_RAW_ID;
}

FUNCTION uint32_t legacy_culprit(GLOBAL const Slot *slots, Word word) {
  enum { OLD_FED_LINKS = 36 };
  if (word.roc >= GAP_FILLER && word.roc <= NEARLY_FULL) return NO_RAW_ID;
  if (word.roc != TIMED_OUT) return legacy_owner(slots, word.fed, word.link);
  const int group = (int)bit_field(word.bits, 10, 8);
  int link = 9 * (group / 2) + 4 * (group % 2);
  for (int bit = 0; bit < 5; bit++) link += (bit + 1) * (int)bit_field(word.bits, bit, bit);
  return link >= 1 && link <= OLD_FED_LINKS ? legacy_owner(slots, word.fed, link) : NO_RAW_ID;
}

FUNCTION bool legacy_is_status(GLOBAL const Slot *slots, Word word) {
  if (word.roc != LINK_OFF) return word.roc > LINK_OFF;
  const int first = slot_index(word.fed, word.link, 1);
  return !in_map(first) || slots[first].leads == ANY_LINK || slots[first].leads == word.link;
}

FUNCTION Meaning legacy_meaning(GLOBAL const Slot *slots, Word word, bool errors) {
  const int slot = slot_index(word.fed, word.link, word.roc);
  if (!in_map(slot)) return nothing();
  if (errors && legacy_is_status(slots, word)) return error_of(status_type(word), legacy_culprit(slots, word));
  return read_pixel(word.bits, slots[slot], errors);
}

/* ---- Corrected: CMSSW's later CPU unpacker ---- */

FUNCTION bool is_connected(GLOBAL const Slot *slots, int fed, int link, int roc) {
  const int slot = slot_index(fed, link, roc);
  return link >= 1 && link <= FED_LINKS && roc >= 1 && roc <= LINK_ROCS && in_map(slot) && slots[slot].connected;
}

FUNCTION Meaning corrected_meaning(GLOBAL const Slot *slots, Word word) {
  if (is_connected(slots, word.fed, word.link, word.roc))
    return read_pixel(word.bits, slots[slot_index(word.fed, word.link, word.roc)], true);
  const bool owned = is_connected(slots, word.fed, word.link, 1);
  const uint32_t owner = owned ? slots[slot_index(word.fed, word.link, 1)].raw_id : NO_RAW_ID;
  const Meaning report = error_of(status_type(word), owner);
  switch (word.roc) {
    case LINK_OFF:
      return owned ? report : nothing();
    case GAP_FILLER:
    case DUMMY_FILLER:
      return nothing();
    case NEARLY_FULL:
    case EVENT_MISMATCH:
      return report;
    case TIMED_OUT: /* the first of its two words */
      return bit_field(word.bits, 20, 20) ? report : nothing();
    case CONTROLLER_ERROR:
      return report.error == OVERFLOWED || controller_state(word) == STATE_WRONG_ROC_COUNT ? report : nothing();
    default:
      return error_of(NO_SUCH_ROC, owner);
  }
}

FUNCTION Meaning meaning_of(Rules rules, GLOBAL const Slot *slots, uint32_t bits, int fed) {
  const Word word = {bits, fed, (int)bit_field(bits, 31, 26), (int)bit_field(bits, 25, 21)};
  if (bits == 0) return nothing();
  return rules.legacy ? legacy_meaning(slots, word, rules.errors) : corrected_meaning(slots, word);
}

#endif
