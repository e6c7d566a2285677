/* Compiling and launching OpenCL kernels. The drivers keep their own caches on disk. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/backend/support.h"
#include "device/opencl/opencl.h"
#include "device/opencl/soft_doubles/translate.h"

typedef struct OpenclProgram {
  cl_program program;
  cl_mem constants;
  int kernel_count;
  cl_kernel kernels[];
} OpenclProgram;

static saltus_status report_build_log(const Opencl *cl, cl_program program, saltus_error *error) {
  size_t bytes = 0;
  TRY(OPENCL_CALL(cl, error, GetProgramBuildInfo, program, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes));
  char *log = device_allocate(bytes + 1, error);
  if (!log) return SALTUS_ERROR_MEMORY;
  cl->api.GetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
  error_set(error, SALTUS_ERROR_DEVICE, "The OpenCL compiler says:\n%s", log);
  free(log);
  return SALTUS_ERROR_DEVICE;
}

static saltus_status load_kernel(const Opencl *cl, cl_program program, cl_kernel *handle, saltus_kernel *kernel,
                                 saltus_error *error) {
  cl_int code = CL_SUCCESS;
  kernel->handle = *handle = cl->api.CreateKernel(program, kernel->source->name, &code);
  TRY(opencl_check(code, "clCreateKernel", error));
  size_t max_block = 0;
  cl_ulong shared_bytes = 0;
  TRY(OPENCL_CALL(cl, error, GetKernelWorkGroupInfo, *handle, cl->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof max_block,
                  &max_block, NULL));
  TRY(OPENCL_CALL(cl, error, GetKernelWorkGroupInfo, *handle, cl->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof shared_bytes,
                  &shared_bytes, NULL));
  kernel->max_block = max_block < (size_t)cl->max_block ? (int)max_block : cl->max_block;
  kernel->static_shared_bytes = shared_bytes;
  return SALTUS_OK;
}

/* Others may have sub-groups of the size that suits them. */
static bool uses_lanes(const char *text) {
  static const char definition[] = "#define LANES()";
  for (const char *at; (at = strstr(text, definition));) text = at + strlen(definition);
  return strstr(text, "LANES()");
}

/* The program's text after the back end's own defines, for free(). */
static saltus_status text_for_device(const Opencl *cl, const Build *build, char **text, saltus_error *error) {
  enum { DEFINES_BYTES = 256 };
  const char *words = strstr(build->text, "#define SALTUS_CONSTANT_WORDS");
  const size_t bytes = DEFINES_BYTES + strlen(build->text);
  *text = device_allocate(bytes, error);
  if (!*text) return SALTUS_ERROR_MEMORY;
  snprintf(*text, bytes, "#define SALTUS_OPENCL_NVIDIA %d\n#define SALTUS_SUBGROUP %d\n%s%s%s%s%.*s%s", cl->nvidia,
           cl->subgroup, cl->requires_subgroup && uses_lanes(build->text) ? "#define SALTUS_REQUIRE_SUBGROUP\n" : "",
           cl->block_wide_lanes ? "#define SALTUS_BLOCK_WIDE_LANES\n" : "",
           cl->is_gpu ? "#define SALTUS_OPENCL_GPU\n" : "",
           cl->has_nvidia_compiler ? "#define SALTUS_NVIDIA_COMPILER\n" : "", (int)(words - build->text), build->text,
           cl->loads_constants ? strchr(words, '\n') : words);
  if (!cl->soft_doubles) return SALTUS_OK;
  char *with_doubles = *text;
  const saltus_status status = soft_doubles_translate(with_doubles, text, error);
  free(with_doubles);
  return status;
}

static saltus_status pass_constants(const Opencl *cl, const Build *build, OpenclProgram *self, saltus_error *error) {
  if (build->constants_bytes > 0) {
    cl_int code = CL_SUCCESS;
    self->constants = cl->api.CreateBuffer(cl->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, build->constants_bytes,
                                           (void *)build->constants, &code);
    TRY(opencl_check(code, "clCreateBuffer", error));
  }
  for (int i = 0; i < self->kernel_count; i++) {
    const cl_uint place = (cl_uint)build->source->kernels[i]->parameter_count + 1;
    TRY(OPENCL_CALL(cl, error, SetKernelArg, self->kernels[i], place, sizeof(cl_mem), &self->constants));
  }
  return SALTUS_OK;
}

saltus_status opencl_program_create(void *context, const Build *build, saltus_kernel *kernels, void **program,
                                    saltus_error *error) {
  const Opencl *cl = context;
  const int count = build->source->kernel_count;
  OpenclProgram *self = *program = device_allocate(sizeof *self + (size_t)count * sizeof(cl_kernel), error);
  if (!self) return SALTUS_ERROR_MEMORY;
  self->kernel_count = count;
  char *text = NULL;
  TRY(text_for_device(cl, build, &text, error));
  cl_int code = CL_SUCCESS;
  self->program = cl->api.CreateProgramWithSource(cl->context, 1, (const char **)&text, NULL, &code);
  free(text);
  TRY(opencl_check(code, "clCreateProgramWithSource", error));
  char options[128];
  snprintf(options, sizeof options, "-cl-std=CL1.2 -w%s%s", cl->is_gpu ? " -cl-denorms-are-zero" : "",
           cl->exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
  code = cl->api.BuildProgram(self->program, 1, &cl->device, options, NULL, NULL);
  if (code == CL_BUILD_PROGRAM_FAILURE) return report_build_log(cl, self->program, error);
  TRY(opencl_check(code, "clBuildProgram", error));
  for (int i = 0; i < count; i++) TRY(load_kernel(cl, self->program, &self->kernels[i], &kernels[i], error));
  return cl->loads_constants ? pass_constants(cl, build, self, error) : SALTUS_OK;
}

void opencl_program_destroy(void *context, void *program) {
  const Opencl *cl = context;
  OpenclProgram *self = program;
  for (int i = 0; i < self->kernel_count; i++)
    if (self->kernels[i]) cl->api.ReleaseKernel(self->kernels[i]);
  if (self->program) cl->api.ReleaseProgram(self->program);
  if (self->constants) cl->api.ReleaseMemObject(self->constants);
  free(self);
}

static cl_int enqueue(const Opencl *cl, cl_command_queue queue, const Launch *launch) {
  const saltus_kernel_source *source = launch->kernel->source;
  cl_kernel kernel = launch->kernel->handle;
  const size_t block = (size_t)launch->config.block_size, threads = block * (size_t)launch->config.blocks;
  /* Never zero, which OpenCL forbids. */
  const size_t shared_bytes = launch->config.shared_bytes + block * lane_scratch_bytes(cl) + SHARED_ALIGNMENT;
  cl_int code = cl->api.SetKernelArg(kernel, (cl_uint)source->parameter_count, shared_bytes, NULL);
  for (int i = 0; i < source->parameter_count && code == CL_SUCCESS; i++)
    code = cl->api.SetKernelArg(kernel, (cl_uint)i, source->parameters[i].size, launch->arguments[i]);
  return code == CL_SUCCESS ? cl->api.EnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, &block, 0, NULL, NULL)
                            : code;
}

saltus_status opencl_launch(void *context, void *stream, const Launch *launch, saltus_error *error) {
  Opencl *cl = context;
  pthread_mutex_lock(&cl->lock);
  const cl_int code = enqueue(cl, ((OpenclStream *)stream)->queue, launch);
  pthread_mutex_unlock(&cl->lock);
  return opencl_enqueued(stream, code, "the launch", error);
}
