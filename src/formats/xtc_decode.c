#include <float.h>
#include <string.h>

#include "formats/frame_input.h"
#include "formats/size_limits.h"
#include "formats/xtc.h"

enum { HEADER_SIZE = 56, PACKING_SIZE = 32 };

typedef struct Unpacker {
  const uint8_t *at, *end;
  uint64_t pending; /* its lowest `count` bits */
  int count;
  bool damaged;
  int64_t corner[3];
  XtcPacking positions;
  int step_bits;
  float unit; /* nm */
} Unpacker;

static uint32_t get_bits(Unpacker *unpacker, int count) {
  for (; unpacker->count < count; unpacker->count += 8) {
    unpacker->damaged |= unpacker->at == unpacker->end;
    unpacker->pending = unpacker->pending << 8 | (unpacker->at < unpacker->end ? *unpacker->at++ : 0);
  }
  unpacker->count -= count;
  return (uint32_t)(unpacker->pending >> unpacker->count & (((uint64_t)1 << count) - 1));
}

/* Adds the next three integers to `point`. */
static void add_digits(Unpacker *unpacker, const XtcPacking *packing, int64_t point[3]) {
  XtcNumber number = 0;
  for (int done = 0; done < packing->bits; done += 8) {
    number |= (XtcNumber)get_bits(unpacker, packing->bits - done < 8 ? packing->bits - done : 8) << done;
  }
  uint32_t digit[3];
  for (int d = 2; d >= 0; d--) {
    const XtcNumber rest = number >> 64 ? number / packing->radix[d] : (uint64_t)number / packing->radix[d];
    digit[d] = (uint32_t)(number - rest * packing->radix[d]);
    number = rest;
  }
  unpacker->damaged |= number != 0;
  for (int d = 0; d < 3; d++) point[d] += packing->bits ? digit[d] : get_bits(unpacker, packing->separate_bits[d]);
}

static void store_point(Unpacker *unpacker, const int64_t point[3], float x[3]) {
  for (int d = 0; d < 3; d++) {
    unpacker->damaged |= (uint64_t)(point[d] - unpacker->corner[d]) >= unpacker->positions.radix[d];
    x[d] = (float)point[d] * unpacker->unit;
  }
}

static bool unpack(Unpacker *unpacker, int atom_count, float (*x)[3]) {
  for (int i = 0, run = 0; i < atom_count; i += run + 1) {
    int64_t point[3];
    memcpy(point, unpacker->corner, sizeof point);
    add_digits(unpacker, &unpacker->positions, point);
    const int code = get_bits(unpacker, 1) ? (int)get_bits(unpacker, 5) : 3 * run + 1;
    run = code / 3;
    if (unpacker->damaged || run >= atom_count - i) return false;
    store_point(unpacker, point, x[run > 0 ? i + 1 : i]);
    if (run > 0) {
      if (unpacker->step_bits < XTC_MIN_STEP_BITS || unpacker->step_bits > XTC_MAX_STEP_BITS) return false;
      const XtcPacking steps = xtc_step_packing(unpacker->step_bits);
      for (int k = 1; k <= run; k++) {
        for (int d = 0; d < 3; d++) point[d] -= steps.radix[d] / 2;
        add_digits(unpacker, &steps, point);
        store_point(unpacker, point, x[k == 1 ? i : i + k]);
      }
    }
    unpacker->step_bits += code % 3 - 1;
  }
  return !unpacker->damaged && unpacker->at == unpacker->end;
}

static saltus_status read_packed(FrameInput *input, bool large, saltus_error *error) {
  Frame *frame = &input->frame;
  Reader reader;
  TRY(frame_input_fetch(input, PACKING_SIZE + (large ? 8 : 4), &reader, error));
  const double precision = read_real_in(&reader, 1e-20, FLT_MAX, "the precision");
  Unpacker unpacker = {0};
  uint32_t span[3];
  for (int d = 0; d < 3; d++) unpacker.corner[d] = read_int(&reader);
  for (int d = 0; d < 3; d++) {
    span[d] = (uint32_t)reader_check(&reader, (double)(read_int(&reader) - unpacker.corner[d] + 1), 1, XTC_MAX_SPAN,
                                     "the span of the positions");
  }
  unpacker.step_bits = read_int_in(&reader, XTC_MIN_STEP_BITS, XTC_MAX_STEP_BITS + 1, "the size of a step");
  const uint64_t size = large ? (uint64_t)read_int64(&reader) : (uint32_t)read_int(&reader);
  /* An atom takes between 2 and 102 bits. */
  reader_check(&reader, (double)size, frame->atom_count / 4.0, 13.0 * frame->atom_count,
               "the size of the packed positions");
  TRY(reader.status);

  TRY(frame_input_fetch(input, size + (-size & 3), &reader, error));
  TRY(frame_input_reserve(&input->x, frame->atom_count, &frame->x, error));
  unpacker.at = reader.at;
  unpacker.end = reader.at + size;
  unpacker.positions = xtc_position_packing(span);
  unpacker.unit = (float)(1 / precision);
  return unpack(&unpacker, frame->atom_count, frame->x) ? SALTUS_OK
                                                        : reader_fail(&reader, "its packed positions do not add up");
}

saltus_status xtc_read_frame(FrameInput *input, saltus_error *error) {
  Frame *frame = &input->frame;
  Reader reader;
  TRY(frame_input_fetch(input, HEADER_SIZE, &reader, error));
  const int magic = read_int(&reader);
  if (magic != XTC_MAGIC && magic != XTC_LARGE_MAGIC)
    return FAIL(error, SALTUS_ERROR_FORMAT, "This is not the start of an .xtc frame.");
  const int atoms = frame->atom_count = read_int_in(&reader, 1, MAX_ATOMS, "the number of atoms");
  frame->step = read_int(&reader);
  frame->time = read_real_in(&reader, -FLT_MAX, FLT_MAX, "the time");
  frame->has_step = frame->has_time = true;
  frame_input_read_box(&reader, frame);
  read_int_in(&reader, atoms, atoms, "the number of positions");
  TRY(reader.status);
  if (atoms > XTC_MAX_PLAIN_ATOMS) return read_packed(input, magic == XTC_LARGE_MAGIC, error);
  TRY(frame_input_fetch(input, atoms * sizeof *frame->x, &reader, error));
  TRY(frame_input_reserve(&input->x, atoms, &frame->x, error));
  read_vectors(&reader, frame->x, atoms, FLT_MAX, "position");
  return reader.status;
}
