/* NVRTC, or hipRTC in its place, opened at run time. It needs neither a GPU nor a driver. */
#pragma once

#include "base/error.h"
#include "device/backend/cache.h"

/* Where NVRTC and cuFFT are looked for after the library path. */
#define CUDA_TOOLKIT_LIBRARIES "/usr/local/cuda/lib64/"

#define NVRTC_FUNCTIONS(X)                                                                                           \
  X(Version, int *major, int *minor)                                                                                 \
  X(GetNumSupportedArchs, int *count)                                                                                \
  X(GetSupportedArchs, int *architectures)                                                                           \
  X(CreateProgram, void **program, const char *text, const char *name, int header_count, const char *const *headers, \
    const char *const *header_names)                                                                                 \
  X(DestroyProgram, void **program)                                                                                  \
  X(CompileProgram, void *program, int option_count, const char *const *options)                                     \
  X(GetProgramLogSize, void *program, size_t *bytes)                                                                 \
  X(GetProgramLog, void *program, char *log)                                                                         \
  X(GetCUBINSize, void *program, size_t *bytes)                                                                      \
  X(GetCUBIN, void *program, char *cubin)                                                                            \
  X(GetPTXSize, void *program, size_t *bytes)                                                                        \
  X(GetPTX, void *program, char *ptx)

#define NVRTC_POINTER(name, ...) int (*(name))(__VA_ARGS__);
typedef struct Nvrtc {
  NVRTC_FUNCTIONS(NVRTC_POINTER)
  int major, minor;
  int architecture;           /* what it compiles for, such as 90 */
  bool ptx;                   /* instead of a cubin: set if the device is newer than NVRTC knows, or by the caller */
  char amd_architecture[256]; /* such as "gfx90a:xnack-"; empty for NVRTC */
} Nvrtc;

/* Opens the newest NVRTC that can compile for `architecture` and is of CUDA `max_major` or older. */
saltus_status nvrtc_open(Nvrtc *nvrtc, int architecture, int max_major, saltus_error *error);

saltus_status hiprtc_open(Nvrtc *nvrtc, const char *architecture, saltus_error *error);

/* In a program with this line, the assembler fuses no products beyond those that the compiler has. That costs a few
 * instructions in a hundred, and its plain and merged forms then surely round alike; see device/cuda/table.h. */
#define ALWAYS_MERGED_LINE "\n#define ALWAYS_MERGED\n"
bool nvrtc_is_always_merged(const char *text);

/* Compiles the result of program_text(), or finds it in the cache. The caller frees `image->bytes`. */
saltus_status nvrtc_compile(const Nvrtc *nvrtc, const char *text, Blob *image, saltus_error *error);
