#include "formats/xtc.h"

static int bit_length(XtcNumber number) {
  int length = 0;
  for (; number; number >>= 1) length++;
  return length;
}

XtcPacking xtc_position_packing(const uint32_t span[3]) {
  XtcPacking packing = {0};
  for (int d = 0; d < 3; d++) {
    packing.radix[d] = span[d];
    packing.separate_bits[d] = bit_length(span[d]);
  }
  if ((span[0] | span[1] | span[2]) < 1 << 24) packing.bits = bit_length((XtcNumber)span[0] * span[1] * span[2]);
  return packing;
}

XtcPacking xtc_step_packing(int bits) {
  /* Fixed by the format: about the cube root of 2^bits, irregularities included. */
  static const uint32_t radices[XTC_MAX_STEP_BITS - XTC_MIN_STEP_BITS + 1] = {
      8,       10,      12,      16,      20,      25,      32,       40,       50,      64,      80,
      101,     128,     161,     203,     256,     322,     406,      512,      645,     812,     1024,
      1290,    1625,    2048,    2580,    3250,    4096,    5060,     6501,     8192,    10321,   13003,
      16384,   20642,   26007,   32768,   41285,   52015,   65536,    82570,    104031,  131072,  165140,
      208063,  262144,  330280,  416127,  524287,  660561,  832255,   1048576,  1321122, 1664510, 2097152,
      2642245, 3329021, 4194304, 5284491, 6658042, 8388607, 10568983, 13316085, 16777216};
  const uint32_t radix = radices[bits - XTC_MIN_STEP_BITS];
  return (XtcPacking){.radix = {radix, radix, radix}, .bits = bits};
}
