/* The chunks that every step needs, shared out among all domains of a process but the first. Each term's force is
 * rounded by itself, so no bit depends on where that is done. */
#pragma once

#include "domain/cards/regions.h"
#include "forces/bonded/layout.h"

/* What bonded_forces takes. */
typedef struct ChunkBuffers {
  saltus_buffer *headers, *atoms, *terms, *parameters, *cmap;
} ChunkBuffers;

typedef struct DividedChunks DividedChunks;

/* For the first `count` of the first card's chunks, which may name atoms nowhere else. The result ends with that card.
 */
saltus_status chunks_divide(Cards *cards, Regions *regions, const saltus_program_source *program,
                            const BondedModel *model, ChunkBuffers whole, int count, DividedChunks **divided,
                            saltus_error *error);

/* Only the forces. */
saltus_status divided_chunks_compute(DividedChunks *divided, const StepContext *context, saltus_error *error);

static inline saltus_status chunks_enqueue(const saltus_kernel *bonded_forces, const ChunkBuffers *chunks, int count,
                                           const StepContext *context, saltus_error *error) {
  ENQUEUE(context->queue, "Bonded", bonded_forces, saltus_config_blocks(bonded_forces, count, CHUNK_THREADS, 0), error,
          chunks->headers, chunks->atoms, chunks->terms, chunks->parameters, chunks->cmap, context->xq, context->cell,
          context->force, context->force_scale);
  return SALTUS_OK;
}
