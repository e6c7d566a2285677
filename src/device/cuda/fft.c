/* The 3D real FFT from cuFFT, which is large and so is opened only for a plan. Names and numbers are cufft.h's. */
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "device/cuda/cuda.h"
#include "device/support.h"

enum { CUFFT_ALLOC_FAILED = 2, CUFFT_R2C = 0x2a, CUFFT_C2R = 0x2c };

#define CUFFT_FUNCTIONS(X)                                                      \
  X(Create, int *plan)                                                          \
  X(Destroy, int plan)                                                          \
  X(SetAutoAllocation, int plan, int automatic)                                 \
  X(MakePlan3d, int plan, int nx, int ny, int nz, int type, size_t *work_bytes) \
  X(SetWorkArea, int plan, void *work)                                          \
  X(SetStream, int plan, void *stream)                                          \
  X(ExecR2C, int plan, void *real, void *spectrum)                              \
  X(ExecC2R, int plan, void *spectrum, void *real)

#define CUFFT_POINTER(name, ...) int (*(name))(__VA_ARGS__);
typedef struct CudaFft {
  CUFFT_FUNCTIONS(CUFFT_POINTER)
  int plans[2]; /* backward, forward */
  int plan_count;
  void *work; /* shared by the two */
} CudaFft;

static saltus_status check(int code, const char *call, saltus_error *error) {
  if (code == 0) return SALTUS_OK;
  if (code == CUFFT_ALLOC_FAILED) return FAIL(error, SALTUS_ERROR_MEMORY, "%s ran out of memory.", call);
  return FAIL(error, SALTUS_ERROR_DEVICE, "%s failed with cuFFT error %d.", call, code);
}
#define CUFFT_CALL(fft, error, name, ...) check((fft)->name(__VA_ARGS__), "cufft" #name, error)

static saltus_status load_cufft(const Cuda *cuda, CudaFft *fft, saltus_error *error) {
#define CUFFT_SYMBOL(name, ...) {"cufft" #name, offsetof(CudaFft, name)},
  static const Symbol symbols[] = {CUFFT_FUNCTIONS(CUFFT_SYMBOL)};
  /* The one from NVRTC's toolkit suits the driver. cuFFT's version trails CUDA's by one. */
  char matching[32];
  snprintf(matching, sizeof matching, "libcufft.so.%d", cuda->nvrtc.major - 1);
  const char *const files[] = {matching, "libcufft.so", "/usr/local/cuda/lib64/libcufft.so"};
  for (size_t i = 0; i < COUNT_OF(files); i++)
    if (library_load(files[i], symbols, COUNT_OF(symbols), fft, NULL) == SALTUS_OK) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_DEVICE,
              "cuFFT (%s) was not found. Install the CUDA toolkit, or add its libraries to LD_LIBRARY_PATH.", matching);
}

saltus_status cuda_fft_create(void *context, const int size[3], void **fft, size_t *work_bytes, saltus_error *error) {
  const Cuda *cuda = cuda_enter(context);
  CudaFft *self = *fft = device_allocate(sizeof *self, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  TRY(load_cufft(cuda, self, error));
  for (int forward = 0; forward < 2; forward++) {
    size_t bytes = 0;
    TRY(CUFFT_CALL(self, error, Create, &self->plans[forward]));
    self->plan_count++;
    TRY(CUFFT_CALL(self, error, SetAutoAllocation, self->plans[forward], 0));
    TRY(CUFFT_CALL(self, error, MakePlan3d, self->plans[forward], size[0], size[1], size[2],
                   forward ? CUFFT_R2C : CUFFT_C2R, &bytes));
    if (bytes > *work_bytes) *work_bytes = bytes;
  }
  TRY(cuda_backend.buffer_create(context, *work_bytes ? *work_bytes : 1, &self->work, error));
  for (int i = 0; i < 2; i++) TRY(CUFFT_CALL(self, error, SetWorkArea, self->plans[i], self->work));
  return SALTUS_OK;
}

void cuda_fft_destroy(void *context, void *fft) {
  CudaFft *self = fft;
  cuda_enter(context);
  for (int i = 0; i < self->plan_count; i++) self->Destroy(self->plans[i]);
  if (self->work) cuda_backend.buffer_destroy(context, self->work);
  free(self);
}

saltus_status cuda_transform(void *context, void *stream, const Transform *transform, saltus_error *error) {
  const CudaFft *self = transform->fft;
  const int plan = self->plans[transform->forward];
  cuda_enter(context);
  TRY(CUFFT_CALL(self, error, SetStream, plan, stream));
  if (transform->forward) return CUFFT_CALL(self, error, ExecR2C, plan, transform->real, transform->spectrum);
  return CUFFT_CALL(self, error, ExecC2R, plan, transform->spectrum, transform->real);
}
