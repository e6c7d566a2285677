#include "container.h"

#include <stdlib.h>

#include "event.h"

enum { PROTOTYPE_FED_ID = 40, VALUE_BYTES = 8 };

static bool is_pixel_fed(uint32_t id) {
  return id >= FIRST_FED_ID && id < FIRST_FED_ID + FED_COUNT;
}

static saltus_status read_fed_order(Container *container, Input *input, saltus_error *error) {
  uint32_t count = 0;
  SALTUS_TRY(input_read(input, &count, sizeof count, "the number of FED ids", error));
  const int64_t bytes = count * (int64_t)sizeof(uint32_t);
  SALTUS_TRY(input_expect_rest(input, bytes, "the FED ids", error));
  void *memory = NULL;
  const saltus_status status = input_take(input, &memory, bytes, "the FED ids", error);
  uint32_t *ids = container->fed_order = memory;
  SALTUS_TRY(status);
  for (size_t i = 0; i < count; i++) {
    if (ids[i] == PROTOTYPE_FED_ID) continue;
    if (!is_pixel_fed(ids[i]))
      return DAMAGED(input, (i + 1) * sizeof *ids, error, "the FED id is %" PRIu32 ", but must be from %d to %d.",
                     ids[i], FIRST_FED_ID, FIRST_FED_ID + FED_COUNT - 1);
    ids[container->fed_count++] = ids[i] - FIRST_FED_ID;
  }
  return SALTUS_OK;
}

static saltus_status read_cabling(Container *container, Input *input, saltus_error *error) {
  SALTUS_TRY(cabling_read(input, true, &container->map, error));
  return cabling_read_skip_mask(input, container->map, error);
}

/* A module's range is checked only where a digi needs it: those of absent modules hold anything. */
static saltus_status read_gains(Container *container, Input *input, saltus_error *error) {
  Gains *gains = &container->gains;
  const GainCoding *coding = &gains->coding;
  SALTUS_TRY(input_skip(input, VALUE_BYTES, "the file's head", error));
  SALTUS_TRY(input_read(input, gains->ranges, sizeof gains->ranges, "the modules' ranges", error));
  const int64_t start = input->offset;
  SALTUS_TRY(input_read(input, &gains->coding, sizeof *coding, "the coding of the gains", error));
  if (coding->rows_per_block == 0 ||
      !isfinite(coding->pedestal_min + coding->pedestal_step + coding->gain_min + coding->gain_step))
    return DAMAGED(input, start, error, "%s",
                   "the gains' steps and minima must be finite, and a block must have rows.");
  SALTUS_TRY(input_expect_rest(input, coding->table_bytes, "the table of gains", error));
  return input_take(input, &gains->codes, coding->table_bytes, "the table of gains", error);
}

saltus_status container_open(Container *container, const char *folder, saltus_error *error) {
  static const struct {
    const char *name;
    saltus_status (*read)(Container *container, Input *input, saltus_error *error);
  } files[] = {{"fedIds.bin", read_fed_order}, {"cablingMap.bin", read_cabling}, {"gain.bin", read_gains}};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    Input input;
    saltus_status status = input_open(&input, folder, files[i].name, error);
    if (status == SALTUS_OK) status = files[i].read(container, &input, error);
    input_close(&input);
    SALTUS_TRY(status);
  }
  return input_open(&container->raw, folder, "raw.bin", error);
}

void container_close(Container *container) {
  input_close(&container->raw);
  free(container->map);
  free(container->fed_order);
  free(container->gains.codes);
}

bool container_has_more(const Container *container) {
  return container->raw.offset < container->raw.size;
}

saltus_status container_index(Container *container, EventIndex *index, saltus_error *error) {
  Input *raw = &container->raw;
  *index = (EventIndex){0};
  uint32_t count = 0;
  SALTUS_TRY(input_read(raw, &count, sizeof count, "an event's number of fragments", error));
  for (uint32_t i = 0; i < count; i++) {
    struct {
      uint32_t fed_id, bytes;
    } head;
    SALTUS_TRY(input_read(raw, &head, sizeof head, "a fragment's FED id and length", error));
    if (head.bytes % VALUE_BYTES)
      return DAMAGED(raw, raw->offset - (int64_t)sizeof head.bytes, error,
                     "a fragment has %" PRIu32 " bytes, which is no multiple of 8.", head.bytes);
    if (is_pixel_fed(head.fed_id)) {
      index->of_fed[head.fed_id - FIRST_FED_ID].offset = raw->offset;
      index->of_fed[head.fed_id - FIRST_FED_ID].bytes = head.bytes;
    }
    SALTUS_TRY(input_skip(raw, head.bytes, "a fragment", error));
  }
  for (size_t i = 0; i < container->fed_count; i++) {
    const int64_t words = index->of_fed[container->fed_order[i]].bytes / (int64_t)sizeof(uint32_t);
    SALTUS_TRY(event_check_size(raw, index->word_count + words, error));
    index->word_count += (int)words;
    index->fragment_count += words > 0;
  }
  return SALTUS_OK;
}

saltus_status container_load(const Container *container, const EventIndex *index, Fragment *fragments, void *event,
                             saltus_error *error) {
  Input raw = container->raw;
  uint8_t *feds = (uint8_t *)event + index->word_count * sizeof(uint32_t);
  int begin = 0;
  for (size_t i = 0; i < container->fed_count; i++) {
    const int fed = (int)container->fed_order[i], values = (int)(index->of_fed[fed].bytes / VALUE_BYTES);
    if (values == 0) continue;
    raw.offset = index->of_fed[fed].offset;
    *fragments++ = (Fragment){.file_offset = raw.offset, .fed = fed, .begin = begin, .end = begin + values};
    SALTUS_TRY(input_read(&raw, (uint64_t *)event + begin, index->of_fed[fed].bytes, "a fragment", error));
    memset(feds + begin, fed, (size_t)values);
    begin += values;
  }
  return SALTUS_OK;
}
