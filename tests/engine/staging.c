/* Uploads that do not wait, on the mock driver, which copies only once the host waits. */
#include "support/film.h"
#include "system/device.h"

enum { WORDS = 100, BUFFERS = 5, ROUNDS = 3 };

TEST(each_upload_has_its_own_bytes_whether_or_not_they_fit) {
  Device device = {0};
  saltus_buffer *buffers[BUFFERS] = {0};
  int words[WORDS];
  OK(device_open(&device, "cuda", 1, error));
  OK(device_create_staging(&device, 7 * sizeof words / 2, error));
  for (int b = 0; b < BUFFERS; b++) OK(device_store(&device, NULL, sizeof words, &buffers[b], error));
  for (int round = 0; round < ROUNDS; round++) {
    for (int b = 0; b < BUFFERS; b++) {
      for (int w = 0; w < WORDS; w++) words[w] = (round * BUFFERS + b) * WORDS + w;
      OK(device_upload(&device, buffers[b], words, sizeof words, error));
    }
    assert_int_equal(device.staging.used, 3 * sizeof words);
    OK(device_wait(&device, error));
    assert_int_equal(device.staging.used, 0);
    for (int b = 0; b < BUFFERS; b++) {
      OK(saltus_download(device.stream, words, buffers[b], 0, sizeof words, error));
      for (int w = 0; w < WORDS; w++) assert_int_equal(words[w], (round * BUFFERS + b) * WORDS + w);
    }
  }
  device_close(&device);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_upload_has_its_own_bytes_whether_or_not_they_fit)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
