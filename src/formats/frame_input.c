#include "formats/frame_input.h"

#include <float.h>

saltus_status frame_input_fetch(FrameInput *input, uint64_t size, Reader *reader, saltus_error *error) {
  Buffer *fetched = &input->source.fetched;
  fetched->size = 0;
  TRY(source_fetch(&input->source, size, error));
  *reader = reader_over(fetched->data, fetched->size, NULL, error);
  if (fetched->size == size) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FORMAT, "The file ends inside this frame: it is truncated or damaged.");
}

saltus_status frame_input_reserve(Buffer *storage, size_t count, float (**vectors)[3], saltus_error *error) {
  *vectors = (void *)buffer_reserve(storage, count * sizeof **vectors);
  return *vectors ? SALTUS_OK : FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory for a frame of %zu atoms.", count);
}

void frame_input_read_box(Reader *reader, Frame *frame) {
  for (int row = 0; row < 3; row++) read_reals(reader, frame->box.m[row], 3, FLT_MAX, "a box element");
  frame->has_box = true;
}
