/* What Saltus adds to a checkpoint so that a resumed run repeats the unbroken one bit for bit. docs/formats.md gives
 * the layout. A version that has been released must be read for ever: change the layout only under a new number. */
#ifndef SALTUS_RUN_TRAILER_H
#define SALTUS_RUN_TRAILER_H

#include "formats/checkpoint.h"

enum { TRAILER_VERSION = 1 };

/* `origin` is Report.origin of the checkpoint's step. The energy sums need no place here: a .cpt has them unrounded. */
saltus_status trailer_encode(const RunInput *input, const State *origin, int64_t checkpoint_step, Buffer *out,
                             saltus_error *error);

/* Whether the checkpoint's run had this input, but for nsteps. */
bool trailer_is_of(const Checkpoint *checkpoint, const RunInput *input);

/* What the trailer lacks is as in the checkpoint proper. */
saltus_status trailer_decode(const Checkpoint *checkpoint, Arena *arena, State *origin, saltus_error *error);

/* A whole state as the engine needs it, to pass between runs. It is unpacked into one of the same sizes, from bytes
 * that may go on after it. */
saltus_status trailer_pack(const State *state, Buffer *out, saltus_error *error);
saltus_status trailer_unpack(const void *bytes, size_t size, State *state, saltus_error *error);

#endif
