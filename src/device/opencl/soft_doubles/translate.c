#include "device/opencl/soft_doubles/translate.h"

#include <stdlib.h>

#include "device/backend/support.h"
#include "device/opencl/soft_doubles/directives.h"
#include "device/opencl/soft_doubles/statements.h"

extern const char saltus_text_src_device_opencl_soft_doubles_library_h[];

/* With those of the compiler's own macros that the prelude asks about. The library's overloading needs Clang. */
static const char PREDEFINED[] =
    "#define SALTUS_SOFT_DOUBLES\n"
    "#define __clang__ 1\n"
    "#define __ATOMIC_SEQ_CST 5\n";

static saltus_status rewrite(Source *source, const char *text, FILE *out) {
  switch (setjmp(source->failure)) {
    case SALTUS_OK:
      break;
    case SALTUS_ERROR_MEMORY:
      return SALTUS_ERROR_MEMORY;
    default:
      return SALTUS_ERROR_DEVICE;
  }
  const char *const pieces[] = {PREDEFINED, saltus_text_src_device_opencl_soft_doubles_library_h, text, ";"};
  TokenList program = {0};
  for (size_t i = 0; i < COUNT_OF(pieces); i++) preprocess(source, pieces[i], &program);
  program.last->kind = TOKEN_END;
  program.last->text = "\n";
  rewrite_program(source, program.first);
  tokens_write(program.first, out);
  return SALTUS_OK;
}

saltus_status soft_doubles_translate(const char *text, char **result, saltus_error *error) {
  *result = NULL;
  Source *source = device_allocate(sizeof *source, error);
  if (!source) return SALTUS_ERROR_MEMORY;
  source->error = error;
  size_t length = 0;
  FILE *out = open_memstream(result, &length);
  saltus_status status = out ? rewrite(source, text, out) : SALTUS_OK;
  const bool is_whole = out && !ferror(out);
  if ((!out || fclose(out) != 0 || !is_whole) && status == SALTUS_OK)
    status = FAIL(error, SALTUS_ERROR_MEMORY, "There is not enough host memory for a program without doubles.");
  arena_release(&source->arena);
  free(source);
  if (status == SALTUS_OK) return SALTUS_OK;
  free(*result);
  *result = NULL;
  return status;
}
