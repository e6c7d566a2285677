/* Allocations, copies and fills. A device address is one of the host's. */
#include <stdlib.h>
#include <string.h>

#include "device/mock/driver.h"

enum { ALIGNMENT = 256, GARBAGE = 0xa5 };

const Object *memory_at(int card, const void *address, size_t bytes, const char *user) {
  for (const Object *object = objects; object; object = object->next) {
    if (object->kind > KIND_PINNED || (uintptr_t)address - (uintptr_t)object->memory >= object->bytes) continue;
    if ((const char *)address + bytes > object->memory + object->bytes) break;
    if (object->kind == KIND_MEMORY && !card_reaches(card, object->card))
      rule_broken("Another card's memory needs peer access.", user);
    return object;
  }
  rule_broken("Memory must be allocated until the work on it is done.", user);
}

static void *allocate(Kind kind, int card, size_t bytes) {
  Object *object = object_add(kind, card, sizeof *object);
  REQUIRE(bytes > 0 && posix_memalign((void **)&object->memory, ALIGNMENT, bytes) == 0, "Cannot allocate that.");
  object->bytes = bytes;
  return memset(object->memory, GARBAGE, bytes);
}

/* It waits for its own card, and for no other. */
static int release(Kind kind, int card, void *address) {
  card_finish(card);
  const Object *object = memory_at(card, address, 0, __func__);
  REQUIRE(object->memory == address && object->card == card, "Memory is freed whole, in its own context.");
  object_remove(kind, (void *)object);
  return CUDA_SUCCESS;
}

EXPORTED int cuMemAlloc_v2(void **address, size_t bytes) {
  ON_CURRENT_CARD();
  *address = allocate(KIND_MEMORY, card, bytes);
  return CUDA_SUCCESS;
}

EXPORTED int cuMemFree_v2(void *address) {
  ON_CURRENT_CARD();
  return release(KIND_MEMORY, card, address);
}

EXPORTED int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
  ON_CURRENT_CARD();
  *memory = allocate(KIND_PINNED, card, bytes);
  return CUDA_SUCCESS;
}

EXPORTED int cuMemFreeHost(void *memory) {
  ON_CURRENT_CARD();
  return release(KIND_PINNED, card, memory);
}

/* Without `from`, a fill. */
typedef struct Bytes {
  void *to;
  const void *from;
  size_t count;
  bool to_host, from_host;
  uint32_t word;
} Bytes;

static void move_bytes(const Work *work) {
  const Bytes *bytes = work->details;
  if (!bytes->to_host) memory_at(work->card, bytes->to, bytes->count, "a copy or fill");
  if (bytes->from && !bytes->from_host) memory_at(work->card, bytes->from, bytes->count, "a copy");
  if (bytes->from) memcpy(bytes->to, bytes->from, bytes->count);
  for (size_t w = 0; !bytes->from && w < bytes->count / 4; w++) ((uint32_t *)bytes->to)[w] = bytes->word;
}

static int enqueue(void *stream, Bytes bytes) {
  ON_CURRENT_CARD();
  stream_enqueue(card, stream, move_bytes, memcpy(zeros(sizeof bytes), &bytes, sizeof bytes));
  return CUDA_SUCCESS;
}

EXPORTED int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, void *stream) {
  return enqueue(stream, (Bytes){to, from, bytes, .from_host = true});
}

EXPORTED int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, void *stream) {
  return enqueue(stream, (Bytes){to, from, bytes, .to_host = true});
}

EXPORTED int cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t bytes, void *stream) {
  return enqueue(stream, (Bytes){to, from, .count = bytes});
}

EXPORTED int cuMemsetD32Async(void *to, unsigned word, size_t count, void *stream) {
  return enqueue(stream, (Bytes){to, .count = 4 * count, .word = word});
}
