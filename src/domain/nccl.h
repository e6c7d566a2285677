/* The route of domain/transfer.h between CUDA devices on any machines, by NCCL. No call of it blocks, so a rank that
 * waits for another still hears the alarm. */
#pragma once

#include "domain/nccl_api.h"
#include "system/decomposition.h"

typedef struct Nccl Nccl;

/* Whether it is installed. For this rank alone. */
bool nccl_load(NcclApi *api);

/* `can`: whether all ranks have joined, and each one's sample has arrived whole at the next, within `seconds` for each
 * of these. NCCL refuses ranks that share a card. Unless it can, `*nccl` is NULL. */
saltus_status nccl_create(const Decomposition *decomposition, const NcclApi *api, double seconds, Nccl **nccl,
                          bool *can, saltus_error *error);
void nccl_close(Nccl *nccl);

/* After a failure the route is closed, and nothing of it is left in the stream. */
saltus_status nccl_exchange(Nccl *nccl, saltus_stream *stream, const saltus_buffer *outbox, const Message *sent,
                            saltus_buffer *inbox, const Message *received, saltus_error *error);
