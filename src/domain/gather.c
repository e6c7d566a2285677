#include "domain/gather.h"

#include "domain/runs.h"

typedef struct Entry {
  int32_t atom;
  Vec value;
} Entry;

static saltus_status gather(const System *system, const saltus_buffer *own, const int32_t *atoms, int count, Vec *whole,
                            Arena *scratch, saltus_error *error) {
  Vec *values = NULL;
  Entry *entries = NULL;
  int64_t *sent = NULL;
  Runs received;
  ALLOCATE(scratch, values, count, error);
  ALLOCATE(scratch, entries, count, error);
  ALLOCATE(scratch, sent, ranks_count(system->ranks), error);
  TRY(saltus_download(system->stream, values, own, 0, count * sizeof *values, error));
  for (int i = 0; i < count; i++) entries[i] = (Entry){atoms[i], values[i]};
  sent[0] = count;
  TRY(runs_exchange(system->ranks, entries, sent, sizeof *entries, scratch, &received, error));
  const Entry *all = received.elements;
  for (int i = 0; i < received.total; i++) whole[all[i].atom] = all[i].value;
  return SALTUS_OK;
}

saltus_status gather_vectors(const System *system, const saltus_buffer *own, const int32_t *atoms, int count,
                             Vec *whole, saltus_error *error) {
  Arena scratch = {0};
  const saltus_status status = gather(system, own, atoms, count, whole, &scratch, error);
  arena_release(&scratch);
  return status;
}
