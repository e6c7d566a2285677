/* Checks each fragment's headers and trailers, and blanks all but its payload, so that no word has to move. */
#include "layout.h"

enum { HEADER_MARKER = 0x5, TRAILER_MARKER = 0xA, CRC_BIT = 1 << 2, ANOTHER_BIT = 1 << 3 };

FUNCTION uint64_t value_at(GLOBAL const uint2 *values, int position) {
  return (uint64_t)values[position].y << 32 | values[position].x;
}

FUNCTION void note_fault(Fragment *fragment, ErrorType type, uint64_t value) {
  for (int i = 0; i < fragment->fault_count; i++)
    if (fragment->fault_types[i] == (int)type) return;
  fragment->fault_types[fragment->fault_count] = type;
  fragment->fault_values[fragment->fault_count++] = value;
}

/* Each of these two narrows the payload, and returns false if that runs out first. */
FUNCTION bool pass_headers(GLOBAL const uint2 *values, Fragment *fragment) {
  while (fragment->payload_begin < fragment->payload_end) {
    const uint64_t header = value_at(values, fragment->payload_begin++);
    if (header >> 60 != HEADER_MARKER) return true;
    if ((int)(header >> 8 & 0xFFF) != FIRST_FED_ID + fragment->fed) note_fault(fragment, WRONG_FED, header);
    if (!(header & ANOTHER_BIT)) return true;
  }
  return false;
}

FUNCTION bool pass_trailers(GLOBAL const uint2 *values, Fragment *fragment) {
  while (fragment->payload_begin < fragment->payload_end) {
    const uint64_t trailer = value_at(values, --fragment->payload_end);
    if (trailer >> 60 != TRAILER_MARKER) {
      note_fault(fragment, WRONG_MARKER, trailer);
      return true;
    }
    if ((int)(trailer >> 32 & 0xFFFFFF) != fragment->end - fragment->begin) note_fault(fragment, WRONG_LENGTH, trailer);
    if (!(trailer & ANOTHER_BIT)) return true;
  }
  return false;
}

/* No fragment is empty. */
KERNEL(check_fragments, OUT(Fragment, fragments), VALUE(int, fragment_count), OUT(uint2, values)) {
  if (GLOBAL_THREAD >= fragment_count) return;
  Fragment fragment = fragments[GLOBAL_THREAD];
  fragment.payload_begin = fragment.begin;
  fragment.payload_end = fragment.end;
  fragment.fault_count = 0;
  const uint64_t last = value_at(values, fragment.end - 1);
  if (last & CRC_BIT) {
    note_fault(&fragment, CRC_FLAG, last);
    fragment.payload_end = fragment.begin;
  } else if (!pass_headers(values, &fragment) || !pass_trailers(values, &fragment)) {
    note_fault(&fragment, NO_PAYLOAD_BOUNDS, last);
  }
  for (int i = fragment.begin; i < fragment.payload_begin; i++) values[i] = make_uint2(0, 0);
  for (int i = fragment.payload_end; i < fragment.end; i++) values[i] = make_uint2(0, 0);
  fragments[GLOBAL_THREAD] = fragment;
}

PROGRAM(pixel_fragments, check_fragments)
