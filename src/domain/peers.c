#include "domain/peers.h"

#include "domain/sample.h"

/* CUDA shares whole blocks of this size. */
enum { LEAST_SHARED_BYTES = 2 << 20 };

/* A shared buffer only grows, so its size names it. */
typedef struct Header {
  PeerKey key;
  size_t shared_bytes, offset;
} Header;

struct Peers {
  const Decomposition *decomposition;
  Header own;
  saltus_buffer **shared; /* of each rank */
  Header *sent, *received;
  Message *to, *from;
};

/* Others may still have the smaller shared buffer open, so that lasts as long as the device. */
static saltus_status make_shared(Peers *peers, size_t bytes, saltus_error *error) {
  saltus_buffer **own = &peers->shared[ranks_index(peers->decomposition->ranks)];
  if (*own && bytes <= peers->own.shared_bytes) return SALTUS_OK;
  peers->own.shared_bytes = LEAST_SHARED_BYTES;
  while (peers->own.shared_bytes < bytes) peers->own.shared_bytes *= 2;
  TRY(saltus_buffer_create(peers->decomposition->device->handle, peers->own.shared_bytes, own, error));
  return buffer_export(*own, &peers->own.key, error);
}

static saltus_status open_shared(Peers *peers, int rank, saltus_error *error) {
  const Header *header = &peers->received[rank];
  if (peers->shared[rank] && saltus_buffer_size(peers->shared[rank]) == header->shared_bytes) return SALTUS_OK;
  saltus_buffer_destroy(peers->shared[rank]);
  return buffer_import(peers->decomposition->device->handle, &header->key, header->shared_bytes, &peers->shared[rank],
                       error);
}

static bool offer_sample(Peers *peers, uint32_t *words) {
  const int own = ranks_index(peers->decomposition->ranks);
  sample_fill(own, words);
  return make_shared(peers, 0, NULL) == SALTUS_OK &&
         saltus_upload(peers->decomposition->device->stream, peers->shared[own], 0, words, SAMPLE_BYTES, NULL) ==
             SALTUS_OK;
}

/* By the kind of copy that peers_exchange makes. With an IOMMU or a PCIe switch in the way, such a copy can succeed and
 * bring other data. */
static bool sample_arrives(Peers *peers, int rank, saltus_buffer *inbox, uint32_t *words) {
  saltus_stream *stream = peers->decomposition->device->stream;
  return open_shared(peers, rank, NULL) == SALTUS_OK &&
         saltus_copy(stream, inbox, 0, peers->shared[rank], 0, SAMPLE_BYTES, NULL) == SALTUS_OK &&
         saltus_download(stream, words, inbox, 0, SAMPLE_BYTES, NULL) == SALTUS_OK && sample_is_whole(rank, words);
}

static saltus_status exchange_samples(Peers *peers, bool *can, saltus_error *error) {
  const Decomposition *decomposition = peers->decomposition;
  saltus_buffer *inbox = NULL;
  NEW(&decomposition->device->arena, uint32_t, words, SAMPLE_WORDS, error);
  *can = offer_sample(peers, words);
  TRY(ranks_all_gather(decomposition->ranks, &peers->own, sizeof peers->own, peers->received, error));
  TRY(saltus_buffer_create(decomposition->device->handle, SAMPLE_BYTES, &inbox, error));
  for (int rank = 0; rank < ranks_count(decomposition->ranks) && *can; rank++)
    *can = sample_arrives(peers, rank, inbox, words);
  saltus_buffer_destroy(inbox);
  return SALTUS_OK;
}

saltus_status peers_create(const Decomposition *decomposition, Peers **peers, bool *can, saltus_error *error) {
  const int count = ranks_count(decomposition->ranks);
  NEW(&decomposition->device->arena, Peers, self, 1, error);
  self->shared = (saltus_buffer **)arena_take(&decomposition->device->arena, count, sizeof(saltus_buffer *), error);
  if (!self->shared) return SALTUS_ERROR_MEMORY;
  ALLOCATE(&decomposition->device->arena, self->sent, count, error);
  ALLOCATE(&decomposition->device->arena, self->received, count, error);
  ALLOCATE(&decomposition->device->arena, self->to, count, error);
  ALLOCATE(&decomposition->device->arena, self->from, count, error);
  self->decomposition = decomposition;
  *peers = self;
  return exchange_samples(self, can, error);
}

/* CUDA leaves undefined what happens if memory is freed while another process has it open. */
void peers_close(Peers *peers) {
  Ranks *ranks = peers->decomposition->ranks;
  for (int rank = 0; rank < ranks_count(ranks); rank++) {
    if (rank == ranks_index(ranks)) continue;
    saltus_buffer_destroy(peers->shared[rank]);
    peers->shared[rank] = NULL;
  }
  (void)ranks_barrier(ranks, NULL);
}

saltus_status peers_exchange(Peers *peers, saltus_stream *stream, const saltus_buffer *outbox, const Message *sent,
                             saltus_buffer *inbox, const Message *received, saltus_error *error) {
  Ranks *ranks = peers->decomposition->ranks;
  const size_t bytes = saltus_buffer_size(outbox) - sent->offset;
  TRY(make_shared(peers, bytes, error));
  TRY(saltus_copy(stream, peers->shared[ranks_index(ranks)], 0, outbox, sent->offset, bytes, error));
  for (int rank = 0; rank < ranks_count(ranks); rank++) {
    peers->sent[rank] = peers->own;
    peers->sent[rank].offset = sent[rank].offset - sent->offset;
    peers->to[rank] = (Message){rank * sizeof(Header), sent[rank].bytes ? sizeof(Header) : 0};
    peers->from[rank] = (Message){rank * sizeof(Header), received[rank].bytes ? sizeof(Header) : 0};
  }
  TRY(saltus_stream_wait(stream, error));
  TRY(ranks_exchange(ranks, peers->sent, peers->to, peers->received, peers->from, error));
  for (int rank = 0; rank < ranks_count(ranks); rank++) {
    if (received[rank].bytes == 0) continue;
    TRY(open_shared(peers, rank, error));
    TRY(saltus_copy(stream, inbox, received[rank].offset, peers->shared[rank], peers->received[rank].offset,
                    received[rank].bytes, error));
  }
  /* The headers go back, to say that the shared buffer may be used again. */
  TRY(saltus_stream_wait(stream, error));
  return ranks_exchange(ranks, peers->received, peers->from, peers->sent, peers->to, error);
}
