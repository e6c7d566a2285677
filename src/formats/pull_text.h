/* The pull options as text. */
#pragma once

#include "formats/buffer.h"
#include "formats/pull_input.h"

/* Appends their lines of a log's "Input Parameters:", which leave out the groups' atoms. */
void pull_write_options(const Parameters *parameters, Buffer *out);
