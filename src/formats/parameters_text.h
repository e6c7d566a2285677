/* A run's parameters as text. */
#pragma once

#include "formats/buffer.h"
#include "model/parameters.h"

/* Appends the block "Input Parameters:" of a log, with GROMACS's names, spellings and order, which tools parse. It
 * leaves out the options of methods that Saltus refuses. */
void parameters_encode(const Parameters *parameters, Buffer *out);
