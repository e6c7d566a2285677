/* The cards, their primary contexts, and what those own. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/mock/driver.h"

enum { ERROR_INVALID_VALUE = 1, ERROR_PEER_ACCESS_UNSUPPORTED = 217 };

typedef struct Context {
  int users;
  bool reaches[MOCK_CARDS];
} Context;

MockCounts mock_counts;
Object *objects;
static Context contexts[MOCK_CARDS];
static _Thread_local Context *current;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void rule_broken(const char *rule, const char *where) {
  fprintf(stderr, "The mock driver, in %s: %s\n", where, rule);
  abort();
}

int call_begin(const char *name) {
  pthread_mutex_lock(&lock);
  if (!current || !current->users) rule_broken("A live context must be current.", name);
  return (int)(current - contexts);
}

void call_end(const int *card) {
  pthread_mutex_unlock(&lock);
}

bool card_reaches(int card, int other) {
  return card == other || contexts[card].reaches[other];
}

void *zeros(size_t bytes) {
  void *memory = calloc(1, bytes);
  REQUIRE(memory, "Out of memory.");
  return memory;
}

void *object_add(Kind kind, int card, size_t bytes) {
  Object *object = zeros(bytes);
  *object = (Object){.next = objects, .kind = kind, .card = card};
  mock_counts.live_objects++;
  return objects = object;
}

static Object **link_to(Kind kind, const void *handle) {
  Object **link = &objects;
  while (*link && *link != handle) link = &(*link)->next;
  REQUIRE(*link && (*link)->kind == kind, "A handle must be a live one of the right kind.");
  return link;
}

void *object_of(Kind kind, void *handle) {
  return *link_to(kind, handle);
}

void object_remove(Kind kind, void *handle) {
  Object **link = link_to(kind, handle), *object = *link;
  *link = object->next;
  mock_counts.live_objects--;
  free(object->memory);
  free(object);
}

EXPORTED int cuInit(unsigned flags) {
  return CUDA_SUCCESS;
}

EXPORTED int cuDriverGetVersion(int *version) {
  *version = 13000;
  return CUDA_SUCCESS;
}

EXPORTED int cuGetErrorString(int code, const char **text) {
  *text = "the mock cannot do that";
  return CUDA_SUCCESS;
}

EXPORTED int cuDeviceGetCount(int *count) {
  *count = MOCK_CARDS;
  return CUDA_SUCCESS;
}

EXPORTED int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

EXPORTED int cuDeviceGetName(char *name, int length, int device) {
  snprintf(name, (size_t)length, "%s", mock_cards[device].name);
  return CUDA_SUCCESS;
}

EXPORTED int cuDeviceGetAttribute(int *value, int attribute, int device) {
  const MockCard *card = &mock_cards[device];
  const int values[] = {[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
                        [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1500000,
                        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = card->multiprocessors,
                        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = card->architecture / 10,
                        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = card->architecture % 10,
                        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = card->shared_kilobytes * 1024};
  if ((size_t)attribute >= sizeof values / sizeof *values) return ERROR_INVALID_VALUE;
  *value = values[attribute];
  return CUDA_SUCCESS;
}

EXPORTED int cuDeviceTotalMem_v2(size_t *bytes, int device) {
  *bytes = (size_t)16 << 30;
  return CUDA_SUCCESS;
}

EXPORTED int cuDevicePrimaryCtxRetain(void **context, int device) {
  pthread_mutex_lock(&lock);
  *context = &contexts[device];
  mock_counts.open_cards += contexts[device].users++ == 0;
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

static void reset(int card) {
  for (const Object *object = objects; object; object = object->next)
    REQUIRE(object->card != card, "A context's objects end with it, so none may be left.");
  for (int other = 0; other < MOCK_CARDS; other++)
    contexts[card].reaches[other] = contexts[other].reaches[card] = false;
  if (--mock_counts.open_cards == 0) work_forget_all();
}

EXPORTED int cuDevicePrimaryCtxRelease_v2(int device) {
  pthread_mutex_lock(&lock);
  REQUIRE(contexts[device].users > 0, "A context must have been retained.");
  if (--contexts[device].users == 0) reset(device);
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

EXPORTED int cuCtxGetCurrent(void **context) {
  *context = current;
  return CUDA_SUCCESS;
}

EXPORTED int cuCtxSetCurrent(void *context) {
  current = context;
  return CUDA_SUCCESS;
}

EXPORTED int cuCtxEnablePeerAccess(const Context *peer, unsigned flags) {
  ON_CURRENT_CARD();
  const int other = (int)(peer - contexts);
  REQUIRE(other != card && peer->users > 0 && flags == 0, "A peer is another live context.");
  if (mock_cards[other].link == LINK_ABSENT) return ERROR_PEER_ACCESS_UNSUPPORTED;
  if (current->reaches[other]) return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  current->reaches[other] = true;
  return CUDA_SUCCESS;
}

EXPORTED int cuCtxGetStreamPriorityRange(int *least, int *greatest) {
  ON_CURRENT_CARD();
  *least = 0;
  *greatest = -5;
  return CUDA_SUCCESS;
}

#define UNSUPPORTED(name)       \
  EXPORTED int name(void) {     \
    return ERROR_INVALID_VALUE; \
  }
UNSUPPORTED(cuIpcGetMemHandle)
UNSUPPORTED(cuIpcOpenMemHandle_v2)
UNSUPPORTED(cuIpcCloseMemHandle)
UNSUPPORTED(cuProfilerStart)
UNSUPPORTED(cuProfilerStop)
