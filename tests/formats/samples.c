#include "formats/samples.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "formats/source.h"
#include "formats/tpr.h"

void expect_words(const char *text, const char *words, const char *file, int line) {
  if (strstr(text, words)) return;
  print_error("\"%s\" is not in: %s\n", words, text);
  _fail(file, line);
}

void expect_status(saltus_status status, saltus_status wanted, const char *words, const saltus_error *error,
                   const char *file, int line) {
  if (status != wanted) {
    print_error("Status %d, not %d: %s\n", status, wanted, status == SALTUS_OK ? "" : error->message);
    _fail(file, line);
  }
  if (status != SALTUS_OK) expect_words(error->message, words, file, line);
}

void expect_near(double got, double wanted, double tolerance, const char *what, const char *file, int line) {
  if (fabs(got - wanted) <= tolerance) return;
  print_error("%s is %.10g, not %.10g +- %.3g\n", what, got, wanted, tolerance);
  _fail(file, line);
}

void *test_memory(Arena *arena, size_t count, size_t size) {
  void *memory = arena_take(arena, count, size, NULL);
  assert_non_null(memory);
  return memory;
}

Bytes bytes_of_file(Arena *arena, const char *path) {
  saltus_error *error = &(saltus_error){0};
  Buffer contents = {0};
  OK(source_load(path, NULL, &contents, error));
  const Bytes bytes = {memcpy(test_memory(arena, contents.size + 1, 1), contents.data, contents.size), contents.size};
  buffer_release(&contents);
  return bytes;
}

Bytes sample_bytes(Arena *arena, const char *name) {
  char path[4096];
  (void)snprintf(path, sizeof path, "%s/%s", TESTS_DIR, name);
  return bytes_of_file(arena, path);
}

RunInput *sample_input(Arena *arena, const char *name) {
  saltus_error *error = &(saltus_error){0};
  const Bytes bytes = sample_bytes(arena, name);
  RunInput *input = test_memory(arena, 1, sizeof *input);
  OK(tpr_decode(bytes.data, bytes.size, name, arena, input, error));
  return input;
}

double draw_between(uint64_t *seed, double low, double high) {
  Random stream = random_start((int64_t)(*seed)++, RANDOM_THERMOSTAT, 0, 0);
  return low + (high - low) * random_uniform(&stream);
}

size_t draw_below(uint64_t *seed, size_t count) {
  return (size_t)draw_between(seed, 0, (double)count);
}

static void damage_once(uint64_t *seed, Buffer *file) {
  /* Extreme counts, and floats that are huge, tiny or no number. */
  static const uint32_t words[] = {0,          1,          0xFFFFFFFF, 0x7FFFFFFF, 0x80000000, 0x00010000,
                                   0x00000400, 0x7FC00000, 0x7F800000, 0x7F7FFFFF, 0x47000000, 0x38000000};
  const size_t at = draw_below(seed, file->size);
  const size_t left = file->size - at;
  const uint32_t word = words[draw_below(seed, COUNT_OF(words))];
  const size_t kind = draw_below(seed, 20);
  if (kind < 7) {
    file->data[at] ^= (uint8_t)(1U << draw_below(seed, 8));
  } else if (kind < 13) {
    file->data[at] = (uint8_t)draw_below(seed, 256);
  } else if (kind < 18) {
    for (size_t i = 0; i < 4 && i < left; i++) file->data[at + i] = (uint8_t)(word >> (24 - 8 * i));
  } else {
    const size_t cut = kind == 18 ? left : draw_below(seed, left < 16 ? left : 16);
    memmove(file->data + at, file->data + at + cut, left - cut);
    file->size -= cut;
  }
}

void draw_damage(uint64_t *seed, Bytes sound, Buffer *damaged) {
  damaged->size = 0;
  buffer_append(damaged, sound.data, sound.size);
  assert_false(damaged->failed);
  for (size_t count = 1 + draw_below(seed, 3); count > 0 && damaged->size > 0; count--) damage_once(seed, damaged);
}
