#include "domain/transfer.h"

#include <stdlib.h>

#include "domain/nccl.h"
#include "domain/peers.h"

typedef enum Route { ROUTE_PEER, ROUTE_NCCL, ROUTE_MPI, ROUTE_PINNED, ROUTE_COUNT } Route;

static const struct {
  const char *name, *words;
} ROUTES[ROUTE_COUNT] = {{"peer", "device to device, by peer access"},
                         {"nccl", "device to device, by NCCL"},
                         {"mpi", "device to device, by GPU-aware MPI"},
                         {"pinned", "through pinned memory"}};

static const double NCCL_START_SECONDS = 60;

typedef struct Transfer {
  Route route;
  Peers *peers;
  Nccl *nccl;
  Message *sent, *received; /* those of a delivery, without the rank's own */
  Traffic traffic;
} Transfer;

static saltus_status try_route(const Decomposition *decomposition, const char *named, bool *can, saltus_error *error) {
  Transfer *transfer = decomposition->transfer;
  const bool is_cuda = saltus_device_get_info(decomposition->device->handle)->backend == SALTUS_BACKEND_CUDA;
  /* CUDA opens only another process's memory by a key. */
  const bool are_processes = is_cuda && !ranks_are_threads(decomposition->ranks);
  const bool possible[ROUTE_COUNT] = {are_processes && ranks_share_node(decomposition->ranks), are_processes,
                                      is_cuda && ranks_take_cuda(decomposition->ranks), true};
  *can = possible[transfer->route] && (!named || strcmp(named, ROUTES[transfer->route].name) == 0);
  NcclApi api;
  if (*can && transfer->route == ROUTE_NCCL) *can = nccl_load(&api);
  TRY(ranks_all_agree(decomposition->ranks, can, error));
  if (*can && transfer->route == ROUTE_NCCL)
    return nccl_create(decomposition, &api, NCCL_START_SECONDS, &transfer->nccl, can, error);
  if (!*can || transfer->route != ROUTE_PEER) return SALTUS_OK;
  TRY(peers_create(decomposition, &transfer->peers, can, error));
  return ranks_all_agree(decomposition->ranks, can, error);
}

/* Each rank plans the lists for its own device, and does the couplings' arithmetic on it. */
static saltus_status check_alike(const Decomposition *decomposition, saltus_error *error) {
  const saltus_device_info *own = saltus_device_get_info(decomposition->device->handle);
  saltus_backend first = own->backend;
  TRY(ranks_broadcast(decomposition->ranks, 0, &first, sizeof first, error));
  if (first == own->backend) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
              "It has the device %s, and the first rank has %s. Give all the same kind, with -device.", own->label,
              saltus_backend_name(first));
}

saltus_status transfer_open(Decomposition *decomposition, saltus_error *error) {
  const char *named = getenv("SALTUS_HALO_ROUTE");
  TRY(check_alike(decomposition, error));
  NEW(&decomposition->device->arena, Transfer, transfer, 1, error);
  ALLOCATE(&decomposition->device->arena, transfer->sent, ranks_count(decomposition->ranks), error);
  ALLOCATE(&decomposition->device->arena, transfer->received, ranks_count(decomposition->ranks), error);
  decomposition->transfer = transfer;
  for (transfer->route = 0; transfer->route < ROUTE_COUNT; transfer->route++) {
    bool can = false;
    TRY(try_route(decomposition, named && *named ? named : NULL, &can, error));
    if (can) return SALTUS_OK;
  }
  return FAIL(error, SALTUS_ERROR_ARGUMENT,
              "SALTUS_HALO_ROUTE must be the same on all ranks, and a route that their devices have: peer, nccl, mpi "
              "or pinned.");
}

void transfer_close(const Decomposition *decomposition) {
  if (decomposition->transfer && decomposition->transfer->peers) peers_close(decomposition->transfer->peers);
  if (decomposition->transfer && decomposition->transfer->nccl) nccl_close(decomposition->transfer->nccl);
}

const char *transfer_route(const Decomposition *decomposition) {
  if (decomposition->device->simd == SIMD_NONE) return ROUTES[decomposition->transfer->route].words;
  return ranks_are_threads(decomposition->ranks) ? "from thread to thread" : "by MPI, from the ranks' own memory";
}

Traffic transfer_traffic(const Decomposition *decomposition) {
  return decomposition->transfer->traffic;
}

saltus_status message_buffer_create(const Decomposition *decomposition, MessageBuffer *packed, saltus_error *error) {
  ALLOCATE(&decomposition->device->arena, packed->messages, ranks_count(decomposition->ranks), error);
  return saltus_buffer_create(decomposition->device->handle, 0, &packed->buffer, error);
}

saltus_status message_buffer_lay_out(const Decomposition *decomposition, MessageBuffer *packed, saltus_error *error) {
  return buffer_resize(packed->buffer, messages_lay_out(decomposition->ranks, packed->messages), error);
}

/* Between a buffer of messages and its mirror, but for the rank's own message. */
static saltus_status copy_around(saltus_stream *stream, const MessageBuffer *packed, Message own, char *mirror,
                                 bool upload, saltus_error *error) {
  const size_t end = own.offset + own.bytes;
  const size_t start = packed->messages->offset;
  const Message rest[] = {{start, own.offset - start}, {end, saltus_buffer_size(packed->buffer) - end}};
  for (const Message *part = rest; part < rest + COUNT_OF(rest); part++) {
    char *host = mirror + part->offset;
    TRY(upload ? saltus_upload_async(stream, packed->buffer, part->offset, host, part->bytes, error)
               : saltus_download_async(stream, host, packed->buffer, part->offset, part->bytes, error));
  }
  return SALTUS_OK;
}

static saltus_status deliver_pinned(const Decomposition *decomposition, saltus_stream *stream,
                                    const MessageBuffer *from, const MessageBuffer *to, saltus_error *error) {
  const int own = ranks_index(decomposition->ranks);
  void *outbox = NULL;
  void *inbox = NULL;
  TRY(saltus_buffer_mirror(from->buffer, &outbox, error));
  TRY(saltus_buffer_mirror(to->buffer, &inbox, error));
  TRY(copy_around(stream, from, from->messages[own], outbox, false, error));
  TRY(saltus_stream_wait(stream, error));
  TRY(ranks_exchange(decomposition->ranks, outbox, decomposition->transfer->sent, inbox,
                     decomposition->transfer->received, error));
  return copy_around(stream, to, to->messages[own], inbox, true, error);
}

saltus_status transfer_messages(const Decomposition *decomposition, saltus_stream *stream, const MessageBuffer *from,
                                const MessageBuffer *to, saltus_error *error) {
  Transfer *transfer = decomposition->transfer;
  const int own = ranks_index(decomposition->ranks);
  memcpy(transfer->sent, from->messages, ranks_count(decomposition->ranks) * sizeof(Message));
  memcpy(transfer->received, to->messages, ranks_count(decomposition->ranks) * sizeof(Message));
  transfer->sent[own].bytes = transfer->received[own].bytes = 0;
  for (int rank = 0; rank < ranks_count(decomposition->ranks); rank++) {
    transfer->traffic.messages += transfer->sent[rank].bytes > 0;
    transfer->traffic.bytes += (int64_t)transfer->sent[rank].bytes;
  }
  TRY(saltus_copy(stream, to->buffer, to->messages[own].offset, from->buffer, from->messages[own].offset,
                  from->messages[own].bytes, error));
  if (transfer->route == ROUTE_PINNED) return deliver_pinned(decomposition, stream, from, to, error);
  if (transfer->route == ROUTE_PEER)
    return peers_exchange(transfer->peers, stream, from->buffer, transfer->sent, to->buffer, transfer->received, error);
  if (transfer->route == ROUTE_NCCL)
    return nccl_exchange(transfer->nccl, stream, from->buffer, transfer->sent, to->buffer, transfer->received, error);
  TRY(saltus_stream_wait(stream, error));
  void *earlier = device_enter(decomposition->device->handle);
  const saltus_status status = ranks_exchange(decomposition->ranks, buffer_handle(from->buffer), transfer->sent,
                                              buffer_handle(to->buffer), transfer->received, error);
  device_leave(decomposition->device->handle, earlier);
  return status;
}

saltus_status transfer_sum(const Decomposition *decomposition, saltus_stream *stream, const SumRange *ranges, int count,
                           saltus_error *error) {
  size_t bytes = 0;
  for (int r = 0; r < count; r++) bytes += ranges[r].bytes;
  SCRATCH_ARENA(scratch);
  NEW(scratch, char, values, bytes, error);
  size_t at = 0;
  for (const SumRange *range = ranges; range < ranges + count; at += range++->bytes)
    TRY(saltus_download(stream, values + at, range->buffer, range->offset, range->bytes, error));
  TRY(ranks_sum(decomposition->ranks, (int64_t *)values, at / sizeof(int64_t), error));
  at = 0;
  for (const SumRange *range = ranges; range < ranges + count; at += range++->bytes)
    TRY(saltus_upload(stream, range->buffer, range->offset, values + at, range->bytes, error));
  return SALTUS_OK;
}
