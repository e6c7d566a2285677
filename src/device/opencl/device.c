/* Finding and opening OpenCL devices, which are numbered through all platforms. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "device/backend/support.h"
#include "device/opencl/opencl.h"

enum { MAX_PLATFORMS = 16, NVIDIA_VENDOR = 0x10de, WARP = 32, MAX_WARPS = 32, MAX_BLOCK = 1024 };
enum { MAX_BLOCK_WITHOUT_LANES = 256 }; /* each thread takes shared memory for its lane operations */

saltus_status opencl_check(cl_int code, const char *call, saltus_error *error) {
  if (code == CL_SUCCESS) return SALTUS_OK;
  if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
    return FAIL(error, SALTUS_ERROR_MEMORY, "%s ran out of memory.", call);
  return FAIL(error, SALTUS_ERROR_DEVICE, "%s failed with OpenCL error %d.", call, code);
}

saltus_status opencl_enqueued(OpenclStream *stream, cl_int code, const char *call, saltus_error *error) {
  atomic_store(&stream->unmarked, true);
  return opencl_check(code, call, error);
}

static saltus_status find_devices(OpenclApi *api, cl_device_id devices[MAX_DEVICES], int *count, saltus_error *error) {
#define OPENCL_SYMBOL(name) {"cl" #name, offsetof(OpenclApi, name)},
  static const Symbol symbols[] = {OPENCL_FUNCTIONS(OPENCL_SYMBOL)};
  if (library_load("libOpenCL.so.1", symbols, COUNT_OF(symbols), api, error) != SALTUS_OK) {
    error_prefix(error, "The OpenCL loader cannot be opened: ");
    return SALTUS_ERROR_DEVICE;
  }
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = 0;
  if (api->GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS || platform_count == 0)
    return FAIL(error, SALTUS_ERROR_DEVICE, "No OpenCL driver is installed.");
  *count = 0;
  for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS && *count < MAX_DEVICES; p++) {
    const cl_uint room = (cl_uint)(MAX_DEVICES - *count);
    cl_uint found = 0;
    if (api->GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, room, devices + *count, &found) == CL_SUCCESS)
      *count += (int)(found < room ? found : room);
  }
  return *count ? SALTUS_OK : FAIL(error, SALTUS_ERROR_DEVICE, "The OpenCL drivers report no device.");
}

/* For properties of 32 or 64 bits; 0 if the driver does not know it. */
static uint64_t number(const OpenclApi *api, cl_device_id device, cl_device_info property) {
  union {
    uint64_t wide;
    uint32_t narrow;
  } value = {0};
  size_t bytes = 0;
  if (api->GetDeviceInfo(device, property, sizeof value, &value, &bytes) != CL_SUCCESS) return 0;
  return bytes == sizeof value.narrow ? value.narrow : value.wide;
}

typedef struct Text {
  char characters[16384];
} Text;

static const char *text(const OpenclApi *api, cl_device_id device, cl_device_info property, Text *room) {
  return api->GetDeviceInfo(device, property, sizeof *room, room->characters, NULL) == CL_SUCCESS ? room->characters
                                                                                                  : "";
}

/* What the device lacks, or NULL. */
static const char *missing_feature(const OpenclApi *api, cl_device_id device) {
  static const char *const needed[] = {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"};
  Text room;
  if (strncmp(text(api, device, CL_DEVICE_VERSION, &room), "OpenCL 1.2", strlen("OpenCL 1.2")) < 0) return "OpenCL 1.2";
  const char *extensions = text(api, device, CL_DEVICE_EXTENSIONS, &room);
  for (size_t i = 0; i < COUNT_OF(needed); i++)
    if (!strstr(extensions, needed[i])) return needed[i];
  if (number(api, device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < WARP) return "blocks of 32 threads";
  return number(api, device, CL_DEVICE_COMPILER_AVAILABLE) ? NULL : "a compiler";
}

static void describe(const OpenclApi *api, cl_device_id device, Candidate *candidate) {
  saltus_device_info *info = &candidate->info;
  Text room, more_room;
  snprintf(info->name, sizeof info->name, "%.255s", text(api, device, CL_DEVICE_NAME, &room));
  snprintf(info->version, sizeof info->version, "%.160s, driver %.80s", text(api, device, CL_DEVICE_VERSION, &room),
           text(api, device, CL_DRIVER_VERSION, &more_room));
  info->memory_bytes = number(api, device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info->compute_units = (int)number(api, device, CL_DEVICE_MAX_COMPUTE_UNITS);
  info->is_gpu = number(api, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
  /* An integrated GPU's compute units are far smaller than a card's. */
  const double width = number(api, device, CL_DEVICE_HOST_UNIFIED_MEMORY) ? 1 : 16;
  candidate->speed = width * info->compute_units * (double)number(api, device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  const char *missing = missing_feature(api, device);
  if (missing) {
    info->status = SALTUS_DEVICE_TOO_OLD;
    snprintf(info->problem, sizeof info->problem, "It lacks %s.", missing);
  } else if (!number(api, device, CL_DEVICE_AVAILABLE)) {
    info->status = SALTUS_DEVICE_BUSY;
    snprintf(info->problem, sizeof info->problem, "Its driver says that it is not available.");
  }
}

/* Some drivers, PoCL among them, set themselves up without a lock on the first call. */
static pthread_mutex_t first_call_lock = PTHREAD_MUTEX_INITIALIZER;

saltus_status opencl_survey(Survey *survey, saltus_error *error) {
  OpenclApi api;
  cl_device_id devices[MAX_DEVICES];
  pthread_mutex_lock(&first_call_lock);
  const saltus_status status = find_devices(&api, devices, &survey->count, error);
  pthread_mutex_unlock(&first_call_lock);
  TRY(status);
  for (int i = 0; i < survey->count; i++) describe(&api, devices[i], &survey->candidates[i]);
  return SALTUS_OK;
}

/* Other drivers for NVIDIA's cards take no PTX. */
static int nvidia_arch(const OpenclApi *api, cl_device_id device) {
  Text room;
  if (number(api, device, CL_DEVICE_VENDOR_ID) != NVIDIA_VENDOR ||
      !strstr(text(api, device, CL_DEVICE_EXTENSIONS, &room), "cl_nv_compiler_options"))
    return 0;
  return (int)(100 * number(api, device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
               10 * number(api, device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
}

/* Kernels are OpenCL C 1.2, in which a driver need not offer them. */
static bool compiles_subgroup_functions(const Opencl *cl) {
  const char *text =
      "__kernel void probe(__global uint *x) {"
      "  sub_group_barrier(CLK_LOCAL_MEM_FENCE);"
      "  *x = sub_group_shuffle(sub_group_ballot(*x).x, get_sub_group_local_id());"
      "}";
  cl_program program = cl->api.CreateProgramWithSource(cl->context, 1, &text, NULL, NULL);
  if (!program) return false;
  const cl_int code = cl->api.BuildProgram(program, 1, &cl->device, "-cl-std=CL1.2", NULL, NULL);
  cl->api.ReleaseProgram(program);
  return code == CL_SUCCESS;
}

/* The sizes of sub-group that a kernel can be sure to get, each a power of two, added up. */
static unsigned subgroup_sizes(Opencl *cl) {
  enum { SUB_GROUP_SIZES_INTEL = 0x4108, WAVEFRONT_WIDTH_AMD = 0x4043, MOST_SIZES = 16 };
  const OpenclApi *api = &cl->api;
  Text room = {""};
  /* PoCL makes sub-group functions from barriers, which all of a block must reach. */
  api->GetPlatformInfo(cl->platform, CL_PLATFORM_NAME, sizeof room, room.characters, NULL);
  if (strstr(room.characters, "Portable Computing Language")) return 0;
  const char *extensions = text(api, cl->device, CL_DEVICE_EXTENSIONS, &room);
  if (!strstr(extensions, "cl_khr_subgroup_ballot") || !compiles_subgroup_functions(cl)) return 0;
  cl->requires_subgroup = strstr(extensions, "cl_intel_required_subgroup_size");
  if (!cl->requires_subgroup) return (unsigned)number(api, cl->device, WAVEFRONT_WIDTH_AMD);
  size_t sizes[MOST_SIZES] = {0};
  unsigned all = 0;
  api->GetDeviceInfo(cl->device, SUB_GROUP_SIZES_INTEL, sizeof sizes, sizes, NULL);
  for (int i = 0; i < MOST_SIZES; i++) all |= (unsigned)sizes[i];
  return all;
}

static saltus_status choose_subgroup(Opencl *cl, saltus_error *error) {
  static const char *const best_first[] = {"32", "16", "64", "8", "0"};
  const unsigned sizes = cl->nvidia ? 0 : subgroup_sizes(cl);
  const char *asked = getenv("SALTUS_SUBGROUP");
  for (size_t i = 0; i < COUNT_OF(best_first); i++) {
    cl->subgroup = (int)strtol(best_first[i], NULL, 10);
    if ((asked && *asked && strcmp(asked, best_first[i]) != 0) || (cl->subgroup && !(sizes & (unsigned)cl->subgroup)))
      continue;
    cl->requires_subgroup &= cl->subgroup > 0;
    if (asked && *asked) cl->nvidia = 0;
    /* A CPU is there to test kernels, and unless asked keeps the forms that GPUs with lanes run. */
    cl->block_wide_lanes = !cl->nvidia && !cl->subgroup && (cl->is_gpu || (asked && *asked));
    return SALTUS_OK;
  }
  return FAIL(error, SALTUS_ERROR_DEVICE, "SALTUS_SUBGROUP is '%.20s', and this driver has no such sub-groups.", asked);
}

static saltus_status choose_doubles(Opencl *cl, saltus_error *error) {
  Text room;
  const char *asked = getenv("SALTUS_DOUBLES");
  const bool is_asked = asked && *asked;
  if (is_asked && strcmp(asked, "0") != 0)
    return FAIL(error, SALTUS_ERROR_DEVICE, "SALTUS_DOUBLES is '%.20s', but can only be 0.", asked);
  cl->soft_doubles = is_asked || !strstr(text(&cl->api, cl->device, CL_DEVICE_EXTENSIONS, &room), "cl_khr_fp64");
  return SALTUS_OK;
}

static void name_choices(const Opencl *cl, saltus_device_info *info) {
  char lanes[32] = "";
  if (cl->subgroup) snprintf(lanes, sizeof lanes, ", sub-groups of %d", cl->subgroup);
  const size_t used = strlen(info->version);
  snprintf(info->version + used, sizeof info->version - used, "%s%s", cl->block_wide_lanes ? ", no sub-groups" : lanes,
           cl->soft_doubles ? ", emulated doubles" : "");
}

static void read_limits(Opencl *cl, saltus_device_limits *limits) {
  const OpenclApi *api = &cl->api;
  cl->loads_constants = !cl->subgroup && number(api, cl->device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
  cl->exact_division = number(api, cl->device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  const uint64_t max_block = number(api, cl->device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const int most = cl->block_wide_lanes ? MAX_BLOCK_WITHOUT_LANES : MAX_BLOCK;
  cl->max_block = max_block < (uint64_t)most ? (int)max_block : most;
  const size_t reserved = 2 * (size_t)SHARED_ALIGNMENT + (size_t)cl->max_block * lane_scratch_bytes(cl);
  const size_t shared = number(api, cl->device, CL_DEVICE_LOCAL_MEM_SIZE);
  const int lanes = cl->subgroup && cl->subgroup < WARP ? cl->subgroup : WARP;
  const int max_lane_block = cl->max_block < MAX_WARPS * lanes ? cl->max_block : MAX_WARPS * lanes;
  *limits = (saltus_device_limits){
      .lane_count = lanes,
      .max_block = cl->max_block,
      .max_lane_block = lane_scratch_bytes(cl) ? WARP : max_lane_block,
      .max_uniform_block = lane_scratch_bytes(cl) && !cl->block_wide_lanes ? WARP : max_lane_block,
      .max_shared_bytes = shared > reserved ? shared - reserved : 0,
      .max_buffer_bytes = number(api, cl->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
}

saltus_status opencl_open(saltus_device_info *info, int host_threads, saltus_device_limits *limits, void **context,
                          saltus_error *error) {
  Opencl *cl = *context = device_allocate(sizeof *cl, error);
  if (!cl) return SALTUS_ERROR_MEMORY;
  pthread_mutex_init(&cl->lock, NULL);
  cl_device_id devices[MAX_DEVICES];
  int count = 0;
  TRY(find_devices(&cl->api, devices, &count, error));
  if (info->index >= count) return FAIL(error, SALTUS_ERROR_DEVICE, "The device has disappeared.");
  cl->device = devices[info->index];
  TRY(OPENCL_CALL(cl, error, GetDeviceInfo, cl->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &cl->platform,
                  NULL));
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)cl->platform, 0};
  cl_int code = CL_SUCCESS;
  cl->context = cl->api.CreateContext(properties, 1, &cl->device, NULL, NULL, &code);
  if (code == CL_DEVICE_NOT_AVAILABLE) info->status = SALTUS_DEVICE_BUSY;
  TRY(opencl_check(code, "clCreateContext", error));
  cl->is_gpu = info->is_gpu;
  cl->nvidia = nvidia_arch(&cl->api, cl->device);
  cl->has_nvidia_compiler = cl->nvidia > 0;
  TRY(choose_subgroup(cl, error));
  TRY(choose_doubles(cl, error));
  read_limits(cl, limits);
  name_choices(cl, info);
  cl->mapping = cl->api.CreateCommandQueue(cl->context, cl->device, 0, &code);
  return opencl_check(code, "clCreateCommandQueue", error);
}

void opencl_close(void *context) {
  Opencl *cl = context;
  if (cl->mapping) cl->api.ReleaseCommandQueue(cl->mapping);
  if (cl->context) cl->api.ReleaseContext(cl->context);
  pthread_mutex_destroy(&cl->lock);
  free(cl);
}
