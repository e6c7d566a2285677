/* What KERNEL() and PROGRAM() leave in an application for the device layer to read. Not for direct use. */
#ifndef SALTUS_KERNEL_SOURCE_H
#define SALTUS_KERNEL_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

#include "saltus/kernel/each.h"

enum { SALTUS_SOURCE_VERSION = 1, SALTUS_MAX_PARAMETERS = 28 };

typedef enum saltus_argument_kind {
  SALTUS_ARGUMENT_INVALID = 0,
  SALTUS_ARGUMENT_BUFFER = 1,
  SALTUS_ARGUMENT_INTEGER = 2,
  SALTUS_ARGUMENT_REAL = 3,
  SALTUS_ARGUMENT_STRUCT = 4
} saltus_argument_kind;

typedef struct saltus_parameter {
  const char *name;
  saltus_argument_kind kind;
  size_t size;
} saltus_parameter;

/* One thread's share of a launch on the host. */
typedef struct saltus_host_call {
  void *const *arguments; /* the address of each parameter's value */
  const void *constants;
  size_t constants_bytes;
  void *shared;
  int first_block, end_block, grid_size;
  bool wrong_constants; /* set by a kernel whose CONSTANTS type has another size */
} saltus_host_call;

typedef struct saltus_kernel_source {
  const char *name;
  const saltus_parameter *parameters;
  int parameter_count;
  void (*run)(saltus_host_call *call);
} saltus_kernel_source;

typedef struct saltus_program_source {
  int version; /* SALTUS_SOURCE_VERSION when the application was compiled */
  const char *name;
  const char *text; /* with every header in place */
  const saltus_kernel_source *const *kernels;
  int kernel_count;
} saltus_program_source;

#endif
