/* Doubles for a device that has none. OpenCL C has no operators for structs, so the program is rewritten:
 *
 *   double y = 2 * x + f;     becomes     F64 y = f64_add(f64_multiply(f64_of_bits(0x4000...), x), f64_of(f));
 *
 * An F64 holds the bits of an IEEE double, so buffers and arguments keep their layout. It is a struct, so the device's
 * compiler refuses any operation that was missed. library.h has the functions. */
#pragma once

#include "base/error.h"

/* The caller frees the result, which is NULL after a failure. */
saltus_status soft_doubles_translate(const char *text, char **result, saltus_error *error);
