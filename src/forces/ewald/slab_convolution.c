/* The convolution across ranks. See forces/ewald/slabs.h. */
#include "device/sharing.h"
#include "forces/ewald/convolution.h"
#include "forces/ewald/slabs.h"
#include "forces/ewald/solver.h"

extern const saltus_program_source pme_slabs_program;

enum { ROW_THREADS = 64, REACH_THREADS = 128, REACH_SHARE = 2048 };

typedef struct Slabs {
  const Mesh *mesh;
  int rank_count, mesh_count;
  int own;         /* among the mesh ranks, which are the last; negative on any other */
  Window *windows; /* of each rank, in this step */
  saltus_buffer *reach;
  Tray window, pieces; /* this rank's window, and the others' pieces of its slab */
  saltus_kernel *find_reach, *move_piece, *sort_rows;

  /* On a mesh rank. */
  Solver solver;
  saltus_buffer *charge, *real, *spectrum;
  Tray rows, lines; /* the spectrum before and after the transposition */
  saltus_fft *plane_fft, *line_fft;
} Slabs;

/* Of a mesh rank's planes along x, or rows along y. Other ranks have none. */
static int start_of(const Slabs *self, int axis, int mesh_rank) {
  return share_start(self->mesh->bricks.size[axis], self->mesh_count, max_int(mesh_rank, 0));
}

static int width_of(const Slabs *self, int axis, int mesh_rank) {
  return start_of(self, axis, mesh_rank + 1) - start_of(self, axis, mesh_rank);
}

static int mesh_rank_of(const Slabs *self, int rank) {
  return rank - (self->rank_count - self->mesh_count);
}

/* How many of the window's planes lie before a mesh rank's slab. */
static int planes_before(const Slabs *self, const Window *window, int mesh_rank) {
  const int x = start_of(self, 0, mesh_rank);
  const int wrapped = window_wrapped_planes(window, self->mesh->bricks.size[0]);
  return min_int(x, wrapped) + min_int(max_int(x - window->start[0], 0), window->extent[0] - wrapped);
}

static size_t piece_bytes(const Slabs *self, const Window *window, int mesh_rank) {
  const int planes = planes_before(self, window, mesh_rank + 1) - planes_before(self, window, mesh_rank);
  return sizeof(int) * planes * window->extent[1] * window->extent[2];
}

/* With a cell to spare on each side, since another kernel may round the coordinates differently. */
static Window window_of(const Bricks *bricks, const Reach *reach) {
  Window window = {0};
  for (int d = 0; d < 3 && reach->end[0] > 0; d++) {
    const int size = bricks->size[d];
    const int lowest = size - reach->before_end[d];
    window.extent[d] = min_int(max_int(reach->end[d] - lowest, 0) + bricks->order + 1, size);
    window.start[d] = window.extent[d] == size ? 0 : (reach->origin[d] + lowest + size - 1) % size;
  }
  return window;
}

static saltus_status share_windows(Slabs *self, saltus_stream *stream, saltus_error *error) {
  const System *system = self->mesh->system;
  const Locals *locals = &system->locals;
  Reach reach;
  TRY(saltus_clear(stream, self->reach, error));
  TRY(SALTUS_LAUNCH(stream, self->find_reach,
                    saltus_config_blocks(self->find_reach, divide_up(locals->home, REACH_SHARE), REACH_THREADS, 0),
                    error, locals->home, (int)REACH_SHARE, SALTUS_STRUCT(locals->middle), system->xq, system->cell,
                    self->reach));
  TRY(saltus_download(stream, &reach, self->reach, 0, sizeof reach, error));
  const Window own = window_of(&self->mesh->bricks, &reach);
  TRY(ranks_share(system->ranks, &own, sizeof own, self->windows, error));
  for (int rank = 0; rank < self->rank_count; rank++) {
    self->window.parcels[rank].bytes = piece_bytes(self, &own, mesh_rank_of(self, rank));
    self->pieces.parcels[rank].bytes = piece_bytes(self, &self->windows[rank], self->own);
  }
  TRY(tray_lay_out(system, &self->window, error));
  return tray_lay_out(system, &self->pieces, error);
}

static saltus_status move_piece(const Slabs *self, saltus_stream *stream, Piece piece, size_t bytes,
                                saltus_buffer *grid, saltus_buffer *tray, saltus_error *error) {
  if (bytes == 0) return SALTUS_OK;
  const int64_t rows = (int64_t)(bytes / sizeof(int)) / piece.window.extent[2];
  return SALTUS_LAUNCH(stream, self->move_piece, saltus_config_blocks(self->move_piece, rows, ROW_THREADS, 0), error,
                       SALTUS_STRUCT(piece), grid, tray);
}

static saltus_status move_window(const Slabs *self, saltus_stream *stream, int move, saltus_buffer *grid,
                                 saltus_error *error) {
  const Piece whole = {.window = self->windows[ranks_index(self->mesh->system->ranks)], .move = move};
  return move_piece(self, stream, whole, saltus_buffer_size(self->window.buffer), grid, self->window.buffer, error);
}

static saltus_status move_pieces(const Slabs *self, saltus_stream *stream, int move, saltus_buffer *slab,
                                 saltus_error *error) {
  for (int rank = 0; rank < self->rank_count; rank++) {
    const Parcel parcel = self->pieces.parcels[rank];
    const Piece piece = {self->windows[rank], planes_before(self, &self->windows[rank], self->own),
                         start_of(self, 0, self->own), (int)(parcel.offset / sizeof(int)), move};
    TRY(move_piece(self, stream, piece, parcel.bytes, slab, self->pieces.buffer, error));
  }
  return SALTUS_OK;
}

static saltus_status collect_charge(const Slabs *self, saltus_stream *stream, saltus_error *error) {
  TRY(move_window(self, stream, PIECE_TAKE, self->mesh->charge, error));
  TRY(post_deliver(self->mesh->system, stream, &self->window, &self->pieces, error));
  return move_pieces(self, stream, PIECE_ADD, self->charge, error);
}

static saltus_status return_potential(const Slabs *self, saltus_stream *stream, saltus_error *error) {
  TRY(move_pieces(self, stream, PIECE_GET, self->real, error));
  TRY(post_deliver(self->mesh->system, stream, &self->pieces, &self->window, error));
  return move_window(self, stream, PIECE_PUT, self->mesh->potential, error);
}

static saltus_status transpose(const Slabs *self, saltus_stream *stream, bool back, saltus_error *error) {
  const System *system = self->mesh->system;
  const int planes = width_of(self, 0, self->own);
  const saltus_launch_config config =
      saltus_config_blocks(self->sort_rows, (int64_t)planes * self->mesh->bricks.size[1], ROW_THREADS, 0);
  if (back) TRY(post_deliver(system, stream, &self->lines, &self->rows, error));
  TRY(SALTUS_LAUNCH(stream, self->sort_rows, config, error, planes, self->mesh_count, back, self->spectrum,
                    self->rows.buffer));
  return back ? SALTUS_OK : post_deliver(system, stream, &self->rows, &self->lines, error);
}

static saltus_status transform(const Slabs *self, Queue queue, bool back, saltus_error *error) {
  saltus_buffer *lines = self->lines.buffer;
  if (back) {
    TIMED(queue, "PME backward FFT", error, saltus_fft_backward(queue.stream, self->line_fft, lines, lines, error));
  } else {
    TIMED(queue, "PME forward FFT", error,
          saltus_fft_forward(queue.stream, self->plane_fft, self->real, self->spectrum, error));
  }
  TIMED(queue, "PME: transposition", error, transpose(self, queue.stream, back, error));
  if (back) {
    TIMED(queue, "PME backward FFT", error,
          saltus_fft_backward(queue.stream, self->plane_fft, self->spectrum, self->real, error));
  } else {
    TIMED(queue, "PME forward FFT", error, saltus_fft_forward(queue.stream, self->line_fft, lines, lines, error));
  }
  return SALTUS_OK;
}

static saltus_status run(void *state, Queue queue, Step step, saltus_error *error) {
  Slabs *self = state;
  TIMED(queue, "PME: windows", error, share_windows(self, queue.stream, error));
  TIMED(queue, "PME: charge to the slabs", error, collect_charge(self, queue.stream, error));
  if (self->own < 0) return SALTUS_OK;
  TRY(solver_convert(&self->solver, queue, step, self->charge, self->real, error));
  TRY(transform(self, queue, false, error));
  TRY(solver_solve(&self->solver, queue, step, self->lines.buffer, error));
  return transform(self, queue, true, error);
}

static saltus_status conclude(void *state, Queue queue, saltus_error *error) {
  TIMED(queue, "PME: potential from the slabs", error, return_potential(state, queue.stream, error));
  return SALTUS_OK;
}

static saltus_status create_slab(Slabs *self, saltus_error *error) {
  System *system = self->mesh->system;
  const int *size = self->mesh->bricks.size;
  const int planes = width_of(self, 0, self->own);
  const int rows = width_of(self, 1, self->own);
  const size_t points = (size_t)planes * size[1] * size[2];
  const size_t row_bytes = sizeof(float2) * (size[2] / 2 + 1);
  TRY(saltus_buffer_create(system->device, points * sizeof(int), &self->charge, error));
  TRY(saltus_buffer_create(system->device, points * sizeof(float), &self->real, error));
  TRY(saltus_buffer_create(system->device, row_bytes * planes * size[1], &self->spectrum, error));
  TRY(tray_create(system, &self->rows, error));
  TRY(tray_create(system, &self->lines, error));
  for (int rank = 0; rank < self->rank_count; rank++) {
    self->rows.parcels[rank].bytes = row_bytes * planes * width_of(self, 1, mesh_rank_of(self, rank));
    self->lines.parcels[rank].bytes = row_bytes * rows * width_of(self, 0, mesh_rank_of(self, rank));
  }
  TRY(tray_lay_out(system, &self->rows, error));
  TRY(tray_lay_out(system, &self->lines, error));
  TRY(fft_create_along(system->device, (int[]){planes, size[1], size[2]}, FFT_PLANES, &self->plane_fft, error));
  TRY(fft_create_along(system->device, (int[]){size[0], rows, size[2]}, FFT_LINES, &self->line_fft, error));
  return solver_create(self->mesh, start_of(self, 1, self->own), rows, &self->solver, error);
}

saltus_status slab_convolution_create(const Mesh *mesh, Convolution *convolution, saltus_error *error) {
  System *system = mesh->system;
  const int count = ranks_count(system->ranks);
  const int *size = mesh->bricks.size;
  Slabs *self = NULL;
  ALLOCATE(&system->arena, self, 1, error);
  *self = (Slabs){.mesh = mesh,
                  .rank_count = count,
                  .mesh_count = system->mesh_ranks ? system->mesh_ranks : min_int(count, min_int(size[0], size[1]))};
  self->own = mesh_rank_of(self, ranks_index(system->ranks));
  *convolution = (Convolution){self, run, conclude};
  ALLOCATE(&system->arena, self->windows, count, error);
  TRY(saltus_buffer_create(system->device, sizeof(Reach), &self->reach, error));
  TRY(tray_create(system, &self->window, error));
  TRY(tray_create(system, &self->pieces, error));
  const KernelName kernels[] = {{"pme_reach", &self->find_reach},
                                {"pme_move_piece", &self->move_piece},
                                {"pme_sort_rows", &self->sort_rows},
                                {0}};
  TRY(system_build(system, &pme_slabs_program, &mesh->bricks, sizeof mesh->bricks, NULL, kernels, error));
  return self->own < 0 ? SALTUS_OK : create_slab(self, error);
}
