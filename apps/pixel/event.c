#include "event.h"

#include <stdlib.h>

saltus_status event_check_size(const Input *input, int64_t word_count, saltus_error *error) {
  if (word_count <= MAX_WORDS) return SALTUS_OK;
  return FAILURE(error, SALTUS_ERROR_UNSUPPORTED, "%s, offset %" PRId64 ": an event has more than %d words.",
                 input->name, input->offset, MAX_WORDS);
}

static saltus_status read_all(EventFile *file, Input *input, bool quality, saltus_error *error) {
  uint32_t count = 0;
  SALTUS_TRY(cabling_read(input, quality, &file->map, error));
  SALTUS_TRY(input_read(input, &count, sizeof count, "the word count", error));
  if (count % 2) return DAMAGED(input, sizeof(CablingMap), error, "the word count, %" PRIu32 ", is odd.", count);
  const int64_t start = input->offset, bytes = (int64_t)event_bytes(count);
  SALTUS_TRY(input_expect_rest(input, bytes, "the words and their FEDs", error));
  SALTUS_TRY(event_check_size(input, count, error));
  SALTUS_TRY(input_take(input, &file->event, bytes, "the words and their FEDs", error));
  const uint8_t *event = file->event;
  for (int64_t at = bytes - count / 2; at < bytes; at++)
    if (event[at] >= FED_COUNT)
      return DAMAGED(input, start + at, error, "the FED index is %d, but the last is %d.", event[at], FED_COUNT - 1);
  file->word_count = (int)count;
  return SALTUS_OK;
}

saltus_status event_file_read(EventFile *file, const char *path, bool quality, saltus_error *error) {
  Input input;
  saltus_status status = input_open(&input, NULL, path, error);
  if (status == SALTUS_OK) status = read_all(file, &input, quality, error);
  input_close(&input);
  return status;
}

void event_file_release(EventFile *file) {
  free(file->map);
  free(file->event);
}
