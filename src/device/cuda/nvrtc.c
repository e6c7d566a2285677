#include "device/cuda/nvrtc.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/paths.h"
#include "device/backend/support.h"

enum { MAX_ARCHITECTURES = 128 };

/* The newest architecture that NVRTC knows and the device can run, or 0. */
static int best_architecture(const Nvrtc *nvrtc, int architecture) {
  int known[MAX_ARCHITECTURES], count = 0, best = 0;
  if (nvrtc->GetNumSupportedArchs(&count) || count > MAX_ARCHITECTURES || nvrtc->GetSupportedArchs(known)) return 0;
  for (int i = 0; i < count; i++)
    if (known[i] <= architecture && known[i] > best) best = known[i];
  return best;
}

/* NVRTC opens this by its bare name when it compiles. Outside the library path, that finds only one that is loaded. */
static void load_builtins(const Nvrtc *nvrtc, const char *folder) {
  (void)dlopen(path_format("%slibnvrtc-builtins.so.%d.%d", folder, nvrtc->major, nvrtc->minor).text,
               RTLD_NOW | RTLD_LOCAL);
}

saltus_status nvrtc_open(Nvrtc *nvrtc, int architecture, int max_major, saltus_error *error) {
#define NVRTC_SYMBOL(name, ...) {"nvrtc" #name, offsetof(Nvrtc, name)},
  static const Symbol symbols[] = {NVRTC_FUNCTIONS(NVRTC_SYMBOL)};
  static const char *const files[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"};
  static const char *const folders[] = {"", CUDA_TOOLKIT_LIBRARIES};
  int found_major = 0;
  *nvrtc->amd_architecture = 0;
  for (size_t i = 0; i < COUNT_OF(folders) * COUNT_OF(files); i++) {
    const char *folder = folders[i / COUNT_OF(files)];
    const Path file = path_format("%s%s", folder, files[i % COUNT_OF(files)]);
    if (library_load(file.text, symbols, COUNT_OF(symbols), nvrtc, NULL) != SALTUS_OK) continue;
    if (nvrtc->Version(&nvrtc->major, &nvrtc->minor)) continue;
    found_major = nvrtc->major;
    nvrtc->architecture = best_architecture(nvrtc, architecture);
    nvrtc->ptx = nvrtc->architecture != architecture;
    if (!nvrtc->architecture || nvrtc->major > max_major) continue;
    load_builtins(nvrtc, folder);
    return SALTUS_OK;
  }
  if (!found_major)
    return FAIL(
        error, SALTUS_ERROR_DEVICE,
        "NVRTC (libnvrtc.so) was not found. Install the CUDA toolkit, or add its libraries to LD_LIBRARY_PATH.");
  if (found_major > max_major)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                "NVRTC is of CUDA %d, but the driver only of CUDA %d. Update the driver, or install an older toolkit.",
                found_major, max_major);
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "NVRTC %d cannot compile for sm_%d. Install an older CUDA toolkit.",
              found_major, architecture);
}

saltus_status hiprtc_open(Nvrtc *nvrtc, const char *architecture, saltus_error *error) {
#define HIPRTC_SYMBOL(field, name) \
  { "hiprtc" #name, offsetof(Nvrtc, field) }
  static const Symbol symbols[] = {HIPRTC_SYMBOL(Version, Version),
                                   HIPRTC_SYMBOL(CreateProgram, CreateProgram),
                                   HIPRTC_SYMBOL(DestroyProgram, DestroyProgram),
                                   HIPRTC_SYMBOL(CompileProgram, CompileProgram),
                                   HIPRTC_SYMBOL(GetProgramLogSize, GetProgramLogSize),
                                   HIPRTC_SYMBOL(GetProgramLog, GetProgramLog),
                                   HIPRTC_SYMBOL(GetCUBINSize, GetCodeSize),
                                   HIPRTC_SYMBOL(GetCUBIN, GetCode)};
  *nvrtc = (Nvrtc){0};
  snprintf(nvrtc->amd_architecture, sizeof nvrtc->amd_architecture, "%s", architecture);
  if (rocm_load("libhiprtc.so", symbols, COUNT_OF(symbols), nvrtc) && !nvrtc->Version(&nvrtc->major, &nvrtc->minor))
    return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_DEVICE,
              "hipRTC (libhiprtc.so) was not found. Add ROCm's libraries to LD_LIBRARY_PATH.");
}

static saltus_status fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *), Blob *blob,
                           saltus_error *error) {
  if (get_size(program, &blob->size) == 0 && blob->size) {
    blob->bytes = device_allocate(blob->size + 1, error); /* hipRTC's log has no zero at its end */
    if (!blob->bytes) return SALTUS_ERROR_MEMORY;
    if (get(program, blob->bytes) == 0) return SALTUS_OK;
    free(blob->bytes);
  }
  *blob = (Blob){0};
  return FAIL(error, SALTUS_ERROR_DEVICE, "The compiler gave no output.");
}

static saltus_status run(const Nvrtc *nvrtc, void *program, const char *const *options, int count, Blob *image,
                         saltus_error *error) {
  const int code = nvrtc->CompileProgram(program, count, options);
  if (code == 0 && nvrtc->ptx) return fetch(program, nvrtc->GetPTXSize, nvrtc->GetPTX, image, error);
  if (code == 0) return fetch(program, nvrtc->GetCUBINSize, nvrtc->GetCUBIN, image, error);
  Blob log = {0};
  TRY(fetch(program, nvrtc->GetProgramLogSize, nvrtc->GetProgramLog, &log, error));
  error_set(error, SALTUS_ERROR_DEVICE, "%s failed with error %d:\n%s", *nvrtc->amd_architecture ? "hipRTC" : "NVRTC",
            code, log.bytes);
  free(log.bytes);
  return SALTUS_ERROR_DEVICE;
}

static saltus_status compile(const Nvrtc *nvrtc, const char *text, const char *const *options, size_t count,
                             Blob *image, saltus_error *error) {
  const int version[] = {nvrtc->major, nvrtc->minor};
  Hash key = hash_text(hash_add(hash_start(), version, sizeof version), text);
  for (size_t i = 0; i < count; i++) key = hash_text(key, options[i]);
  if (cache_load(key, image)) return SALTUS_OK;

  void *program = NULL;
  const int code = nvrtc->CreateProgram(&program, text, "saltus.cu", 0, NULL, NULL);
  if (code) return FAIL(error, SALTUS_ERROR_DEVICE, "The compiler's CreateProgram failed with error %d.", code);
  const saltus_status status = run(nvrtc, program, options, (int)count, image, error);
  nvrtc->DestroyProgram(&program);
  if (status == SALTUS_OK) cache_store(key, *image);
  return status;
}

bool nvrtc_is_always_merged(const char *text) {
  return strstr(text, ALWAYS_MERGED_LINE) != NULL;
}

saltus_status nvrtc_compile(const Nvrtc *nvrtc, const char *text, Blob *image, saltus_error *error) {
  char target[300];
  if (*nvrtc->amd_architecture) {
    snprintf(target, sizeof target, "--offload-arch=%s", nvrtc->amd_architecture);
    const char *const options[] = {target, "-std=c++17",          "-O3", "-fgpu-flush-denormals-to-zero",
                                   "-w",   "-Wno-c++11-narrowing"};
    return compile(nvrtc, text, options, COUNT_OF(options), image, error);
  }
  snprintf(target, sizeof target, "--gpu-architecture=%s_%d", nvrtc->ptx ? "compute" : "sm", nvrtc->architecture);
  const char *const options[] = {target,
                                 "--std=c++17",
                                 "--ftz=true",
                                 "--device-as-default-execution-space",
                                 "--generate-line-info",
                                 "--disable-warnings",
                                 "--ptxas-options=--fmad=false"};
  return compile(nvrtc, text, options, COUNT_OF(options) - !nvrtc_is_always_merged(text), image, error);
}
