/* Runs the pixel kernels' tests on every usable device, or on the one that the argument names. */
#include "rig.h"

static int test_device(const char *label) {
  Rig rig;
  printf("On %s:\n", label);
  if (saltus_device_open(label, 3, &rig.device, &rig.error) != SALTUS_OK) {
    puts(rig.error.message);
    return 1;
  }
  folder_create(&rig.folder);
  const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(hits_come_back_as_they_were_packed, &rig),
                                     cmocka_unit_test_prestate(odd_words_follow_each_rule_set, &rig),
                                     cmocka_unit_test_prestate(clusters_match_a_flood_fill, &rig),
                                     cmocka_unit_test_prestate(the_cut_keeps_a_cluster_at_the_threshold, &rig),
                                     cmocka_unit_test_prestate(faulty_fragments_are_reported, &rig)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  folder_destroy(&rig.folder);
  saltus_device_close(rig.device);
  return failures;
}

int main(int argc, char **argv) {
  if (argc > 1) return test_device(argv[1]) != 0;
  saltus_device_list *list = NULL;
  if (saltus_devices_detect(&list, NULL) != SALTUS_OK) return 1;
  int failures = 0;
  for (int i = 0; i < saltus_devices_count(list); i++) {
    const saltus_device_info *info = saltus_devices_at(list, i);
    if (info->status == SALTUS_DEVICE_COMPATIBLE) failures += test_device(info->label);
  }
  saltus_devices_destroy(list);
  return failures != 0;
}
