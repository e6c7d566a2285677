#include "forces/ewald/slabs/slab.h"

bool slab_is_mesh_rank(const Slab *slab, int rank) {
  return rank >= slab->first_rank;
}

int slab_start(const Slab *slab, int axis, int rank) {
  return share_start(slab->mesh->bricks.size[axis], slab->count, max_int(rank - slab->first_rank, 0));
}

static int width_of(const Slab *slab, int axis, int rank) {
  return slab_start(slab, axis, rank + 1) - slab_start(slab, axis, rank);
}

saltus_status slab_create(const Mesh *mesh, Slab *slab, saltus_error *error) {
  const Decomposition *decomposition = mesh->decomposition;
  const int *size = mesh->bricks.size;
  const int rank_count = ranks_count(decomposition->ranks);
  const int rank = ranks_index(decomposition->ranks);
  const int count =
      decomposition->mesh_ranks ? decomposition->mesh_ranks : min_int(rank_count, min_int(size[0], size[1]));
  if (count > min_int(size[0], size[1])) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "-npme is %d, and the PME grid that Saltus chose is %d x %d x %d. Take fewer, or use -notunepme.",
                count, size[0], size[1], size[2]);
  }
  *slab = (Slab){.mesh = mesh,
                 .count = count,
                 .first_rank = rank_count - count,
                 .charge = mesh->charge,
                 .potential = mesh->potential};
  slab->planes = width_of(slab, 0, rank);
  slab->first_row = slab_start(slab, 1, rank);
  slab->rows = width_of(slab, 1, rank);
  if (!decomposition->ranks) return SALTUS_OK;
  const size_t points = (size_t)slab->planes * size[1] * size[2];
  TRY(saltus_buffer_create(mesh->device->handle, points * sizeof(int), &slab->charge, error));
  return saltus_buffer_create(mesh->device->handle, points * sizeof(float), &slab->potential, error);
}

static saltus_status create_buffer(const Slab *slab, size_t bytes_each, int axis, MessageBuffer *message,
                                   saltus_error *error) {
  Decomposition *decomposition = slab->mesh->decomposition;
  TRY(message_buffer_create(decomposition, message, error));
  for (int rank = 0; rank < ranks_count(decomposition->ranks); rank++)
    message->messages[rank].bytes = bytes_each * width_of(slab, axis, rank);
  return message_buffer_lay_out(decomposition, message, error);
}

saltus_status slab_create_buffers(const Slab *slab, size_t line_bytes, MessageBuffer *by_plane, MessageBuffer *by_row,
                                  saltus_error *error) {
  TRY(create_buffer(slab, line_bytes * slab->planes, 1, by_plane, error));
  *by_row = *by_plane;
  return slab->mesh->decomposition->ranks ? create_buffer(slab, line_bytes * slab->rows, 0, by_row, error) : SALTUS_OK;
}
