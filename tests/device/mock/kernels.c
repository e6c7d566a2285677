/* Modules and launches. The host's code of a kernel does an item or a block at a time. */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "device/cuda/cuda.h"
#include "device/mock/driver.h"

enum { MOST_THREADS = 1024, MOST_FUNCTIONS = 32, ARGUMENT_BYTES = 16 };

typedef struct Module {
  Object object;
  int count;
  Function functions[MOST_FUNCTIONS];
} Module;

EXPORTED int cuModuleLoadData(Module **module, const Image *image) {
  ON_CURRENT_CARD();
  const size_t bytes = sizeof *image + image->constants_bytes;
  *module = object_add(KIND_MODULE, card, sizeof **module);
  (*module)->object.memory = memcpy(zeros(bytes), image, bytes);
  return CUDA_SUCCESS;
}

EXPORTED int cuModuleUnload(Module *module) {
  ON_CURRENT_CARD();
  REQUIRE(module->object.card == card, "A module is unloaded from the current context.");
  object_remove(KIND_MODULE, module);
  return CUDA_SUCCESS;
}

EXPORTED int cuModuleGetFunction(Function **function, Module *module, const char *name) {
  ON_CURRENT_CARD();
  REQUIRE(module->count < MOST_FUNCTIONS, "The module has too many kernels.");
  *function = &module->functions[module->count++];
  **function = (Function){module->object.card, DEFAULT_SHARED_BYTES, (const Image *)module->object.memory};
  return CUDA_SUCCESS;
}

EXPORTED int cuFuncGetAttribute(int *value, int attribute, const Function *function) {
  *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? MOST_THREADS : 0;
  return CUDA_SUCCESS;
}

EXPORTED int cuFuncSetAttribute(Function *function, int attribute, int value) {
  ON_CURRENT_CARD();
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_SUCCESS;
  REQUIRE(value <= 1024 * mock_cards[function->card].shared_kilobytes, "The card has too little shared memory.");
  function->most_dynamic_bytes = value;
  return CUDA_SUCCESS;
}

/* The engine has no host code for these, so the mock compiles them too. */
static const saltus_kernel_source *with_host_code(const saltus_kernel_source *kernel) {
  extern const saltus_program_source prune_program, search_program, pairs_program, measure_program, move_program,
      soft_pairs_program;
  const saltus_program_source *const programs[] = {&prune_program,   &search_program, &pairs_program,
                                                   &measure_program, &move_program,   &soft_pairs_program};
  for (size_t p = 0; p < COUNT_OF(programs) && !kernel->run; p++) {
    for (int k = 0; k < programs[p]->kernel_count; k++)
      if (strcmp(programs[p]->kernels[k]->name, kernel->name) == 0) return programs[p]->kernels[k];
  }
  if (!kernel->run) rule_broken("It has no code for the host.", kernel->name);
  return kernel;
}

/* A launch with a grain has a thread or a warp for each item, and those past the last do nothing. So have these two. */
static int64_t host_blocks(const char *kernel, saltus_launch_config config) {
  const bool has_items =
      config.grain > 1 || strcmp(kernel, "push_from_walls") == 0 || strcmp(kernel, "perturbed_forces") == 0;
  return has_items ? config.blocks * config.block_size : config.blocks;
}

typedef struct Call {
  const saltus_kernel_source *source;
  const Image *image;
  int blocks;
  size_t shared_bytes;
  void *arguments[SALTUS_MAX_PARAMETERS];
  _Alignas(ARGUMENT_BYTES) char values[];
} Call;

static size_t room_for(const saltus_parameter *parameter) {
  return (parameter->size + ARGUMENT_BYTES - 1) / ARGUMENT_BYTES * ARGUMENT_BYTES;
}

/* A real driver knows the parameters from the image. This one finds the Launch around the arguments. */
void *kernel_prepare(int card, const CudaKernelNode *node) {
  const Launch *launch = (const Launch *)((char *)node->arguments - offsetof(Launch, arguments));
  const saltus_kernel_source *source = with_host_code(launch->kernel->source);
  const Function *function = node->function;
  if (function->card != card) rule_broken("A kernel must be of the stream's context.", source->name);
  if ((int)node->shared_bytes > function->most_dynamic_bytes)
    rule_broken("A kernel must have been allowed its shared memory.", source->name);
  size_t bytes = 0;
  for (int p = 0; p < source->parameter_count; p++) bytes += room_for(&source->parameters[p]);
  Call *call = zeros(sizeof *call + bytes);
  *call = (Call){source, function->image, (int)host_blocks(source->name, launch->config),
                 .shared_bytes = node->shared_bytes};
  char *value = call->values;
  for (int p = 0; p < source->parameter_count; value += room_for(&source->parameters[p++]))
    call->arguments[p] = memcpy(value, node->arguments[p], source->parameters[p].size);
  return call;
}

EXPORTED int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                            unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **arguments,
                            void **extra) {
  ON_CURRENT_CARD();
  REQUIRE(grid_x > 0 && grid_y == 1 && block_x > 0 && block_x <= MOST_THREADS, "The launch has a wrong shape.");
  const CudaKernelNode node = {function, .shared_bytes = shared_bytes, .arguments = arguments};
  stream_enqueue(card, stream, kernel_run, kernel_prepare(card, &node));
  return CUDA_SUCCESS;
}

/* What a kernel gets in place of memory behind a broken link. */
typedef struct Decoy {
  char *real, *shown;
  size_t bytes;
  MockLink link;
} Decoy;

static Decoy decoy_for(int card, char *address, const char *kernel) {
  const Object *memory = address ? memory_at(card, address, 0, kernel) : NULL;
  if (!memory || memory->card == card || mock_cards[memory->card].link == LINK_WORKS) return (Decoy){0};
  const size_t bytes = (size_t)(memory->memory + memory->bytes - address);
  const Decoy decoy = {address, zeros(bytes), bytes, mock_cards[memory->card].link};
  if (decoy.link == LINK_LOSES_WRITES) memcpy(decoy.shown, address, bytes);
  return decoy;
}

static void end_decoy(Decoy decoy) {
  if (!decoy.shown) return;
  for (size_t b = 0; decoy.link == LINK_READS_ZEROS && b < decoy.bytes; b++)
    if (decoy.shown[b]) decoy.real[b] = decoy.shown[b];
  free(decoy.shown);
}

void kernel_run(const Work *work) {
  const Call *call = work->details;
  const saltus_kernel_source *source = call->source;
  void *arguments[SALTUS_MAX_PARAMETERS];
  Decoy decoys[SALTUS_MAX_PARAMETERS] = {{0}};
  for (int p = 0; p < source->parameter_count; p++) {
    if (source->parameters[p].kind == SALTUS_ARGUMENT_BUFFER)
      decoys[p] = decoy_for(work->card, *(char **)call->arguments[p], source->name);
    arguments[p] = decoys[p].shown ? &decoys[p].shown : call->arguments[p];
  }
  saltus_host_call host = {.arguments = arguments,
                           .constants = call->image->constants,
                           .constants_bytes = call->image->constants_bytes,
                           .shared = zeros(call->shared_bytes + 1),
                           .end_block = call->blocks,
                           .grid_size = call->blocks};
  source->run(&host);
  if (host.wrong_constants) rule_broken("The constants have the wrong size.", source->name);
  free(host.shared);
  for (int p = 0; p < SALTUS_MAX_PARAMETERS; p++) end_decoy(decoys[p]);
  mock_counts.kernels[work->card]++;
}
