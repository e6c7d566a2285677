/* The CUDA back end over a driver that only keeps track of the current context, and of calls that overlap. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "device/bench.h"
#include "device/cuda/cuda.h"

static char own_context, other_context;
static _Thread_local void *current;
static atomic_int calls, graph_calls_under_way, overlaps;
static int code;

static int get_current(void **context) {
  *context = current;
  return CUDA_SUCCESS;
}

static int set_current(void *context) {
  current = context;
  return CUDA_SUCCESS;
}

static int call_driver(void) {
  assert_ptr_equal(current, &own_context);
  calls++;
  return code;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
#define DEFINE_FAKE(name, suffix, ...) \
  static int fake##name(__VA_ARGS__) { \
    return call_driver();              \
  }
CUDA_FUNCTIONS(DEFINE_FAKE)

#define DEFINE_COMPILER(name, ...)         \
  static int compiler##name(__VA_ARGS__) { \
    return 0;                              \
  }
NVRTC_FUNCTIONS(DEFINE_COMPILER)

static int image_size(void *program, size_t *bytes) {
  *bytes = 1;
  return 0;
}

/* It never fails, so that there is a module to unload. */
static int load_module(void **module, const void *image) {
  *module = &own_context;
  (void)call_driver();
  return CUDA_SUCCESS;
}

static int release_context(int device) {
  calls++;
  return code;
}

static int launch_graph(void *graph, void *stream) {
  overlaps += graph_calls_under_way++ > 0;
  (void)nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
  graph_calls_under_way--;
  return call_driver();
}

static int instantiate_graph(void **executable, void *graph, unsigned long long flags) {
  return launch_graph(graph, NULL);
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

static Cuda *make_cuda(void) {
#define LIST_FAKE(name, ...) fake##name,
#define LIST_COMPILER(name, ...) .name = compiler##name,
  Cuda *cuda = calloc(1, sizeof *cuda);
  assert_non_null(cuda);
  *cuda = (Cuda){
      .api = {CUDA_FUNCTIONS(LIST_FAKE) false}, .nvrtc = {NVRTC_FUNCTIONS(LIST_COMPILER)}, .context = &own_context};
  cuda->nvrtc.GetCUBINSize = image_size;
  cuda->api.ModuleLoadData = load_module;
  cuda->api.CtxGetCurrent = get_current;
  cuda->api.CtxSetCurrent = set_current;
  cuda->api.DevicePrimaryCtxRelease = release_context;
  cuda->api.GraphLaunch = cuda->api.GraphUpload = launch_graph;
  cuda->api.GraphInstantiateWithFlags = instantiate_graph;
  return cuda;
}

#define RESTORES(function, ...)             \
  calls = 0;                                \
  (void)cuda_backend.function(__VA_ARGS__); \
  assert_true(calls > 0 && current == callers)

static void call_all(void *callers) {
  Cuda *cuda = make_cuda();
  void *handle = NULL;
  PeerKey key = {{0}};
  double seconds = 0;
  current = callers;
  RESTORES(stream_create, cuda, SALTUS_PRIORITY_HIGH, &handle, NULL);
  RESTORES(stream_finish, cuda, handle, NULL, NULL);
  RESTORES(stream_wait_event, cuda, handle, handle, NULL);
  RESTORES(stream_destroy, cuda, handle);
  RESTORES(event_create, cuda, true, &handle, NULL);
  RESTORES(event_record, cuda, handle, handle, NULL);
  RESTORES(event_finish, cuda, handle, NULL, NULL);
  RESTORES(event_elapsed, cuda, handle, handle, &seconds, NULL);
  RESTORES(event_destroy, cuda, handle);
  RESTORES(buffer_create, cuda, 16, &handle, NULL);
  RESTORES(buffer_export, cuda, handle, &key, NULL);
  RESTORES(buffer_import, cuda, &key, &handle, NULL);
  RESTORES(import_destroy, cuda, handle);
  RESTORES(buffer_destroy, cuda, handle);
  RESTORES(pinned_create, cuda, 16, &handle, &handle, NULL);
  RESTORES(pinned_destroy, cuda, handle);
  RESTORES(copy, cuda, handle, &(Copy){.bytes = 4}, NULL);
  RESTORES(fill, cuda, handle, &(Fill){.bytes = 4}, NULL);
  const Build build = {.source = &(saltus_program_source){.name = "empty"}, .text = ""};
  RESTORES(program_create, cuda, &build, NULL, &handle, NULL);
  RESTORES(program_destroy, cuda, handle);
  const Launch launch = {.kernel = &(saltus_kernel){0}};
  const Node node = {.launches = {&launch}, .count = 1};
  RESTORES(launch, cuda, handle, &launch, NULL);
  RESTORES(node_launch, cuda, handle, &node, NULL);
  RESTORES(graph_of_nodes, cuda, &node, 1, &handle, NULL);
  RESTORES(graph_begin, cuda, handle, NULL);
  RESTORES(graph_end, cuda, handle, &handle, NULL);
  RESTORES(graph_launch, cuda, handle, handle, NULL);
  RESTORES(graph_destroy, cuda, handle);
  RESTORES(profiler_enable, cuda, true);
  RESTORES(close, cuda);
}

static void calls_leave_the_callers_context_current(void **state) {
  (void)state;
  const int codes[] = {CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY};
  for (size_t c = 0; c < COUNT_OF(codes); c++) {
    code = codes[c];
    call_all(NULL);
    call_all(&other_context);
    call_all(&own_context);
  }
}

static void *use_graphs(void *cuda) {
  for (int round = 0; round < 20; round++) {
    void *graph = NULL;
    (void)cuda_backend.graph_end(cuda, NULL, &graph, NULL);
    (void)cuda_backend.graph_launch(cuda, NULL, graph, NULL);
  }
  cuda_backend.close(cuda);
  return NULL;
}

static void threads_take_turns_at_a_cards_graphs(void **state) {
  (void)state;
  pthread_t threads[4];
  code = CUDA_SUCCESS;
  for (size_t t = 0; t < COUNT_OF(threads); t++)
    assert_int_equal(pthread_create(&threads[t], NULL, use_graphs, make_cuda()), 0);
  for (size_t t = 0; t < COUNT_OF(threads); t++) pthread_join(threads[t], NULL);
  assert_int_equal(overlaps, 0);
}

int main(void) {
  /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread exists yet */
  if (setenv("SALTUS_CACHE_DIR", "", 1) != 0) return 1; /* no cache may keep what this compiler makes */
  const struct CMUnitTest tests[] = {cmocka_unit_test(calls_leave_the_callers_context_current),
                                     cmocka_unit_test(threads_take_turns_at_a_cards_graphs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
