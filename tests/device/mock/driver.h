/* What the files of the mock's driver share. */
#pragma once

#include "device/backend/backend.h"
#include "device/cuda/driver.h"
#include "device/mock/cards.h"
#include "device/mock/image.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

_Noreturn void rule_broken(const char *rule, const char *where);
#define REQUIRE(holds, rule) ((holds) ? (void)0 : rule_broken(rule, __func__))

/* Begins a call that needs a current context, and declares `card` as that one's. Calls take turns. */
#define ON_CURRENT_CARD() __attribute__((cleanup(call_end), unused)) const int card = call_begin(__func__)
int call_begin(const char *name);
void call_end(const int *card);
bool card_reaches(int card, int other);

void *zeros(size_t bytes);

/* The head of what belongs to a context. */
typedef enum Kind { KIND_MEMORY, KIND_PINNED, KIND_STREAM, KIND_EVENT, KIND_MODULE, KIND_GRAPH } Kind;
typedef struct Object {
  struct Object *next;
  Kind kind;
  int card;
  char *memory; /* it ends with the object */
  size_t bytes;
} Object;

extern Object *objects;
void *object_add(Kind kind, int card, size_t bytes);
/* The handle, which must be a live one of that kind. */
void *object_of(Kind kind, void *handle);
void object_remove(Kind kind, void *handle);
/* The allocation that has these bytes, which `card` must be able to reach. */
const Object *memory_at(int card, const void *address, size_t bytes, const char *user);

typedef struct Function {
  int card, most_dynamic_bytes;
  const Image *image;
} Function;

/* A node in the order of all work. Without `run` it only joins others. */
typedef struct Work {
  struct Work *older;
  void (*run)(const struct Work *work);
  int card;
  void *details; /* they end with it */
  long done_in;  /* the pass that last ran it */
  int after_count;
  struct Work *after[];
} Work;

/* It lasts until work_forget_all. Some of `after` may be NULL. */
Work *work_create(int card, void (*run)(const Work *), void *details, Work *const *after, int after_count);
/* Runs it and all that it follows, unless they have run. */
void work_finish(Work *work);
/* The same for a graph's, which run in each launch. */
void work_repeat(Work *work);
void work_forget_all(void);

/* Checks that the stream is the card's. */
void stream_enqueue(int card, void *stream, void (*run)(const Work *), void *details);
/* For a call that may wait for a whole card. */
void card_finish(int card);

/* Returns the details for kernel_run. */
void *kernel_prepare(int card, const CudaKernelNode *node);
void kernel_run(const Work *work);
