#include "forces/bonded/divided.h"

/* One domain's. Each of its chunks has copies of its own atoms. */
typedef struct Share {
  saltus_kernel *kernel;
  ChunkBuffers chunks;
  int count;
} Share;

struct DividedChunks {
  Regions *regions;
  Share shares[MOST_LOCAL_DOMAINS];
};

static saltus_status download(const Device *device, const saltus_buffer *buffer, Arena *arena, int **words,
                              saltus_error *error) {
  const size_t bytes = saltus_buffer_size(buffer);
  ALLOCATE_UNSET(arena, *words, bytes / sizeof **words, error);
  return saltus_download(device->stream, *words, buffer, 0, bytes, error);
}

static saltus_status copy_buffer(const Device *from, const saltus_buffer *buffer, const Device *to,
                                 saltus_buffer **copy, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  int *words = NULL;
  TRY(download(from, buffer, scratch, &words, error));
  return device_store(to, words, saltus_buffer_size(buffer), copy, error);
}

/* What the domains of a card have in common. */
static saltus_status set_up_card(const Device *first, const Device *own, const saltus_program_source *program,
                                 const BondedModel *model, ChunkBuffers whole, Share *share, saltus_error *error) {
  TRY(copy_buffer(first, whole.terms, own, &share->chunks.terms, error));
  TRY(copy_buffer(first, whole.parameters, own, &share->chunks.parameters, error));
  TRY(copy_buffer(first, whole.cmap, own, &share->chunks.cmap, error));
  return device_build(own, program, model, sizeof *model, NULL, (KernelName[]){{"bonded_forces", &share->kernel}, {0}},
                      error);
}

/* Changes the `headers` of the share's chunks, so that they count their atoms from the first one's. */
static saltus_status take_chunks(DividedChunks *self, int domain, const Device *own, size_t header_size, int *headers,
                                 const int *atoms, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  Share *share = &self->shares[domain];
  const int first_atom = share->count > 0 ? headers[HEADER_FIRST_ATOM] : 0;
  int atom_count = 0;
  for (int *header = headers; header < headers + share->count * header_size; header += header_size) {
    header[HEADER_FIRST_ATOM] -= first_atom;
    atom_count += header[HEADER_ATOM_COUNT];
  }
  NEW(scratch, int, places, atom_count, error);
  for (int place = 0; place < atom_count; place++) places[place] = place;
  share->chunks.headers = share->chunks.atoms = NULL;
  TRY(device_store(own, headers, share->count * header_size * sizeof *headers, &share->chunks.headers, error));
  TRY(device_store(own, places, atom_count * sizeof *places, &share->chunks.atoms, error));
  return regions_fix_atoms(self->regions, domain, atoms + first_atom, atom_count, error);
}

saltus_status chunks_divide(Cards *cards, Regions *regions, const saltus_program_source *program,
                            const BondedModel *model, ChunkBuffers whole, int count, DividedChunks **divided,
                            saltus_error *error) {
  SCRATCH_ARENA(scratch);
  NEW(&cards->first->arena, DividedChunks, self, 1, error);
  self->regions = regions;
  int *headers = NULL;
  int *atoms = NULL;
  TRY(download(cards->first, whole.headers, scratch, &headers, error));
  TRY(download(cards->first, whole.atoms, scratch, &atoms, error));
  const size_t header_size = (size_t)model->header_size;
  for (int d = 1, taken = 0; d < cards->domain_count; taken += self->shares[d++].count) {
    const Device *own = cards_device_of(cards, d);
    if (d > 1 && own == cards_device_of(cards, d - 1)) {
      self->shares[d] = self->shares[d - 1];
    } else {
      TRY(set_up_card(cards->first, own, program, model, whole, &self->shares[d], error));
    }
    self->shares[d].count = (count - taken) / (cards->domain_count - d);
    TRY(take_chunks(self, d, own, header_size, headers + taken * header_size, atoms, error));
  }
  *divided = self;
  return SALTUS_OK;
}

static saltus_status compute_share(void *self, int domain, PairList *list, const StepContext *context,
                                   saltus_error *error) {
  (void)list;
  const Share *share = &((DividedChunks *)self)->shares[domain];
  return chunks_enqueue(share->kernel, &share->chunks, share->count, context, error);
}

saltus_status divided_chunks_compute(DividedChunks *divided, const StepContext *context, saltus_error *error) {
  return regions_compute_fixed(divided->regions, context, compute_share, divided, error);
}
