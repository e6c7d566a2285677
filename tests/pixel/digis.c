/* Words to digis and error records. */
#include <stdlib.h>

#include "rig.h"
#include "unpacker.h"

static Unpacker make_unpacker(Rig *rig, Rules rules) {
  Unpacker unpacker;
  CablingMap *map = make_map();
  const saltus_status status = unpacker_create(&unpacker, rig->device, rules, map, &rig->error);
  free(map);
  OK(rig, status);
  return unpacker;
}

static void expect_record(ErrorRecord record, int type, uint32_t word, int fed, uint32_t raw_id) {
  assert_int_equal(record.type, type);
  assert_int_equal(record.word, word);
  assert_int_equal(record.fed, fed);
  assert_int_equal(record.raw_id, raw_id);
}

static Digi digi_at(int module, int x, int y, int adc) {
  return (Digi){x, y, adc, module, (uint32_t)(x | y << 11 | adc << 22), raw_id_of(module)};
}

static const Digi blank = {.module = NO_MODULE};

/* Of every thousand words, about `faulty` are mismatch words, whose low bits count them. */
static void check_event(Rig *rig, Unpacking *unpacking, int count, int faulty) {
  uint64_t seed = (uint64_t)count;
  OK(rig, unpacking_prepare(unpacking, count, &rig->error));
  uint32_t *words = unpacking->event.host;
  uint8_t *feds = (uint8_t *)(words + count);
  Bytes expected = {0};
  uint32_t errors = 0;
  for (int i = 0; i < count; i++) {
    if (i % 2 == 0) feds[i / 2] = (uint8_t)draw(&seed, FED_COUNT);
    Hit hit = {.fed = feds[i / 2], .place = draw(&seed, LIVE_LINKS / 2)};
    hit.x = draw(&seed, MODULE_ROWS);
    hit.y = draw(&seed, MODULE_COLUMNS);
    hit.adc = draw(&seed, 256);
    const bool is_error = draw(&seed, 1000) < faulty;
    words[i] = is_error ? pack_fields(1, EVENT_MISMATCH, errors++) : pack_hit(hit);
    const Digi digi = is_error ? blank : digi_at(module_on(hit.fed, 2 * hit.place + 1), hit.x, hit.y, hit.adc);
    put(&expected, &digi, sizeof digi);
  }
  OK(rig, unpacking_start(unpacking, &rig->error));
  OK(rig, unpacking_finish(unpacking, &rig->error));
  assert_true(count == 0 || memcmp(unpacking->digis, expected.data, expected.size) == 0);
  assert_int_equal(unpacking->error_count, errors);
  const ErrorRecord *record = unpacking->errors;
  for (int i = 0; i < count; i++)
    if (unpacking->digis[i].module == NO_MODULE)
      expect_record(*record++, EVENT_MISMATCH, words[i], feds[i / 2], raw_id_of(module_on(feds[i / 2], 1)));
  free(expected.data);
}

void hits_come_back_as_they_were_packed(void **state) {
  static const int events[][2] = {{2, 1000}, {0, 0}, {256, 1000}, {258, 1000}, {5002, 2}, {310000, 5}, {600, 0}};
  for (int legacy = 0; legacy < 2; legacy++) {
    const Unpacker unpacker = make_unpacker(*state, (Rules){legacy, true});
    Unpacking unpacking = {.unpacker = &unpacker};
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
      check_event(*state, &unpacking, events[i][0], events[i][1]);
  }
}

/* A record's type and the link whose module it names (0 for none), or a hit on a link's module. */
typedef struct Outcome {
  int type, link;
} Outcome;

enum { HIT = -1, ROW_0 = 160 << 8 /* a valid address outside layer 1 */, FIRST_OF_TWO = 1 << 20, ODD_FED = 60 };

static const struct {
  int link, roc;
  uint32_t low_bits;
  Outcome corrected, legacy, legacy_without_errors;
} odd_words[] = {
    {0, 0, 0, {0, 0}, {0, 0}, {0, 0}},
    {3, 1, 162 << 8, {OUTSIDE_ROC, 3}, {OUTSIDE_ROC, 3}, {HIT, 3}},
    {3, 1, 1 << 8, {OUTSIDE_ROC, 3}, {OUTSIDE_ROC, 3}, {HIT, 3}},
    {3, 1, 26 << 16 | ROW_0, {OUTSIDE_ROC, 3}, {OUTSIDE_ROC, 3}, {HIT, 3}},
    {BAD_LINK, 1, ROW_0, {0, 0}, {0, 0}, {0, 0}},
    {EMPTY_LINK, 1, ROW_0, {NO_SUCH_ROC, 0}, {0, 0}, {0, 0}},
    {2, 9, ROW_0, {NO_SUCH_ROC, 2}, {HIT, 3}, {HIT, 3}},
    {3, 0, ROW_0, {NO_SUCH_ROC, 3}, {HIT, 2}, {HIT, 2}},
    {49, 1, ROW_0, {NO_SUCH_ROC, 0}, {HIT, 45 /* the next FED's first module */}, {HIT, 45}},
    {3, LINK_OFF, 0, {LINK_OFF, 3}, {LINK_OFF, 3}, {HIT, 6}},
    {EMPTY_LINK, LINK_OFF, 0, {0, 0}, {LINK_OFF, 0}, {HIT, 45}},
    {0, LINK_OFF, ROW_0, {0, 0}, {HIT, 3}, {HIT, 3}},
    {3, GAP_FILLER, 0, {0, 0}, {GAP_FILLER, 0}, {HIT, 6}},
    {3, DUMMY_FILLER, 0, {0, 0}, {DUMMY_FILLER, 0}, {HIT, 6}},
    {3, NEARLY_FULL, 0, {NEARLY_FULL, 3}, {NEARLY_FULL, 0}, {HIT, 6}},
    {3, TIMED_OUT, FIRST_OF_TWO | 3 << 8 | 0x12, {TIMED_OUT, 3}, {TIMED_OUT, 9 + 4 + 2 + 5}, {HIT, 6}},
    {3, TIMED_OUT, 0, {0, 0}, {TIMED_OUT, 0}, {HIT, 6}},
    {3, CONTROLLER_ERROR, 1 << 8, {OVERFLOWED, 3}, {OVERFLOWED, 3}, {HIT, 6}},
    {3, CONTROLLER_ERROR, 8 << 8, {CONTROLLER_ERROR, 3}, {CONTROLLER_ERROR, 3}, {HIT, 6}},
    {3, CONTROLLER_ERROR, 2 << 8, {0, 0}, {CONTROLLER_ERROR, 3}, {HIT, 6}},
    {63, EVENT_MISMATCH, 0, {EVENT_MISMATCH, 0}, {EVENT_MISMATCH, 44 + 15}, {HIT, 44 + 18}},
};

static void check_odd_word(Rig *rig, Unpacking *unpacking, uint32_t word, int fed, Outcome outcome) {
  OK(rig, unpacking_prepare(unpacking, 2, &rig->error));
  memcpy(unpacking->event.host, (uint32_t[]){0, word, (uint32_t)fed}, event_bytes(2));
  OK(rig, unpacking_start(unpacking, &rig->error));
  OK(rig, unpacking_finish(unpacking, &rig->error));
  const int module = outcome.type == HIT ? module_on(fed, outcome.link) : NO_MODULE;
  if (unpacking->digis[1].module != module || unpacking->error_count != (outcome.type > 0))
    fail_msg("0x%08x gave module %d and %d records", word, unpacking->digis[1].module, unpacking->error_count);
  if (outcome.type != HIT) assert_memory_equal(&unpacking->digis[1], &blank, sizeof blank);
  if (outcome.type > 0)
    expect_record(unpacking->errors[0], outcome.type, word, fed,
                  outcome.link ? raw_id_of(module_on(fed, outcome.link)) : NO_RAW_ID);
}

void odd_words_follow_each_rule_set(void **state) {
  for (int choice = 0; choice < 4; choice++) {
    const Rules rules = {choice / 2, choice % 2};
    const Unpacker unpacker = make_unpacker(*state, rules);
    Unpacking unpacking = {.unpacker = &unpacker};
    for (size_t i = 0; i < sizeof odd_words / sizeof *odd_words; i++) {
      const Outcome outcomes[] = {
          {0, 0}, odd_words[i].corrected, odd_words[i].legacy_without_errors, odd_words[i].legacy};
      check_odd_word(*state, &unpacking, pack_fields(odd_words[i].link, odd_words[i].roc, odd_words[i].low_bits),
                     ODD_FED, outcomes[choice]);
    }
    /* Slots before the map's start and past its end. */
    const Outcome outside = {rules.errors && !rules.legacy ? NO_SUCH_ROC : 0, 0};
    check_odd_word(*state, &unpacking, pack_fields(0, 1, ROW_0), 0, outside);
    check_odd_word(*state, &unpacking, pack_fields(63, 8, ROW_0), FED_COUNT - 1, outside);
  }
}
