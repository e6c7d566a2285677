/* Launching CUDA kernels, alone or merged, on a stream or as the nodes of a graph. */
#include "base/arena.h"
#include "device/cuda/cuda.h"
#include "device/cuda/table.h"

/* A node as the driver takes it. */
typedef struct Call {
  CudaKernelNode node;
  void *table_address;
  _Alignas(16) char table[MAX_TABLE_BYTES];
} Call;

static saltus_status prepare(const Cuda *cuda, const Node *node, Call *call, saltus_error *error) {
  const Launch *first = node->launches[0];
  const saltus_kernel *kernel = first->kernel;
  CudaKernelNode *out = &call->node;
  *out = (CudaKernelNode){.function = kernel->handle,
                          .grid = {0, (unsigned)node->count, 1},
                          .block = {(unsigned)first->config.block_size, 1, 1},
                          .arguments = (void **)first->arguments};
  for (int n = 0; n < node->count; n++) {
    const saltus_launch_config config = node->launches[n]->config;
    if (config.blocks > out->grid[0]) out->grid[0] = (unsigned)config.blocks;
    if (config.shared_bytes > out->shared_bytes) out->shared_bytes = (unsigned)config.shared_bytes;
  }
  if (node->count > 1) {
    table_fill(node, call->table);
    call->table_address = call->table;
    out->function = kernel->merged.handle;
    out->arguments = &call->table_address;
  }
  /* Always to the maximum, so that no launch lowers what a captured graph or another thread relies on. */
  if (cuda->api.is_hip || out->shared_bytes + kernel->static_shared_bytes <= DEFAULT_SHARED_BYTES) return SALTUS_OK;
  return CUDA_CALL(cuda, error, FuncSetAttribute, out->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                   cuda->max_shared_bytes - (int)kernel->static_shared_bytes);
}

saltus_status cuda_node_launch(void *context, void *stream, const Node *node, saltus_error *error) {
  CUDA_ENTER(cuda, context);
  Call call;
  TRY(prepare(cuda, node, &call, error));
  const CudaKernelNode *made = &call.node;
  return CUDA_CALL(cuda, error, LaunchKernel, made->function, made->grid[0], made->grid[1], 1, made->block[0], 1, 1,
                   made->shared_bytes, stream, made->arguments, NULL);
}

saltus_status cuda_launch(void *context, void *stream, const Launch *launch, saltus_error *error) {
  return cuda_node_launch(context, stream, &(Node){.launches = {launch}, .count = 1}, error);
}

saltus_status cuda_add_nodes(const Cuda *cuda, void *graph, const Node *nodes, int count, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  NEW(scratch, void *, added, count, error);
  NEW(scratch, void *, after, count, error);
  for (int n = 0; n < count; n++) {
    Call call;
    const CudaNodeAttribute priority = {cuda_priority(cuda, nodes[n].priority)};
    TRY(prepare(cuda, &nodes[n], &call, error));
    for (int a = 0; a < nodes[n].after_count; a++) after[a] = added[nodes[n].after[a]];
    TRY(CUDA_CALL(cuda, error, GraphAddKernelNode, &added[n], graph, nodes[n].after_count ? after : NULL,
                  (size_t)nodes[n].after_count, &call.node));
    TRY(CUDA_CALL(cuda, error, GraphKernelNodeSetAttribute, added[n], CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &priority));
  }
  return SALTUS_OK;
}
