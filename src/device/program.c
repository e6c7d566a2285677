#include "device/program.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/backend/cache.h"
#include "device/reuse.h"

struct saltus_program {
  Object object;
  const saltus_program_source *source;
  saltus_kernel kernels[];
};

static bool is_identifier(const char *name) {
  if (!name || !*name || isdigit((unsigned char)*name)) return false;
  while (isalnum((unsigned char)*name) || *name == '_') name++;
  return !*name;
}

static saltus_status check_request(const saltus_program_source *source, const void *constants, size_t constants_bytes,
                                   const saltus_define *defines, int define_count, saltus_error *error) {
  if (!source || source->version != SALTUS_SOURCE_VERSION)
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "The program is NULL, or was made with another version of saltus/kernel.h.");
  if (constants_bytes % 4 || (constants_bytes && !constants))
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "Program %s: the constants must be a struct of 4-byte fields.",
                source->name);
  for (int i = 0; i < define_count; i++)
    if (!defines || !is_identifier(defines[i].name))
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "Program %s: the name of define %d is not an identifier.", source->name,
                  i + 1);
  return SALTUS_OK;
}

saltus_status program_text(const saltus_program_source *source, const void *constants, size_t constants_bytes,
                           const saltus_define *defines, int define_count, char **text, saltus_error *error) {
  *text = NULL;
  TRY(check_request(source, constants, constants_bytes, defines, define_count, error));
  size_t length = 0;
  FILE *out = open_memstream(text, &length);
  if (out) {
    for (int i = 0; i < define_count; i++) fprintf(out, "#define %s %d\n", defines[i].name, defines[i].value);
    fprintf(out, "#define SALTUS_CONSTANT_BYTES %zu\n#define SALTUS_CONSTANT_WORDS ", constants_bytes);
    for (size_t offset = 0; offset < constants_bytes; offset += 4) {
      uint32_t word = 0;
      memcpy(&word, (const char *)constants + offset, sizeof word);
      fprintf(out, "0x%08" PRIx32 "U,", word);
    }
    fprintf(out, "\n%s", source->text);
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed && *text) return SALTUS_OK;
  }
  free(*text);
  *text = NULL;
  return FAIL(error, SALTUS_ERROR_MEMORY, "There is not enough host memory for the source of program %s.",
              source->name);
}

static saltus_status compile(saltus_device *device, const Build *build, saltus_program **program, saltus_error *error) {
  const saltus_program_source *source = build->source;
  const size_t bytes = sizeof(saltus_program) + (size_t)source->kernel_count * sizeof(saltus_kernel);
  saltus_program *self = object_create(device, OBJECT_OTHER, bytes, device->backend->program_destroy, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  self->source = source;
  for (int i = 0; i < source->kernel_count; i++)
    self->kernels[i] = (saltus_kernel){.source = source->kernels[i], .device = device};
  const saltus_status status = CREATE_WITH_ROOM(&self->object, error, device->backend->program_create, device->context,
                                                build, self->kernels, &self->object.handle);
  if (status != SALTUS_OK) error_prefix(error, "Program %s cannot be built for %s. ", source->name, device->info.label);
  *program = object_keep(self, status);
  return status;
}

saltus_status saltus_program_build(saltus_device *device, const saltus_program_source *source, const void *constants,
                                   size_t constants_bytes, const saltus_define *defines, int define_count,
                                   saltus_program **program, saltus_error *error) {
  *program = NULL;
  char *text = NULL;
  const char *folder = cache_dump_folder();
  TRY(folder || device->info.backend != SALTUS_BACKEND_HOST
          ? program_text(source, constants, constants_bytes, defines, define_count, &text, error)
          : check_request(source, constants, constants_bytes, defines, define_count, error));
  if (folder && *source->text) cache_dump_source(folder, source->name, text);
  const saltus_status status =
      compile(device, &(Build){source, text, constants, constants_bytes, device->merges}, program, error);
  free(text);
  return status;
}

void saltus_program_destroy(saltus_program *program) {
  object_destroy(program);
}

saltus_status saltus_program_kernel(saltus_program *program, const char *name, saltus_kernel **kernel,
                                    saltus_error *error) {
  *kernel = NULL;
  if (!program || !name) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The program or the kernel's name is NULL.");
  for (int i = 0; i < program->source->kernel_count; i++) {
    if (strcmp(program->kernels[i].source->name, name) != 0) continue;
    *kernel = &program->kernels[i];
    return SALTUS_OK;
  }
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "Program %s has no kernel named %s.", program->source->name, name);
}
