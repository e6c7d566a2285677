/* The command line, the files that come out, and damaged files going in. */
#include "commands.h"

#include <stdlib.h>

#include "damage.h"
#include "rig.h"

static const Rules corrected = {.errors = true};

static void expect_start(const Rig *rig, const char *name, const char *start) {
  char path[PATH_MAX], text[256] = "";
  FILE *file = fopen(folder_path(&rig->folder, name, path), "r");
  assert_non_null(file);
  assert_int_equal(fread(text, 1, strlen(start), file), strlen(start));
  fclose(file);
  assert_string_equal(text, start);
}

static void sound_files_give_their_text(void **state) {
  Rig *rig = *state;
  OK(rig, run_with(&rig->folder, FILE_EVENT, rig->folder.files[FILE_EVENT], corrected, &rig->error));
  expect_start(rig, "digis.csv", "x,y,adc,module,packed,raw_id\n78,50,200,0,838963278,303038468\n79,50,");
  expect_start(rig, "errors.csv", "type,word,fed,raw_id\n");
  uint32_t raw[] = {1, FIRST_FED_ID + 1, 24, 0, 0, pack_fields(63, 1, 0), 0, 7 << 4, 1};
  OK(rig, run_with(&rig->folder, FILE_RAW, (Bytes){(unsigned char *)raw, sizeof raw, 0}, corrected, &rig->error));
  expect_start(rig, "out/deeper/event0.clusters.csv", "x,y,charge,module,cluster\n0,0,0,9999,-1\n0,0,0,9999,-1\n");
  expect_start(rig, "out/deeper/event0.errors.csv",
               "type,word,fed,raw_id\n33,4294967408,1,4294967295\n36,4229955584,1,4294967295\n");
}

static void expect_refusal(Rig *rig, FileKind kind, Bytes contents, const char *words) {
  assert_int_equal(run_with(&rig->folder, kind, contents, corrected, &rig->error), SALTUS_ERROR_FORMAT);
  if (!strstr(rig->error.message, words)) fail_msg("'%s' lacks '%s'", rig->error.message, words);
}

static void a_file_of_another_length_is_refused(void **state) {
  Rig *rig = *state;
  for (FileKind kind = 0; kind < FILE_KINDS; kind++) {
    Bytes file = {0};
    const size_t size = rig->folder.files[kind].size, sizes[] = {1, size / 2, size - 9, size - 1, size + 1};
    put(&file, rig->folder.files[kind].data, size);
    put(&file, "", 1);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
      expect_refusal(rig, kind, (Bytes){file.data, sizes[i], 0}, ".bin, offset ");
    free(file.data);
  }
}

static void a_wrong_field_is_refused_at_its_offset(void **state) {
  Rig *rig = *state;
  static const struct {
    FileKind kind;
    size_t offset;
    uint32_t value;
    const char *words;
  } cases[] = {{FILE_EVENT, 1440000, 57601, "event.bin, offset 1440000: the cabling map claims"},
               {FILE_EVENT, 1440128, 11, "offset 1440128: the word count, 11, is odd"},
               {FILE_EVENT, 1440128, 0xFFFFFFFE, "offset 1440132: 19327352823 bytes are needed"},
               {FILE_EVENT, 1440182, 150 << 8, "offset 1440183: the FED index is 150"},
               {FILE_FED_IDS, 8, 1199, "fedIds.bin, offset 8: the FED id is 1199"},
               {FILE_RAW, 8, 12, "raw.bin, offset 8: a fragment has 12 bytes"},
               {FILE_GAIN, 24032, 0, "gain.bin, offset 24008"},
               {FILE_GAIN, 24028, 0x7FC00000, "must be finite"},
               {FILE_GAIN, 16, 51, "raw.bin, offset 32: gain.bin has no entry"},
               {FILE_GAIN, 12, 1 << 20, "raw.bin, offset 20: gain.bin has no entry"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    Bytes file = {0};
    put(&file, rig->folder.files[cases[i].kind].data, rig->folder.files[cases[i].kind].size);
    memcpy(file.data + cases[i].offset, &cases[i].value, sizeof cases[i].value);
    expect_refusal(rig, cases[i].kind, file, cases[i].words);
    free(file.data);
  }
}

static void random_damage_is_survived(void **state) {
  Rig *rig = *state;
  uint64_t seed = 1;
  for (int round = 0; round < 150; round++) {
    uint8_t script[22];
    for (size_t i = 0; i < sizeof script; i++) script[i] = (uint8_t)draw(&seed, 256);
    if (!survives_edits(&rig->folder, script, sizeof script, &rig->error))
      fail_msg("round %d: %s", round, rig->error.message);
  }
}

static saltus_status parse(Rig *rig, char *line, Options *options) {
  char *words[16] = {"saltus-pixel"}, *rest = NULL;
  int count = 1;
  for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) words[count++] = word;
  return options_parse(count, words, options, &rig->error);
}

static void command_lines_are_parsed_strictly(void **state) {
  Rig *rig = *state;
  Options options;
  char good[] = "digis --rules legacy in --no-quality --digis a --errors=b -device cuda:1";
  OK(rig, parse(rig, good, &options));
  assert_true(options.command == COMMAND_DIGIS && options.rules.legacy && options.rules.errors && !options.quality);
  assert_string_equal(options.input, "in");
  assert_string_equal(options.errors_path, "b");
  assert_string_equal(options.device, "cuda:1");
  struct {
    char line[48];
    const char *words;
  } bad[] = {{"digi", "no command digi"},
             {"digis in --digis a --errors b", "needs --rules"},
             {"bench in --rules new", "must be legacy or corrected"},
             {"bench", "needs an input"},
             {"bench a -- b", "second input"},
             {"bench in --repeats 0", "not a number"},
             {"bench in --fast", "--fast is not a flag"},
             {"clusters in --out", "--out is not a flag, or lacks its value"},
             {"clusters in --out a --no-quality", "does not take --no-quality"}};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
    assert_int_equal(parse(rig, bad[i].line, &options), SALTUS_ERROR_ARGUMENT);
    if (!strstr(rig->error.message, bad[i].words)) fail_msg("'%s' lacks '%s'", rig->error.message, bad[i].words);
  }
}

static void bench_runs_with_fewer_events_than_streams(void **state) {
  Rig *rig = *state;
  char line[PATH_MAX];
  Options options;
  snprintf(line, sizeof line, "bench %s/event.bin --device cpu --threads 1 --repeats 2", rig->folder.path);
  OK(rig, parse(rig, line, &options));
  OK(rig, command_run(&options, &rig->error));
}

int main(void) {
  Rig rig = {0};
  folder_create(&rig.folder);
  const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(sound_files_give_their_text, &rig),
                                     cmocka_unit_test_prestate(a_file_of_another_length_is_refused, &rig),
                                     cmocka_unit_test_prestate(a_wrong_field_is_refused_at_its_offset, &rig),
                                     cmocka_unit_test_prestate(random_damage_is_survived, &rig),
                                     cmocka_unit_test_prestate(command_lines_are_parsed_strictly, &rig),
                                     cmocka_unit_test_prestate(bench_runs_with_fewer_events_than_streams, &rig)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  folder_destroy(&rig.folder);
  return failures;
}
