/* A .g96 file is a row of blocks: a name, lines, and END. A frame has TIMESTEP, POSITION, VELOCITY and BOX in that
 * order, and needs only its positions. Names that end in RED leave out the 24 columns of an atom's labels. */
#include <math.h>
#include <string.h>

#include "formats/size_limits.h"
#include "formats/text_input.h"

enum { LABEL_WIDTH = 24, FIELD_WIDTH = 15 };

typedef enum Content { CONTENT_OTHER, CONTENT_TIME, CONTENT_POSITIONS, CONTENT_VELOCITIES, CONTENT_BOX } Content;

typedef struct Block {
  const char *name;
  Content content;
  size_t first_column;
} Block;

static bool is_word(const char *line, const char *word) {
  return strncmp(line, word, strlen(word)) == 0 && text_is_blank(line + strlen(word));
}

static Block find_block(const char *line) {
  static const Block blocks[] = {{"TIMESTEP", CONTENT_TIME, 0},          {"POSITION", CONTENT_POSITIONS, LABEL_WIDTH},
                                 {"POSITIONRED", CONTENT_POSITIONS, 0},  {"VELOCITY", CONTENT_VELOCITIES, LABEL_WIDTH},
                                 {"VELOCITYRED", CONTENT_VELOCITIES, 0}, {"BOX", CONTENT_BOX, 0}};
  for (size_t i = 0; i < COUNT_OF(blocks); i++) {
    if (is_word(line, blocks[i].name)) return blocks[i];
  }
  return (Block){0};
}

static saltus_status parse_time(const char *line, Frame *frame, saltus_error *error) {
  double numbers[2];
  const char *rest;
  if (text_parse_numbers(line, 2, numbers, &rest) < 2 || fabs(numbers[0]) > MAX_STEP)
    return FAIL(error, SALTUS_ERROR_FORMAT, "Expected a step and a time, but found \"%.100s\".", line);
  frame->step = (int64_t)numbers[0];
  frame->time = numbers[1];
  frame->has_step = frame->has_time = true;
  return SALTUS_OK;
}

/* Numbers that fill their fields touch, and those of other programs may have any width. */
static saltus_status parse_vector(const char *line, size_t first_column, Buffer *vectors, saltus_error *error) {
  const char *text = line + strnlen(line, first_column);
  double numbers[3];
  float vector[3];
  const char *rest;
  if (text_parse_numbers(text, 3, numbers, &rest) == 3 && (text_is_blank(rest) || rest[strspn(rest, " \t")] == '#')) {
    for (int d = 0; d < 3; d++) vector[d] = (float)numbers[d];
  } else if (strlen(text) != 3 * (size_t)FIELD_WIDTH || !text_parse_fields(text, FIELD_WIDTH, 1, vector)) {
    return FAIL(error, SALTUS_ERROR_FORMAT, "Expected 3 numbers from column %zu on, but found \"%.100s\".",
                first_column + 1, line);
  }
  buffer_append(vectors, vector, sizeof vector);
  return SALTUS_OK;
}

static bool is_comment(const char *line) {
  return line[0] == '#' || text_is_blank(line);
}

static saltus_status read_block(FrameInput *input, Block block, saltus_error *error) {
  const char *line = input->text;
  for (;;) {
    TRY(text_next_line(input, error));
    if (is_word(line, "END")) return text_finish_frame(input, error);
    if (is_comment(line) || block.content == CONTENT_OTHER) continue;
    if (block.content == CONTENT_TIME) {
      TRY(parse_time(line, &input->frame, error));
    } else if (block.content == CONTENT_BOX) {
      TRY(text_parse_box(line, &input->frame, error));
    } else {
      TRY(parse_vector(line, block.first_column, block.content == CONTENT_POSITIONS ? &input->x : &input->v, error));
    }
  }
}

saltus_status g96_read_frame(FrameInput *input, saltus_error *error) {
  bool begun = false;
  while (input->unread || !source_at_end(&input->source)) {
    if (!input->unread) TRY(text_next_line(input, error));
    const Block block = find_block(input->text);
    input->unread = input->x.size > 0 && (block.content == CONTENT_TIME || block.content == CONTENT_POSITIONS);
    if (input->unread) break;
    if (!is_comment(input->text)) TRY(read_block(input, block, error));
    begun |= block.content != CONTENT_OTHER;
  }
  return begun && input->x.size == 0 ? FAIL(error, SALTUS_ERROR_FORMAT, "The frame has no positions.") : SALTUS_OK;
}
