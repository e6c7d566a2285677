/* PLUMED does not name its outputs. They are the files that the process writes to once PLUMED has read its input, and
 * did not before. */
#pragma once

#include "formats/buffer.h"

/* Appends a line for each plain file that is open for writing and is no line of `known`, which may be NULL. Names lead
 * from the working folder, so that they hold for a copy of it. `out` then ends in a zero byte. */
saltus_status open_files_list(const Buffer *known, Buffer *out, saltus_error *error);

/* Fails if a write to one of these has failed. PLUMED never looks, so only its stream remembers. */
saltus_status open_files_check(const Buffer *listed, saltus_error *error);
