#include "domain/nccl.h"

#include <math.h>

#include "base/clock.h"
#include "device/backend/support.h"
#include "device/sharing.h"
#include "domain/sample.h"

struct Nccl {
  const Decomposition *decomposition;
  NcclApi api;
  void *communicator;
  double deadline;       /* of the waits */
  saltus_stream *stream; /* whose work is waited for, or NULL */
};

bool nccl_load(NcclApi *api) {
#define NCCL_SYMBOL(result, name, ...) {"nccl" #name, offsetof(NcclApi, name)},
  static const Symbol symbols[] = {NCCL_FUNCTIONS(NCCL_SYMBOL)};
  return library_load("libnccl.so.2", symbols, COUNT_OF(symbols), api, NULL) == SALTUS_OK;
}

static saltus_status check(const Nccl *nccl, int code, saltus_error *error) {
  if (code == NCCL_SUCCESS || code == NCCL_IN_PROGRESS) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_DEVICE, "NCCL failed: %s. SALTUS_HALO_ROUTE=pinned does without it.",
              nccl->api.GetErrorString(code));
}

/* A stream has NCCL's work only once that is no longer in progress on the host. */
static saltus_status poll_progress(void *self, bool *done, saltus_error *error) {
  const Nccl *nccl = self;
  int state = NCCL_SUCCESS;
  TRY(check(nccl, nccl->api.CommGetAsyncError(nccl->communicator, &state), error));
  TRY(check(nccl, state, error));
  *done = state == NCCL_SUCCESS;
  if (*done && nccl->stream) TRY(saltus_stream_query(nccl->stream, done, error));
  return *done || wall_seconds() < nccl->deadline ? SALTUS_OK : FAIL(error, SALTUS_ERROR_DEVICE, "NCCL is stuck.");
}

static saltus_status await(Nccl *nccl, saltus_stream *stream, saltus_error *error) {
  nccl->stream = stream;
  return ranks_await(nccl->decomposition->ranks, poll_progress, nccl, error);
}

/* This also ends kernels that wait for another rank. */
static void end_communicator(Nccl *nccl) {
  const saltus_device *device = nccl->decomposition->device->handle;
  void *earlier = device_enter(device);
  if (nccl->communicator) (void)nccl->api.CommAbort(nccl->communicator);
  nccl->communicator = NULL;
  device_leave(device, earlier);
}

static saltus_status enqueue(const Nccl *nccl, void *stream, const char *outbox, const Message *sent, char *inbox,
                             const Message *received, saltus_error *error) {
  const NcclApi *api = &nccl->api;
  for (int rank = 0; rank < ranks_count(nccl->decomposition->ranks); rank++) {
    const Message out = sent[rank], in = received[rank];
    if (out.bytes > 0)
      TRY(check(nccl, api->Send(outbox + out.offset, out.bytes, NCCL_UINT8, rank, nccl->communicator, stream), error));
    if (in.bytes > 0)
      TRY(check(nccl, api->Recv(inbox + in.offset, in.bytes, NCCL_UINT8, rank, nccl->communicator, stream), error));
  }
  return SALTUS_OK;
}

saltus_status nccl_exchange(Nccl *nccl, saltus_stream *stream, const saltus_buffer *outbox, const Message *sent,
                            saltus_buffer *inbox, const Message *received, saltus_error *error) {
  if (!nccl->communicator) return FAIL(error, SALTUS_ERROR_DEVICE, "NCCL has failed before.");
  const saltus_device *device = nccl->decomposition->device->handle;
  void *earlier = device_enter(device);
  saltus_status status = check(nccl, nccl->api.GroupStart(), error);
  if (status == SALTUS_OK) {
    status = enqueue(nccl, stream_handle(stream), buffer_handle(outbox), sent, buffer_handle(inbox), received, error);
    const int code = nccl->api.GroupEnd();
    if (status == SALTUS_OK) status = check(nccl, code, error);
  }
  if (status == SALTUS_OK) status = await(nccl, stream, error);
  device_leave(device, earlier);
  if (status != SALTUS_OK) end_communicator(nccl);
  return status;
}

static bool joins(Nccl *nccl, const NcclId *id) {
  const Decomposition *decomposition = nccl->decomposition;
  NcclConfig config = {sizeof config, NCCL_CONFIG_MAGIC, NCCL_CONFIG_VERSION, .blocking = 0};
  void *earlier = device_enter(decomposition->device->handle);
  const int code = nccl->api.CommInitRankConfig(&nccl->communicator, ranks_count(decomposition->ranks), *id,
                                                ranks_index(decomposition->ranks), &config);
  const bool has_joined = check(nccl, code, NULL) == SALTUS_OK && await(nccl, NULL, NULL) == SALTUS_OK;
  device_leave(decomposition->device->handle, earlier);
  return has_joined;
}

static saltus_status pass_sample_on(Nccl *nccl, bool *arrives, saltus_error *error) {
  const Device *device = nccl->decomposition->device;
  const int count = ranks_count(nccl->decomposition->ranks), own = ranks_index(nccl->decomposition->ranks);
  const int previous = (own + count - 1) % count;
  SCRATCH_ARENA(scratch);
  NEW(scratch, uint32_t, words, 2 * SAMPLE_WORDS, error);
  NEW(scratch, Message, sent, count, error);
  NEW(scratch, Message, received, count, error);
  sent[(own + 1) % count] = (Message){0, SAMPLE_BYTES};
  received[previous] = (Message){SAMPLE_BYTES, SAMPLE_BYTES};
  sample_fill(own, words);
  saltus_buffer *both = NULL;
  TRY(device_store(device, words, 2 * (size_t)SAMPLE_BYTES, &both, error));
  *arrives = nccl_exchange(nccl, device->stream, both, sent, both, received, NULL) == SALTUS_OK &&
             saltus_download(device->stream, words, both, SAMPLE_BYTES, SAMPLE_BYTES, NULL) == SALTUS_OK &&
             sample_is_whole(previous, words);
  return SALTUS_OK;
}

static saltus_status try_together(Nccl *nccl, double seconds, bool *can, saltus_error *error) {
  Ranks *ranks = nccl->decomposition->ranks;
  NcclId id = {{0}};
  *can = ranks_index(ranks) > 0 || nccl->api.GetUniqueId(&id) == NCCL_SUCCESS;
  TRY(ranks_broadcast(ranks, 0, &id, sizeof id, error));
  TRY(ranks_all_agree(ranks, can, error));
  nccl->deadline = wall_seconds() + seconds;
  *can = *can && joins(nccl, &id);
  TRY(ranks_all_agree(ranks, can, error));
  nccl->deadline = wall_seconds() + seconds;
  if (*can) TRY(pass_sample_on(nccl, can, error));
  nccl->deadline = INFINITY; /* in a run, another rank may wait for a file or a compiler */
  return ranks_all_agree(ranks, can, error);
}

saltus_status nccl_create(const Decomposition *decomposition, const NcclApi *api, double seconds, Nccl **nccl,
                          bool *can, saltus_error *error) {
  *nccl = NULL;
  NEW(&decomposition->device->arena, Nccl, self, 1, error);
  *self = (Nccl){.decomposition = decomposition, .api = *api};
  const saltus_status status = try_together(self, seconds, can, error);
  if (status == SALTUS_OK && *can) *nccl = self;
  if (!*nccl) end_communicator(self);
  return status;
}

/* What a rank has sent may still be on its way until all have come here. */
void nccl_close(Nccl *nccl) {
  (void)ranks_barrier(nccl->decomposition->ranks, NULL);
  end_communicator(nccl);
}
