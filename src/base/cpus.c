#include "base/cpus.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"

/* Word `word` of the file's first line, or -1 if that does not start with a number. */
static long long read_number(Path name, int word) {
  FILE *file = fopen(name.text, "r");
  if (!file) return -1;
  char line[128];
  const char *at = fgets(line, sizeof line, file);
  (void)fclose(file);
  for (; at && word > 0; word--) at = strchr(at + 1, ' ');
  char *end = NULL;
  const long long number = at ? strtoll(at, &end, 10) : -1;
  return end == at ? -1 : number;
}

/* Version 2 has "QUOTA PERIOD" in one file, and version 1 a file for each. No limit is "max" or -1. */
static int quota_of_group(const char *root, int version, const char *group) {
  const Path folder = path_format("%s/sys/fs/cgroup%s%s", root, version == 1 ? "/cpu" : "", group);
  const long long quota = read_number(path_format("%s/cpu.%s", folder.text, version == 1 ? "cfs_quota_us" : "max"), 0);
  const long long period =
      read_number(path_format("%s/cpu.%s", folder.text, version == 1 ? "cfs_period_us" : "max"), version - 1);
  return quota > 0 && period > 0 && quota / period < INT_MAX ? (int)((quota - 1) / period + 1) : INT_MAX;
}

int cpus_quota(const char *root) {
  int least = INT_MAX;
  FILE *file = fopen(path_format("%s/proc/self/cgroup", root).text, "r");
  if (!file) return least;
  char line[PATH_MAX];
  while (fgets(line, sizeof line, file)) { /* "NUMBER:CONTROLLERS:GROUP"; version 2 names no controllers */
    line[strcspn(line, "\n")] = '\0';
    char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group) continue;
    *group++ = '\0';
    if (*controllers && !strstr(path_format(",%s,", controllers).text, ",cpu,")) continue;
    /* Every ancestor limits it too, and a container may see its own group as the root. */
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
      *end = '\0';
      const int quota = quota_of_group(root, *controllers ? 1 : 2, group);
      if (quota < least) least = quota;
    }
  }
  (void)fclose(file);
  return least;
}

static int compare(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

int cpus_order_by_core(const char *root, int *cpus, int count) {
  /* A sort key is the core's first CPU, and then the CPU. */
  enum { BITS = 15 };
  for (int i = 0; i < count; i++) {
    const long long first =
        read_number(path_format("%s/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", root, cpus[i]), 0);
    cpus[i] |= (first >= 0 && first < cpus[i] ? (int)first : cpus[i]) << BITS;
  }
  qsort(cpus, (size_t)count, sizeof *cpus, compare);
  int most = 1;
  for (int i = 1, together = 1; i < count; i++) {
    together = cpus[i] >> BITS == cpus[i - 1] >> BITS ? together + 1 : 1;
    if (together > most) most = together;
  }
  for (int i = 0; i < count; i++) cpus[i] &= (1 << BITS) - 1;
  return most;
}
