/* What a word means, given its route: a hit, an error record or nothing. */
#ifndef SALTUS_PIXEL_WORD_H
#define SALTUS_PIXEL_WORD_H

#include "layout.h"

typedef struct Pixel {
  uint32_t row, column;
} Pixel;

FUNCTION Pixel pixel_of(uint32_t word, int action) {
  /* Outside barrel layer 1, the address zigzags through a double column. */
  if (LIKELY(action == READ_DOUBLE_COLUMNS)) {
    const Pixel doubled = {ROC_ROWS - bit_field(word, 15, 9), 2 * bit_field(word, 20, 16) + bit_field(word, 8, 8)};
    return doubled;
  }
  const Pixel plain = {bit_field(word, 14, 8), bit_field(word, 20, 15)};
  return plain;
}

FUNCTION bool is_inside_roc(Pixel pixel) {
  return pixel.row < ROC_ROWS && pixel.column < ROC_COLUMNS;
}

/* A Digi, in the form that takes a single store. */
FUNCTION uint4 digi_bits(uint32_t x, uint32_t y, uint32_t adc, uint32_t module, uint32_t packed, uint32_t raw_id) {
  return make_uint4((x & 0xFFFF) | y << 16, adc | module << 16, packed, raw_id);
}

/* Writes the word's digi, and returns whether it is a hit. `routes` are those of its FED. Unchecked, any address is
 * taken, and the coordinates wrap modulo 2^32. */
FUNCTION bool write_digi(GLOBAL const Route *routes, uint32_t word, bool checked, GLOBAL uint4 *digi) {
  GLOBAL const Route *const route = &routes[bit_field(word, 31, 21)];
  if (LIKELY(word != 0) && LIKELY(route->action <= READ_COLUMNS)) {
    const Pixel pixel = pixel_of(word, route->action);
    if (LIKELY(is_inside_roc(pixel)) || !checked) {
      const uint32_t direction = (uint32_t)route->direction, adc = bit_field(word, 7, 0);
      const uint32_t x = route->x_origin + direction * pixel.row, y = route->y_origin - direction * pixel.column;
      *digi = digi_bits(x, y, adc, route->module, x | y << 11 | adc << 22, route->raw_id);
      return true;
    }
  }
  *digi = digi_bits(0, 0, 0, NO_MODULE, 0, 0);
  return false;
}

/* The legacy rules look for a time-out's link where the older FED, of 36 links, put it. */
FUNCTION uint32_t legacy_time_out_owner(GLOBAL const Route *routes, uint32_t word, int fed) {
  const int group = (int)bit_field(word, 10, 8);
  int link = 9 * (group / 2) + 4 * (group % 2);
  for (int bit = 0; bit < 5; bit++) link += (bit + 1) * (int)bit_field(word, bit, bit);
  return link >= 1 && link <= 36 ? routes[route_index(fed, link, TIMED_OUT)].raw_id : NO_RAW_ID;
}

FUNCTION ErrorType status_type(Rules rules, uint32_t word) {
  enum { STATE_OVERFLOW = 1, STATE_WRONG_ROC_COUNT = 8 };
  const ErrorType type = (ErrorType)bit_field(word, 25, 21);
  const uint32_t state = bit_field(word, 11, 8), first_of_two = bit_field(word, 20, 20);
  if (type == CONTROLLER_ERROR && state == STATE_OVERFLOW) return OVERFLOWED;
  const bool dropped =
      (type == CONTROLLER_ERROR && state != STATE_WRONG_ROC_COUNT) || (type == TIMED_OUT && !first_of_two);
  return dropped && !rules.legacy ? NO_ERROR : type;
}

/* Its type is NO_ERROR if the word makes none. */
FUNCTION ErrorRecord error_record(Rules rules, GLOBAL const Route *routes, uint32_t word, int fed) {
  const Route route = routes[route_index(fed, 0, 0) + bit_field(word, 31, 21)];
  ErrorRecord record = {word, route.raw_id, NO_ERROR, (uint8_t)fed};
  if (!rules.errors || word == 0) return record;
  if (route.action <= READ_COLUMNS && !is_inside_roc(pixel_of(word, route.action))) record.type = OUTSIDE_ROC;
  if (route.action == REPORT_NO_ROC) record.type = NO_SUCH_ROC;
  if (route.action == REPORT_STATUS) record.type = (uint8_t)status_type(rules, word);
  if (record.type == TIMED_OUT && rules.legacy) record.raw_id = legacy_time_out_owner(routes, word, fed);
  return record;
}

#endif
