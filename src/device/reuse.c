#include "device/reuse.h"

#include <stdlib.h>

#include "device/fork.h"

typedef struct Block {
  struct Block *next;
  const saltus_device *holder; /* one that has joined, on its card */
  void *handle;
  void (*destroy_handle)(void *context, void *handle);
  size_t bytes;
} Block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static saltus_device *joined;
static Block *blocks;
static uint64_t kept_bytes;
static bool has_given_up;

/* In a fork's child, which cannot use its parent's memory. A thread that it lacks may have held the lock. */
static void start_anew(void) {
  pthread_mutex_init(&lock, NULL);
  joined = NULL;
  blocks = NULL;
  kept_bytes = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
  (void)pthread_atfork(NULL, NULL, start_anew);
}

void reuse_join(saltus_device *device) {
  pthread_mutex_lock(&lock);
  device->next_joined = joined;
  joined = device;
  pthread_mutex_unlock(&lock);
}

static const saltus_device *joined_on_card_of(const saltus_device *device) {
  const saltus_device *other = joined;
  while (other && !devices_share_card(other, device)) other = other->next_joined;
  return other;
}

bool reuse_is_under_way(const saltus_device *device) {
  pthread_mutex_lock(&lock);
  const bool found = joined_on_card_of(device) != NULL;
  pthread_mutex_unlock(&lock);
  return found;
}

static void *remove_block(Block **link) {
  Block *block = *link;
  void *handle = block->handle;
  kept_bytes -= block->bytes;
  *link = block->next;
  free(block);
  return handle;
}

static bool fits(const Block *block, const Object *object) {
  return block->bytes == object->allocated_bytes && block->destroy_handle == object->destroy_handle &&
         devices_share_card(block->holder, object->device);
}

bool reuse_take(Object *object) {
  pthread_mutex_lock(&lock);
  Block **link = &blocks;
  while (*link && !fits(*link, object)) link = &(*link)->next;
  if (*link) object->handle = remove_block(link);
  pthread_mutex_unlock(&lock);
  return object->handle != NULL;
}

static void free_block(Block **link) {
  const Block *block = *link;
  block->destroy_handle(block->holder->context, block->handle);
  (void)remove_block(link);
}

bool reuse_make_room(Object *object, saltus_status status) {
  if (status != SALTUS_ERROR_MEMORY) return false;
  if (object->handle) object->destroy_handle(object->device->context, object->handle);
  object->handle = NULL;
  pthread_mutex_lock(&lock);
  has_given_up = true;
  while (blocks) free_block(&blocks);
  pthread_mutex_unlock(&lock);
  return true;
}

/* Enough for a group of simulations of 40,000 atoms, and little beside the half of the memory that they may fill. */
static uint64_t most_bytes(const saltus_device *device) {
  const uint64_t enough = 512 << 20, share = device->info.memory_bytes / 16;
  return share < enough ? share : enough;
}

static void keep(Object *object, const saltus_device *holder) {
  if (!object->handle || !object->allocated_bytes || kept_bytes + object->allocated_bytes > most_bytes(holder)) return;
  Block *block = malloc(sizeof *block);
  if (!block) return;
  *block = (Block){blocks, holder, object->handle, object->destroy_handle, object->allocated_bytes};
  blocks = block;
  kept_bytes += block->bytes;
  object->handle = NULL;
}

static void pass_on_blocks(const saltus_device *device, const saltus_device *heir) {
  for (Block **link = &blocks; *link;) {
    Block *block = *link;
    if (block->holder == device && !heir) {
      free_block(link);
    } else {
      if (block->holder == device) block->holder = heir;
      link = &block->next;
    }
  }
}

void reuse_leave(saltus_device *device) {
  if (!device->merges || device->generation != fork_generation()) return;
  pthread_mutex_lock(&lock);
  saltus_device **link = &joined;
  while (*link != device) link = &(*link)->next_joined;
  *link = device->next_joined;
  const saltus_device *heir = joined_on_card_of(device);
  pass_on_blocks(device, heir);
  for (Object *object = device->newest; object && heir && !has_given_up; object = object->older) keep(object, heir);
  pthread_mutex_unlock(&lock);
}
