/* Loading CUDA programs. All devices of this process that build the same text on one card share its modules. */
#include <pthread.h>
#include <stdlib.h>

#include "device/backend/support.h"
#include "device/cuda/cuda.h"
#include "device/cuda/table.h"

/* A program's handle. */
typedef struct Shared {
  struct Shared *next;
  void *context;
  Hash digest;
  bool merges;
  int users;
  uint64_t first_identity; /* of its kernels */
  pthread_mutex_t loading; /* guards the rest */
  bool is_loaded;
  void *module, *merged_module;
  saltus_kernel kernels[];
} Shared;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Shared *programs;
static uint64_t identities;

static Shared *take_program(const Cuda *cuda, const Build *build, saltus_error *error) {
  const Hash digest = hash_text(hash_text(hash_start(), build->source->name), build->text);
  const bool merges = build->merges && table_is_possible(&cuda->nvrtc);
  const int count = build->source->kernel_count;
  pthread_mutex_lock(&lock);
  Shared *self = programs;
  while (self && !(self->context == cuda->context && self->merges == merges && self->digest.high == digest.high &&
                   self->digest.low == digest.low))
    self = self->next;
  if (!self && (self = device_allocate(sizeof *self + (size_t)count * sizeof(saltus_kernel), error))) {
    *self = (Shared){programs, cuda->context, digest, merges, .first_identity = identities};
    pthread_mutex_init(&self->loading, NULL);
    identities += (uint64_t)count;
    programs = self;
  }
  if (self) self->users++;
  pthread_mutex_unlock(&lock);
  return self;
}

static void unload(const Cuda *cuda, Shared *self) {
  if (self->module) cuda->api.ModuleUnload(self->module);
  if (self->merged_module) cuda->api.ModuleUnload(self->merged_module);
  self->module = self->merged_module = NULL;
}

void cuda_program_destroy(void *context, void *program) {
  CUDA_ENTER(cuda, context);
  Shared *self = program;
  pthread_mutex_lock(&lock);
  const bool is_last = --self->users == 0;
  Shared **link = &programs;
  while (*link != self) link = &(*link)->next;
  if (is_last) *link = self->next;
  pthread_mutex_unlock(&lock);
  if (!is_last) return;
  unload(cuda, self);
  pthread_mutex_destroy(&self->loading);
  free(self);
}

static saltus_status find_function(const Cuda *cuda, void *module, const char *name, void **function, int *max_block,
                                   saltus_error *error) {
  TRY(CUDA_CALL(cuda, error, ModuleGetFunction, function, module, name));
  return CUDA_CALL(cuda, error, FuncGetAttribute, max_block, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, *function);
}

static saltus_status load_images(const Cuda *cuda, const Build *build, Blob plain, Blob merged, Shared *self,
                                 saltus_error *error) {
  const saltus_program_source *source = build->source;
  const bool is_alike = nvrtc_is_always_merged(build->text);
  TRY(CUDA_CALL(cuda, error, ModuleLoadData, &self->module, plain.bytes));
  if (merged.bytes) TRY(CUDA_CALL(cuda, error, ModuleLoadData, &self->merged_module, merged.bytes));
  for (int k = 0; k < source->kernel_count; k++) {
    saltus_kernel *kernel = &self->kernels[k];
    const char *name = source->kernels[k]->name;
    int shared_bytes = 0;
    *kernel = (saltus_kernel){.source = source->kernels[k], .identity = self->first_identity + (uint64_t)k};
    TRY(find_function(cuda, self->module, name, &kernel->handle, &kernel->max_block, error));
    TRY(CUDA_CALL(cuda, error, FuncGetAttribute, &shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->handle));
    kernel->static_shared_bytes = (size_t)shared_bytes;
    if (!merged.bytes || !(is_alike || table_rounds_alike(plain, merged, name))) continue;
    TRY(find_function(cuda, self->merged_module, name, &kernel->merged.handle, &kernel->merged.max_block, error));
    kernel->merged.max_launches = table_layout(kernel->source).rows;
  }
  return SALTUS_OK;
}

typedef struct MergedBuild {
  const Nvrtc *nvrtc;
  const Build *build;
  Blob image;
} MergedBuild;

/* If it fails, each launch of the program's kernels goes by itself. */
static void *compile_merged(void *self) {
  MergedBuild *merged = self;
  (void)table_compile(merged->nvrtc, merged->build->source, merged->build->text, &merged->image, NULL);
  return NULL;
}

static saltus_status load(const Cuda *cuda, const Build *build, Shared *self, saltus_error *error) {
  MergedBuild merged = {&cuda->nvrtc, build, {0}};
  Blob plain = {0};
  pthread_t thread;
  const bool has_thread = self->merges && pthread_create(&thread, NULL, compile_merged, &merged) == 0;
  saltus_status status = nvrtc_compile(&cuda->nvrtc, build->text, &plain, error);
  if (has_thread) pthread_join(thread, NULL);
  if (status == SALTUS_OK) status = load_images(cuda, build, plain, merged.image, self, error);
  if (status != SALTUS_OK) unload(cuda, self);
  self->is_loaded = status == SALTUS_OK;
  free(plain.bytes);
  free(merged.image.bytes);
  return status;
}

saltus_status cuda_program_create(void *context, const Build *build, saltus_kernel *kernels, void **program,
                                  saltus_error *error) {
  CUDA_ENTER(cuda, context);
  Shared *self = *program = take_program(cuda, build, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  pthread_mutex_lock(&self->loading);
  const saltus_status status = self->is_loaded ? SALTUS_OK : load(cuda, build, self, error);
  pthread_mutex_unlock(&self->loading);
  for (int k = 0; k < build->source->kernel_count && status == SALTUS_OK; k++) {
    saltus_kernel kernel = self->kernels[k];
    kernel.source = kernels[k].source;
    kernel.device = kernels[k].device;
    kernels[k] = kernel;
  }
  return status;
}
