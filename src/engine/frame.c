#include "engine/frame.h"

#include "model/perturbation.h"

static bool has_part(int contents, int part) {
  return part == FRAME_HEAD || contents & REPORT_X << part;
}

static DynamicsBuffers buffers_of(const Camera *camera) {
  return camera->dynamics ? dynamics_buffers(camera->dynamics) : (DynamicsBuffers){0};
}

static size_t coupling_bytes(const Camera *camera) {
  return camera->dynamics ? saltus_buffer_size(buffers_of(camera).coupling) : 0;
}

static int centre_count(const Camera *camera) {
  return camera->pull_centres ? (int)(saltus_buffer_size(camera->pull_centres) / sizeof(double)) : 0;
}

saltus_status frame_create(const Camera *camera, int contents, Frame *frame, saltus_error *error) {
  for (int part = 0; part < FRAME_PARTS; part++) {
    const size_t bytes = part == FRAME_HEAD
                             ? sizeof(Cell) + coupling_bytes(camera) + centre_count(camera) * sizeof(double)
                             : camera->system->atoms.count * sizeof(Vec);
    if (has_part(contents, part)) TRY(saltus_buffer_create(camera->system->device, bytes, &frame->parts[part], error));
  }
  return SALTUS_OK;
}

saltus_status frame_take(const Camera *camera, Queue queue, int contents, const Frame *frame, saltus_error *error) {
  const System *system = camera->system;
  const DynamicsBuffers dynamics = buffers_of(camera);
  const int words = (int)(coupling_bytes(camera) / sizeof(int));
  saltus_buffer *wanted[FRAME_PARTS];
  for (int part = 0; part < FRAME_PARTS; part++) wanted[part] = has_part(contents, part) ? frame->parts[part] : NULL;
  ENQUEUE(
      queue, "copy within the device", camera->take_frame,
      saltus_config_items(camera->take_frame, max_int(system->atoms.count, max_int(words, centre_count(camera))), 256),
      error, system->atoms.count, words, centre_count(camera), camera->pull_centres, system->status, system->xq,
      dynamics.v, system->force, system->cell, dynamics.coupling, wanted[FRAME_X], wanted[FRAME_V], wanted[FRAME_F],
      wanted[FRAME_HEAD]);
  return SALTUS_OK;
}

saltus_status frame_fetch(const Camera *camera, Queue queue, int contents, const Frame *frame, HostFrame *copy,
                          saltus_error *error) {
  for (int part = 0; part < FRAME_PARTS; part++) {
    if (!has_part(contents, part)) continue;
    const size_t bytes = saltus_buffer_size(frame->parts[part]);
    if (!copy->parts[part]) TRY(saltus_pinned_create(camera->system->device, bytes, &copy->parts[part], error));
    TIMED(queue, "copy to the host: frames", error,
          saltus_download_async(queue.stream, copy->parts[part], frame->parts[part], 0, bytes, error));
  }
  return SALTUS_OK;
}

void frame_fill_report(const HostFrame *copy, Report *report) {
  report->box = cell_to_box(copy->parts[FRAME_HEAD]);
  report->x = has_part(report->contents, FRAME_X) ? copy->parts[FRAME_X] : NULL;
  report->v = has_part(report->contents, FRAME_V) ? copy->parts[FRAME_V] : NULL;
  report->f = has_part(report->contents, FRAME_F) ? copy->parts[FRAME_F] : NULL;
}

void frame_fill_state(const Camera *camera, const HostFrame *copy, int64_t step, State *state) {
  const Cell *cell = copy->parts[FRAME_HEAD];
  state->step = step;
  state->box = cell_to_box(cell);
  state->atom_count = camera->system->atoms.count;
  state->x = copy->parts[FRAME_X];
  state->v = copy->parts[FRAME_V];
  dynamics_read_coupling(camera->dynamics, cell + 1, state);
  state->pull_com_count = centre_count(camera);
  state->pull_com = (double *)((char *)copy->parts[FRAME_HEAD] + sizeof(Cell) + coupling_bytes(camera));
  const Parameters *parameters = &camera->system->input->parameters;
  if (parameters->free_energy == FREE_ENERGY_NO) return;
  state->lambda_state = parameters->fep.init_lambda_state;
  for (int c = 0; c < LAMBDA_COUNT; c++) state->lambda[c] = lambda_at(parameters, c, step);
}
