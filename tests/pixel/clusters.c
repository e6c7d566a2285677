/* Containers to clusters, against a plain serial reference. */
#include <stdlib.h>

#include "clusterer.h"
#include "rig.h"

enum { MAX_EVENTS = 12, MAX_DIGIS = 4000 };

typedef struct Event {
  int count, fault_count, first_fault, error_count;
  ClusteredDigi digis[MAX_DIGIS];
} Event;

typedef struct Results {
  int count;
  Event events[MAX_EVENTS];
} Results;

static saltus_status keep(void *context, const ClusteredEvent *from, saltus_error *error) {
  (void)error;
  Results *results = context;
  assert_int_equal(from->number, results->count);
  Event *event = &results->events[results->count++];
  event->error_count = from->error_count;
  for (int f = 0; f < from->fragment_count; f++) {
    const Fragment *fragment = &from->fragments[f];
    for (int i = 2 * fragment->payload_begin; i < 2 * fragment->payload_end; i++)
      event->digis[event->count++] = from->digis[i];
    if (fragment->fault_count && !event->fault_count) event->first_fault = fragment->fault_types[0];
    event->fault_count += fragment->fault_count;
  }
  return SALTUS_OK;
}

/* Frees `raw`. */
static Results *run(Rig *rig, Bytes raw, saltus_status expected) {
  Results *results = test_calloc(1, sizeof *results);
  Container container = {0};
  folder_write(&rig->folder, FILE_RAW, raw);
  free(raw.data);
  OK(rig, container_open(&container, rig->folder.path, &rig->error));
  const saltus_status status = cluster_events(rig->device, &container, keep, results, &rig->error);
  container_close(&container);
  if (status != expected) fail_msg("status %d: %s", status, status ? rig->error.message : "");
  return results;
}

/* A double holds the product of two floats exactly, and rounding a sum twice changes nothing. */
static double single(double value) {
  const volatile float rounded = (float)value;
  return rounded;
}

static ClusteredDigi calibrated(Hit hit) {
  const int module = module_on(hit.fed, 2 * hit.place + 1), pedestal_code = gain_code(hit.x, hit.y, 1);
  if (pedestal_code == DEAD_CODE || pedestal_code == NOISY_CODE)
    return (ClusteredDigi){hit.x, hit.y, 0, NO_MODULE, NO_CLUSTER};
  const double gain = single(single(gain_code(hit.x, hit.y, 0) * (double)gain_coding.gain_step) + gain_coding.gain_min);
  const double pedestal = single(single(pedestal_code * (double)gain_coding.pedestal_step) + gain_coding.pedestal_min);
  const double height = single(single(hit.adc * gain) - single(pedestal * gain));
  const double charge = single(single(height * (module < 96 ? 50 : 47)) + (module < 96 ? -670 : -60));
  return (ClusteredDigi){hit.x, hit.y, (uint16_t)max_int(100, min_int((int)charge, 65535)), module, NO_CLUSTER};
}

static void flood_fill(Event *event) {
  ClusteredDigi *digis = event->digis;
  int members[MAX_DIGIS], numbers[MODULE_COUNT] = {0};
  bool seen[MAX_DIGIS] = {0};
  for (int first = 0; first < event->count; first++) {
    const int module = digis[first].module;
    if (seen[first] || module == NO_MODULE) continue;
    int size = 0, charge = 0;
    seen[members[size++] = first] = true;
    for (int next = 0; next < size; next++) {
      const ClusteredDigi from = digis[members[next]];
      charge += from.charge;
      for (int i = first; i < event->count; i++)
        if (!seen[i] && digis[i].module == module && abs(digis[i].x - from.x) <= 1 && abs(digis[i].y - from.y) <= 1)
          seen[members[size++] = i] = true;
    }
    const bool kept = charge >= (module < 96 ? 2000 : 4000);
    for (int i = 0; i < size; i++) {
      digis[members[i]].cluster = kept ? numbers[module] : NO_CLUSTER;
      digis[members[i]].module = (uint16_t)(kept ? module : NO_MODULE);
    }
    numbers[module] += kept;
  }
}

/* The first two FEDs share modules 8 to 11. Hits fall in a square of `side` pixels that spans four ROCs. */
static void put_random_event(Bytes *raw, Event *expected, uint64_t seed, int per_fed, int side) {
  static const int feds[][2] = {{84, 16}, {60, 0}, {0, 8}}; /* in unpacking order, each with its first place */
  uint32_t words[3][MAX_DIGIS / 3];
  for (int f = 0; f < 3; f++) {
    for (int i = 0; i < per_fed; i++) {
      Hit hit = {.fed = feds[f][0], .place = feds[f][1] + draw(&seed, 4)};
      hit.x = 80 - side / 2 + draw(&seed, side);
      hit.y = 208 - side / 2 + draw(&seed, side);
      hit.adc = draw(&seed, 256);
      words[f][i] = pack_hit(hit);
      expected->digis[expected->count++] = calibrated(hit);
    }
    if (per_fed % 2) expected->digis[expected->count++] = (ClusteredDigi){0, 0, 0, NO_MODULE, NO_CLUSTER};
  }
  flood_fill(expected);
  put32(raw, 4);
  put_fragment(raw, 0, words[1], per_fed / 2); /* overridden by the later one */
  for (int f = 2; f >= 0; f--) put_fragment(raw, feds[f][0], words[f], per_fed);
}

void clusters_match_a_flood_fill(void **state) {
  static const int shapes[][2] = {{1, 2},      {0, 2},   {300, 3},   {1301, 30}, {1300, 40},
                                  {1300, 160}, {50, 10}, {1200, 24}, {7, 4}};
  enum { EVENTS = sizeof shapes / sizeof *shapes };
  Results *expected = test_calloc(1, sizeof *expected);
  Bytes raw = {0};
  for (int e = 0; e < EVENTS; e++)
    put_random_event(&raw, &expected->events[e], (uint64_t)e, shapes[e][0], shapes[e][1]);
  put32(&raw, 1); /* the events before damage still come out */
  Results *results = run(*state, raw, SALTUS_ERROR_FORMAT);
  assert_int_equal(results->count, EVENTS);
  for (int e = 0; e < EVENTS; e++) assert_memory_equal(&results->events[e], &expected->events[e], sizeof(Event));
  test_free(results);
  test_free(expected);
}

static Hit lone_hit_of_charge(int fed, int charge) {
  for (int i = 0; i < 2 * MODULE_COLUMNS * 256; i++) {
    const Hit hit = {fed, 0, i % 2 * 80, i / 2 % MODULE_COLUMNS, i / 2 / MODULE_COLUMNS};
    if (calibrated(hit).charge == charge) return hit;
  }
  fail_msg("No pixel gives a charge of %d.", charge);
  return (Hit){0};
}

void the_cut_keeps_a_cluster_at_the_threshold(void **state) {
  static const int cases[][3] = {
      {0, 1999, NO_CLUSTER}, {0, 2000, 0}, {5, 3999, NO_CLUSTER}, {5, 4000, 0}, {5, 65535, 0}};
  enum { CASES = sizeof cases / sizeof *cases };
  Bytes raw = {0};
  for (int i = 0; i < CASES; i++) {
    put32(&raw, 1);
    put_fragment(&raw, cases[i][0], &(uint32_t){pack_hit(lone_hit_of_charge(cases[i][0], cases[i][1]))}, 1);
  }
  Results *results = run(*state, raw, SALTUS_OK);
  for (int i = 0; i < CASES; i++) {
    assert_int_equal(results->events[i].digis[0].charge, cases[i][1]);
    assert_int_equal(results->events[i].digis[0].cluster, cases[i][2]);
  }
  test_free(results);
}

void faulty_fragments_are_reported(void **state) {
  enum { CRC = 4, ANOTHER = 8 };
  const uint64_t header = header_value(0), other = header_value(1);
  /* A hit that the skip mask drops, and an error word. */
  const uint64_t payload = pack_fields(SKIPPED_LINK, 1, 200) | (uint64_t)pack_fields(1, EVENT_MISMATCH, 0) << 32;
  const struct {
    int length, words, fault_count, first_fault;
    uint64_t values[5];
  } cases[] = {
      {2, 0, 0, NO_ERROR, {header, trailer_value(2)}},
      {5, 2, 0, NO_ERROR, {header | ANOTHER, header, payload, trailer_value(5), trailer_value(5) | ANOTHER}},
      {3, 2, 0, NO_ERROR, {payload | ANOTHER, payload, trailer_value(3)}},
      {3, 0, 1, CRC_FLAG, {other, payload, trailer_value(3) | CRC}},
      {4, 2, 1, WRONG_FED, {other | ANOTHER, other, payload, trailer_value(4)}},
      {3, 2, 1, WRONG_MARKER, {header, payload, payload | ANOTHER}},
      {3, 2, 2, WRONG_FED, {other, payload, trailer_value(9)}},
      {3, 2, 1, WRONG_LENGTH, {header, payload, trailer_value(2)}},
      {1, 0, 1, NO_PAYLOAD_BOUNDS, {header}},
      {2, 0, 1, NO_PAYLOAD_BOUNDS, {header | ANOTHER, header | ANOTHER}},
      {2, 0, 1, NO_PAYLOAD_BOUNDS, {header, trailer_value(2) | ANOTHER}},
      {0, 0, 0, NO_ERROR, {0}},
  };
  enum { CASES = sizeof cases / sizeof *cases };
  Bytes raw = {0};
  for (int i = 0; i < CASES; i++) {
    put(&raw, (uint32_t[]){1, FIRST_FED_ID, 8 * (uint32_t)cases[i].length}, 3 * sizeof(uint32_t));
    put(&raw, cases[i].values, 8 * (size_t)cases[i].length);
  }
  Results *results = run(*state, raw, SALTUS_OK);
  for (int i = 0; i < CASES; i++) {
    const Event *event = &results->events[i];
    assert_int_equal(event->count, cases[i].words);
    assert_int_equal(event->error_count, cases[i].words / 2);
    assert_int_equal(event->fault_count, cases[i].fault_count);
    assert_int_equal(event->first_fault, cases[i].first_fault);
    if (event->count) assert_int_equal(event->digis[0].charge, 0);
  }
  test_free(results);
}
