/* OpenCL's emulated doubles, against the CPU's own. */
#include "device/doubles.h"

#include <float.h>
#include <stdlib.h>

#include "device/bench.h"
#include "device/opencl/soft_doubles/translate.h"

extern const saltus_program_source doubles_program;

enum { COUNT = 20000 };

static uint64_t next_word(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return *state ^ *state >> 29;
}

static double of_bits(uint64_t bits) {
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Of either sign, between 2^-span and 2^span. Some have few digits, which makes ties. */
static double random_within(uint64_t *state, int span) {
  const uint64_t digits = next_word(state) >> 11 & ~(uint64_t)0 << (next_word(state) % 2 ? next_word(state) % 52 : 0);
  return ldexp(next_word(state) % 2 ? (double)digits : -(double)digits,
               (int)(next_word(state) % (2 * span)) - span - 52);
}

static void fill(Operands *operands) {
  const double special[] = {0,         -0.0, 1,       -1,      0.5,          2.5,    INFINITY,
                            -INFINITY, NAN,  DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1p52, 1e-40};
  const int n = COUNT_OF(special);
  uint64_t state = 1;
  for (int i = 0; i < COUNT; i++) {
    Operands *own = &operands[i];
    own->a = i % 4 == 0 ? of_bits(next_word(&state)) : random_within(&state, i % 4 == 1 ? 1074 : 60);
    own->b =
        i % 8 == 0 ? -own->a * (1 + random_within(&state, 30) * 0x1p-30) : random_within(&state, i % 2 ? 1074 : 60);
    own->x = random_within(&state, 8);
    own->y = random_within(&state, 4);
    own->word = (int64_t)next_word(&state) >> i % 64;
    own->small = (int)(next_word(&state) % 2401) - 1200;
    if (i >= n * n) continue;
    own->x = own->a = special[i / n];
    own->b = special[i % n];
    if (fabs(own->x) > 1e3 && isfinite(own->x)) own->x = 1e3;
  }
}

static const double *results_on(const char *device, Bench *bench, const Operands *operands) {
  saltus_error *error = bench->error;
  OK(saltus_device_open(device, 1, &bench->device, error));
  OK(saltus_stream_create(bench->device, SALTUS_PRIORITY_NORMAL, &bench->stream, error));
  OK(saltus_program_build(bench->device, &doubles_program, NULL, 0, NULL, 0, &bench->program, error));
  const saltus_kernel *kernel = bench_kernel(bench, "double_results");
  saltus_buffer *results = bench_buffer(bench, NULL, sizeof(double) * COUNT * RESULT_COUNT);
  OK(SALTUS_LAUNCH(bench->stream, kernel, saltus_config_items(kernel, COUNT, 64), error, (int)COUNT, 1.0,
                   bench_buffer(bench, operands, COUNT * sizeof *operands), results));
  return bench_read(bench, results);
}

/* `places` are units in the last place. */
static bool agrees(double got, double expected, double places) {
  if (isnan(expected) || isnan(got)) return isnan(expected) && isnan(got);
  if (places == 0 || isinf(expected)) return got == expected && !signbit(got) == !signbit(expected);
  return got == expected || fabs(got - expected) <= places * DBL_EPSILON * fmax(fabs(expected), DBL_MIN);
}

static void arithmetic_has_the_same_bits_and_functions_are_close(void **state) {
  (void)state;
#define NAME(result) #result,
  static const char *const names[] = {EXACT_RESULTS(NAME) CLOSE_RESULTS(NAME)};
  saltus_error error;
  Bench host = {.error = &error}, emulated = {.error = &error};
  if (saltus_device_open("opencl", 1, &emulated.device, NULL) != SALTUS_OK) skip();
  saltus_device_close(emulated.device);
  setenv("SALTUS_DOUBLES", "0", 1);
  Operands *operands = bench_memory(&host, COUNT * sizeof *operands);
  fill(operands);
  const double *expected = results_on("cpu", &host, operands), *got = results_on("opencl", &emulated, operands);
  assert_non_null(strstr(saltus_device_get_info(emulated.device)->version, "emulated doubles"));
  const bool flushes = saltus_device_get_info(emulated.device)->is_gpu;
  for (int i = 0; i < COUNT * RESULT_COUNT; i++) {
    const Operands own = operands[i / RESULT_COUNT];
    const int n = i % RESULT_COUNT;
    if (flushes && strstr(names[n], "float") && fabs(expected[i]) < FLT_MIN) continue;
    const double of_power = strstr(names[n], "pow") ? fabs(log(fabs(expected[i]))) : 0;
    if (!agrees(got[i], expected[i], n < EXACT_COUNT ? 0 : 8 + of_power))
      fail_msg("%s is %a, not %a, for %a and %a", names[n], got[i], expected[i], n < EXACT_COUNT ? own.a : own.x,
               n < EXACT_COUNT ? own.b : own.y);
  }
  for (Bench *bench = &host; bench; bench = bench == &host ? &emulated : NULL) {
    saltus_device_close(bench->device);
    arena_release(&bench->arena);
  }
}

static void what_cannot_be_emulated_is_named(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"#line 7 \"mine.c\"\n\ndouble f(double x) { return lgamma(x); }", "line 8 of \"mine.c\""},
      {"double f(double x) { return lgamma(x); }", "not emulated, at 'lgamma'"},
      {"void f(void) { double m[2][2] = {1, 2, 3, 4}; }", "braces of its own"},
      {"double f(double x) { return x % 2; }", "no such operator"},
      {"#define F(x) x\nF(1", "do not end"},
      {"#if (1\n#endif", "ends too soon"},
      {"void f(void) { if (1) {", "ends too soon"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    saltus_error error;
    char *text = NULL;
    expect_status(soft_doubles_translate(cases[i][0], &text, &error), SALTUS_ERROR_DEVICE, cases[i][1], &error,
                  __FILE__, __LINE__);
    assert_null(text);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(arithmetic_has_the_same_bits_and_functions_are_close),
                                     cmocka_unit_test(what_cannot_be_emulated_is_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
