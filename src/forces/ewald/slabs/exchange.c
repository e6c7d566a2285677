#include "forces/ewald/slabs/exchange.h"

#include "forces/ewald/mesh/local_grid.h"

enum { ROW_THREADS = 64, REACH_THREADS = 128, REACH_SHARE = 2048 };

struct GridExchange {
  Mesh *mesh;
  const Slab *slab;
  int rank, rank_count;
  LocalGrid *local_grids; /* in this step: its own, and on a mesh rank those of all */
  Message *sends, *receives;
  saltus_buffer *reach;
  MessageBuffer local_grid, pieces; /* this rank's local grid, and the others' pieces of its slab */
  saltus_kernel *find_reach, *move_piece;
};

/* How many of the local grid's planes lie before a rank's slab. */
static int planes_before(const GridExchange *self, const LocalGrid *local_grid, int rank) {
  const int x = slab_start(self->slab, 0, rank);
  const int wrapped = local_grid_wrapped_planes(local_grid, self->mesh->bricks.size[0]);
  return min_int(x, wrapped) + min_int(max_int(x - local_grid->start[0], 0), local_grid->extent[0] - wrapped);
}

static size_t piece_bytes(const GridExchange *self, const LocalGrid *local_grid, int rank) {
  const int planes = planes_before(self, local_grid, rank + 1) - planes_before(self, local_grid, rank);
  return sizeof(int) * planes * local_grid->extent[1] * local_grid->extent[2];
}

/* With a cell to spare on each side, since another kernel may round the coordinates differently. */
static LocalGrid local_grid_of(const Bricks *bricks, const Reach *reach) {
  LocalGrid local_grid = {0};
  for (int d = 0; d < 3 && reach->end[0] > 0; d++) {
    const int size = bricks->size[d];
    const int lowest = size - reach->before_end[d];
    local_grid.extent[d] = min_int(max_int(reach->end[d] - lowest, 0) + bricks->order + 1, size);
    local_grid.start[d] = local_grid.extent[d] == size ? 0 : (reach->origin[d] + lowest + size - 1) % size;
    if (local_grid.extent[d] == size && d > 0 && bricks->in_local_grid) local_grid.extent[d] += bricks->order - 1;
  }
  return local_grid;
}

static saltus_status find_local_grid(GridExchange *self, const StepContext *context, saltus_error *error) {
  const Locals *locals = &self->mesh->decomposition->locals;
  Reach reach;
  TRY(saltus_clear(context->queue.stream, self->reach, error));
  TRY(SALTUS_LAUNCH(context->queue.stream, self->find_reach,
                    saltus_config_blocks(self->find_reach, divide_up(locals->home, REACH_SHARE), REACH_THREADS, 0),
                    error, locals->home, (int)REACH_SHARE, SALTUS_STRUCT(locals->middle), context->xq, context->cell,
                    self->reach));
  TRY(saltus_download(context->queue.stream, &reach, self->reach, 0, sizeof reach, error));
  self->local_grids[self->rank] = self->mesh->local_grid = local_grid_of(&self->mesh->bricks, &reach);
  for (int rank = 0; rank < self->rank_count; rank++)
    self->local_grid.messages[rank].bytes = piece_bytes(self, &self->mesh->local_grid, rank);
  return message_buffer_lay_out(self->mesh->decomposition, &self->local_grid, error);
}

static saltus_status share_local_grids(GridExchange *self, saltus_error *error) {
  TRY(ranks_exchange(self->mesh->decomposition->ranks, &self->mesh->local_grid, self->sends, self->local_grids,
                     self->receives, error));
  for (int rank = 0; rank < self->rank_count; rank++)
    self->pieces.messages[rank].bytes = piece_bytes(self, &self->local_grids[rank], self->rank);
  return message_buffer_lay_out(self->mesh->decomposition, &self->pieces, error);
}

/* A GPU has a block for each row, and a CPU one for each plane. */
static saltus_status move_piece(const GridExchange *self, saltus_stream *stream, Piece piece, size_t bytes,
                                saltus_buffer *grid, saltus_buffer *message, saltus_error *error) {
  if (bytes == 0) return SALTUS_OK;
  const int64_t rows = (int64_t)(bytes / sizeof(int)) / piece.local_grid.extent[2];
  const int share = self->mesh->device->simd == SIMD_NONE ? 1 : piece.local_grid.extent[1];
  return SALTUS_LAUNCH(stream, self->move_piece, saltus_config_blocks(self->move_piece, rows / share, ROW_THREADS, 0),
                       error, SALTUS_STRUCT(piece), share, grid, message);
}

static saltus_status move_local_grid(const GridExchange *self, saltus_stream *stream, int move, saltus_buffer *grid,
                                     saltus_error *error) {
  if (self->mesh->bricks.in_local_grid) return SALTUS_OK;
  const Piece whole = {.local_grid = self->mesh->local_grid, .move = move};
  return move_piece(self, stream, whole, saltus_buffer_size(self->local_grid.buffer), grid, self->local_grid.buffer,
                    error);
}

static saltus_status move_pieces(const GridExchange *self, saltus_stream *stream, int move, saltus_buffer *slab,
                                 saltus_error *error) {
  for (int rank = 0; rank < self->rank_count; rank++) {
    const Message message = self->pieces.messages[rank];
    const Piece piece = {.local_grid = self->local_grids[rank],
                         .first_plane = planes_before(self, &self->local_grids[rank], self->rank),
                         .grid_start = slab_start(self->slab, 0, self->rank),
                         .message_start = (int)(message.offset / sizeof(int)),
                         .move = move};
    TRY(move_piece(self, stream, piece, message.bytes, slab, self->pieces.buffer, error));
  }
  return SALTUS_OK;
}

static saltus_status collect_charge(const GridExchange *self, saltus_stream *stream, saltus_error *error) {
  TRY(move_local_grid(self, stream, PIECE_TAKE, self->mesh->charge, error));
  TRY(transfer_messages(self->mesh->decomposition, stream, &self->local_grid, &self->pieces, error));
  return move_pieces(self, stream, PIECE_ADD, self->slab->charge, error);
}

static saltus_status return_potential(const GridExchange *self, saltus_stream *stream, saltus_error *error) {
  TRY(move_pieces(self, stream, PIECE_GET, self->slab->potential, error));
  TRY(transfer_messages(self->mesh->decomposition, stream, &self->pieces, &self->local_grid, error));
  return move_local_grid(self, stream, PIECE_PUT, self->mesh->potential, error);
}

saltus_status grid_exchange_find_own(GridExchange *exchange, const StepContext *context, saltus_error *error) {
  TIMED(context->queue, "PME: own local grid", error, find_local_grid(exchange, context, error));
  return SALTUS_OK;
}

saltus_status grid_exchange_collect_charge(GridExchange *exchange, Queue queue, saltus_error *error) {
  TIMED(queue, "PME: local grids", error, share_local_grids(exchange, error));
  TIMED(queue, "PME: charge to the slabs", error, collect_charge(exchange, queue.stream, error));
  return SALTUS_OK;
}

saltus_status grid_exchange_return_potential(const GridExchange *exchange, Queue queue, saltus_error *error) {
  TIMED(queue, "PME: potential from the slabs", error, return_potential(exchange, queue.stream, error));
  return SALTUS_OK;
}

saltus_status grid_exchange_create(Mesh *mesh, const Slab *slab, GridExchange **exchange, saltus_error *error) {
  Device *device = mesh->device;
  Decomposition *decomposition = mesh->decomposition;
  NEW(&device->arena, GridExchange, self, 1, error);
  *self = (GridExchange){.mesh = mesh,
                         .slab = slab,
                         .rank = ranks_index(decomposition->ranks),
                         .rank_count = ranks_count(decomposition->ranks)};
  *exchange = self;
  ALLOCATE(&device->arena, self->local_grids, self->rank_count, error);
  ALLOCATE(&device->arena, self->sends, self->rank_count, error);
  ALLOCATE(&device->arena, self->receives, self->rank_count, error);
  for (int rank = 0; rank < self->rank_count; rank++) {
    if (rank == self->rank) continue;
    if (slab_is_mesh_rank(slab, rank)) self->sends[rank] = (Message){0, sizeof(LocalGrid)};
    if (slab_is_mesh_rank(slab, self->rank))
      self->receives[rank] = (Message){rank * sizeof(LocalGrid), sizeof(LocalGrid)};
  }
  TRY(saltus_buffer_create(device->handle, sizeof(Reach), &self->reach, error));
  TRY(message_buffer_create(decomposition, &self->local_grid, error));
  if (mesh->bricks.in_local_grid) mesh->charge = mesh->potential = self->local_grid.buffer;
  TRY(message_buffer_create(decomposition, &self->pieces, error));
  const KernelName kernels[] = {{"pme_reach", &self->find_reach}, {"pme_move_piece", &self->move_piece}, {0}};
  return device_build(device, PROGRAM_SOURCE(pme_exchange), &mesh->bricks, sizeof mesh->bricks, NULL, kernels, error);
}
