#include "simd/choice.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

/* These programs have no text for a GPU. */
const char simd_no_text[] = "";

#define NAME(unused, set) #set,
#define NAME_IN_TEXT(unused, set) " " #set
static const char *const NAMES[] = {SIMD_SETS(NAME, )};

static bool processor_has(const char *name) {
#if defined(__x86_64__)
  if (strcmp(name, "avx2") == 0) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (strcmp(name, "avx512") == 0) {
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw");
  }
#endif
  (void)name;
  return true;
}

saltus_status simd_choose(SimdSet *set, saltus_error *error) {
  const char *asked = getenv("SALTUS_SIMD");
  for (*set = (int)COUNT_OF(NAMES) - 1; *set >= 0; --*set) {
    if (asked && *asked ? strcmp(asked, NAMES[*set]) == 0 : processor_has(NAMES[*set])) break;
  }
  if (*set < 0)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "SALTUS_SIMD is '%s', and must be one of" SIMD_SETS(NAME_IN_TEXT, ) ".",
                asked);
  if (processor_has(NAMES[*set])) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_DEVICE, "SALTUS_SIMD asks for %s, which this processor lacks.", NAMES[*set]);
}

const char *simd_name(SimdSet set) {
  return NAMES[set];
}
