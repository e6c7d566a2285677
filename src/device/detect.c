/* Finding devices and choosing one. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "device/backend/support.h"
#include "device/fork.h"
#include "device/identical.h"
#include "device/objects.h"

enum { BACKEND_COUNT = 4, ANY = -1 };

static const struct {
  const char *name;
  const Backend *backend;
} backends[BACKEND_COUNT] = {[SALTUS_BACKEND_HOST] = {"cpu", &host_backend},
                             [SALTUS_BACKEND_CUDA] = {"cuda", &cuda_backend},
                             [SALTUS_BACKEND_OPENCL] = {"opencl", &opencl_backend},
                             [SALTUS_BACKEND_HIP] = {"hip", &hip_backend}};

static const saltus_backend fastest_first[BACKEND_COUNT] = {SALTUS_BACKEND_CUDA, SALTUS_BACKEND_HIP,
                                                            SALTUS_BACKEND_OPENCL, SALTUS_BACKEND_HOST};

/* A driver belongs to the process, and a survey starts it. */
static struct {
  atomic_int generation; /* of the process in which it found devices, or 0 */
  atomic_bool has_gpu;
} drivers[BACKEND_COUNT];

struct saltus_device_list {
  Survey surveys[BACKEND_COUNT];
  saltus_error absence[BACKEND_COUNT];
};

const char *saltus_backend_name(saltus_backend backend) {
  return (unsigned)backend < BACKEND_COUNT ? backends[backend].name : "unknown";
}

const char *saltus_device_status_name(saltus_device_status status) {
  static const char *const names[] = {"compatible", "too old", "not working", "busy"};
  return (unsigned)status < COUNT_OF(names) ? names[status] : "unknown";
}

static saltus_status check_driver(saltus_backend backend, saltus_error *error) {
  const int generation = drivers[backend].generation;
  return backend == SALTUS_BACKEND_HOST || !generation ? SALTUS_OK : fork_check_driver(generation, error);
}

static Survey *take_survey(saltus_device_list *list, saltus_backend backend) {
  Survey *survey = &list->surveys[backend];
  saltus_error *absence = &list->absence[backend];
  if (check_driver(backend, absence) != SALTUS_OK || backends[backend].backend->survey(survey, absence) != SALTUS_OK)
    survey->count = 0;
  if (survey->count) drivers[backend].generation = fork_generation();
  for (int i = 0; i < survey->count; i++) {
    saltus_device_info *info = &survey->candidates[i].info;
    if (info->is_gpu && info->status == SALTUS_DEVICE_COMPATIBLE) drivers[backend].has_gpu = true;
    info->backend = backend;
    info->index = i;
    snprintf(info->label, sizeof info->label, backend == SALTUS_BACKEND_HOST ? "%s" : "%s:%d", backends[backend].name,
             i);
  }
  return survey;
}

/* NULL, with the reason in `info`, if the device does not work. */
static saltus_device *try_device(saltus_device_info *info, int host_threads) {
  saltus_device *device = NULL;
  if (info->status == SALTUS_DEVICE_COMPATIBLE)
    device_start(backends[info->backend].backend, info, host_threads, &device, NULL);
  return device;
}

saltus_status saltus_devices_detect(saltus_device_list **list, saltus_error *error) {
  *list = device_allocate(sizeof **list, error);
  if (!*list) return SALTUS_ERROR_MEMORY;
  for (int b = 0; b < BACKEND_COUNT; b++) {
    Survey *survey = take_survey(*list, fastest_first[b]);
    for (int i = 0; i < survey->count; i++) saltus_device_close(try_device(&survey->candidates[i].info, 0));
  }
  return SALTUS_OK;
}

int saltus_devices_count(const saltus_device_list *list) {
  int count = 0;
  for (int b = 0; b < BACKEND_COUNT; b++) count += list->surveys[b].count;
  return count;
}

const saltus_device_info *saltus_devices_at(const saltus_device_list *list, int position) {
  for (int b = 0; b < BACKEND_COUNT && position >= 0; b++) {
    const Survey *survey = &list->surveys[fastest_first[b]];
    if (position < survey->count) return &survey->candidates[position].info;
    position -= survey->count;
  }
  return NULL;
}

const char *saltus_devices_absence(const saltus_device_list *list, saltus_backend backend) {
  if ((unsigned)backend >= BACKEND_COUNT) return "There is no such back end.";
  return list->surveys[backend].count ? NULL : list->absence[backend].message;
}

void saltus_devices_destroy(saltus_device_list *list) {
  free(list);
}

static bool parse_index(const char *text, int *index) {
  char *end = NULL;
  const long value = strtol(text, &end, 10);
  *index = (int)value;
  return isdigit((unsigned char)*text) && !*end && value <= INT32_MAX;
}

saltus_status saltus_device_parse(const char *text, saltus_device_choice *choice, saltus_error *error) {
  static const struct {
    const char *word;
    int backend;
    bool gpu_only, numbered;
  } words[] = {{"auto", ANY, false, false},
               {"cpu", SALTUS_BACKEND_HOST, false, false},
               {"cuda", SALTUS_BACKEND_CUDA, false, true},
               {"hip", SALTUS_BACKEND_HIP, false, true},
               {"opencl", SALTUS_BACKEND_OPENCL, false, true},
               {"gpu", ANY, true, true}};
  if (!text) text = "auto";
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    const size_t length = strlen(words[i].word);
    if (strncmp(text, words[i].word, length) != 0) continue;
    int index = ANY;
    if (text[length] && !(words[i].numbered && text[length] == ':' && parse_index(text + length + 1, &index))) break;
    *choice = (saltus_device_choice){words[i].backend, index, words[i].gpu_only};
    return SALTUS_OK;
  }
  return FAIL(error, SALTUS_ERROR_ARGUMENT,
              "'%.100s' names no device. Use auto, cpu, cuda[:N], hip[:N], opencl[:N] or gpu[:N].", text);
}

typedef struct Search {
  saltus_device_list list;
  saltus_device_choice choice;
  int host_threads;
  char passed_over[1900]; /* a sentence for each device or back end that would not do */
} Search;

__attribute__((format(printf, 2, 3))) static void pass_over(Search *search, const char *format, ...) {
  const size_t used = strlen(search->passed_over);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(search->passed_over + used, sizeof search->passed_over - used, format, arguments);
  va_end(arguments);
}

static int faster_first(const void *left, const void *right) {
  const Candidate *a = left, *b = right;
  if (a->info.is_gpu != b->info.is_gpu) return a->info.is_gpu ? -1 : 1;
  if (a->speed != b->speed) return a->speed > b->speed ? -1 : 1;
  return a->info.index - b->info.index;
}

bool device_is_same_model(const saltus_device_info *one, const saltus_device_info *other) {
  return strcmp(one->name, other->name) == 0 && one->compute_units == other->compute_units;
}

saltus_status device_find_identical(saltus_device_choice choice, IdenticalGpus *gpus, saltus_error *error) {
  saltus_device_list *list = device_allocate(sizeof *list, error);
  if (!list) return SALTUS_ERROR_MEMORY;
  gpus->count = 0;
  for (int b = 0; b < BACKEND_COUNT && gpus->count == 0; b++) {
    gpus->backend = fastest_first[b];
    if (choice.backend != ANY && choice.backend != (int)gpus->backend) continue;
    Survey *survey = take_survey(list, gpus->backend);
    qsort(survey->candidates, (size_t)survey->count, sizeof(Candidate), faster_first);
    const saltus_device_info *model = NULL;
    for (int i = 0; i < survey->count; i++) {
      const saltus_device_info *info = &survey->candidates[i].info;
      if (!info->is_gpu || info->status != SALTUS_DEVICE_COMPATIBLE) continue;
      if (choice.index >= 0 && info->index != choice.index) continue;
      if (!model) gpus->memory_bytes = info->memory_bytes;
      if (!model) model = info;
      if (device_is_same_model(info, model)) gpus->indices[gpus->count++] = info->index;
    }
  }
  free(list);
  return SALTUS_OK;
}

static saltus_device *search_backend(Search *search, saltus_backend backend) {
  const saltus_device_choice choice = search->choice;
  const char *name = backends[backend].name;
  Survey *survey = take_survey(&search->list, backend);
  if (survey->count == 0) {
    pass_over(search, " No %s device: %s", name, search->list.absence[backend].message);
  } else if (choice.index >= survey->count) {
    pass_over(search, " There is no %s:%d; the last is %s:%d.", name, choice.index, name, survey->count - 1);
  }
  qsort(survey->candidates, (size_t)survey->count, sizeof(Candidate), faster_first);
  for (int i = 0; i < survey->count; i++) {
    saltus_device_info *info = &survey->candidates[i].info;
    if (choice.index != ANY && choice.index != info->index) continue;
    /* The host back end is the faster way to use a CPU. */
    if (choice.backend == ANY && backend != SALTUS_BACKEND_HOST && !info->is_gpu) {
      pass_over(search, " %s is not a GPU.", info->label);
      continue;
    }
    saltus_device *device = try_device(info, search->host_threads);
    if (device) return device;
    pass_over(search, " %s (%s) is %s: %s", info->label, info->name, saltus_device_status_name(info->status),
              info->problem);
  }
  return NULL;
}

static saltus_device *search_all(Search *search) {
  for (int b = 0; b < BACKEND_COUNT; b++) {
    const saltus_backend backend = fastest_first[b];
    if (search->choice.backend != ANY && search->choice.backend != (int)backend) continue;
    if (search->choice.gpu_only && backend == SALTUS_BACKEND_HOST) continue;
    saltus_device *device = search_backend(search, backend);
    /* A number counts in the first back end that has devices: in the next it could mean another card. */
    if (device || (search->choice.index != ANY && search->list.surveys[backend].count)) return device;
    /* A worker must not give other bits than its parent, on a slower device, unasked. */
    if (drivers[backend].has_gpu && check_driver(backend, NULL) != SALTUS_OK) return NULL;
  }
  return NULL;
}

saltus_status saltus_device_open(const char *choice, int host_threads, saltus_device **device, saltus_error *error) {
  enum { MAX_HOST_THREADS = 4096 };
  *device = NULL;
  saltus_device_choice parsed;
  TRY(saltus_device_parse(choice, &parsed, error));
  if (host_threads < 0 || host_threads > MAX_HOST_THREADS)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "The thread count is %d, but must be from 0 to %d.", host_threads,
                MAX_HOST_THREADS);
  Search *search = device_allocate(sizeof *search, error);
  if (!search) return SALTUS_ERROR_MEMORY;
  search->choice = parsed;
  search->host_threads = host_threads;
  saltus_device *found = *device = search_all(search);
  if (found) {
    const bool named = parsed.index != ANY || parsed.backend == SALTUS_BACKEND_HOST;
    const char *kind = parsed.gpu_only ? "GPU" : "device";
    if (named) {
      snprintf(found->reason, sizeof found->reason, "It was asked for.");
    } else if (parsed.backend == ANY) {
      snprintf(found->reason, sizeof found->reason, "It is the fastest %s that works.%s", kind, search->passed_over);
    } else {
      snprintf(found->reason, sizeof found->reason, "%s was asked for, and it is the fastest such device that works.%s",
               backends[parsed.backend].name, search->passed_over);
    }
  } else {
    error_set(error, SALTUS_ERROR_DEVICE, "The device '%s' cannot be used.%s", choice ? choice : "auto",
              search->passed_over);
  }
  free(search);
  return found ? SALTUS_OK : SALTUS_ERROR_DEVICE;
}
