#include "api/external.h"

#include "base/demand.h"
#include "device/sharing.h"

/* The caller's arrays, in the order of saltus_host_arrays. */
enum { INPUTS = 2, ALL = 5 };
typedef struct Part {
  saltus_buffer *buffer;
  size_t bytes;
} Part;

static Part part_of(const External *external, int part) {
  const saltus_device_arrays *arrays = &external->arrays;
  const size_t rows = external->count * sizeof(Vec);
  const Part parts[ALL] = {{arrays->positions, rows},
                           {arrays->box, 3 * sizeof(Vec)},
                           {arrays->forces, rows},
                           {arrays->energy, sizeof(double)},
                           {arrays->virial, 9 * sizeof(double)}};
  return parts[part];
}

static saltus_status compute(void *self, const StepContext *context, saltus_error *error) {
  const External *external = self;
  const saltus_device_arrays *arrays = &external->arrays;
  ENQUEUE(context->queue, "External forces", external->add, saltus_config_items(external->add, external->count, 256),
          error, external->count, external->atoms, SALTUS_STRUCT(context->step), arrays->forces, arrays->energy,
          arrays->virial, context->force, context->force_scale, context->tally, context->status);
  return SALTUS_OK;
}

static saltus_status join(External *external, Simulation *simulation, saltus_error *error) {
  const ForceTerm term = {.self = external,
                          .compute = compute,
                          .refresh = term_is_unchanged,
                          .description = "External forces from the program"};
  if (simulation != external->other) TRY(simulation_add_term(simulation, &term, error));
  external->other = external->simulation;
  external->simulation = simulation;
  return SALTUS_OK;
}

saltus_status external_move(External *external, Simulation *simulation, saltus_error *error) {
  return external->simulation && external->simulation != simulation ? join(external, simulation, error) : SALTUS_OK;
}

static saltus_status add_term(External *external, Simulation *simulation, saltus_error *error) {
  Device *device = simulation_device(simulation);
  external->count = simulation_system(simulation)->atoms.count;
  ALLOCATE(&device->arena, external->chosen, external->count, error);
  for (int atom = 0; atom < external->count; atom++) external->chosen[atom] = atom;
  TRY(device_store(device, external->chosen, external->count * sizeof *external->chosen, &external->atoms, error));
  saltus_device_arrays *arrays = &external->arrays;
  arrays->stream = device->stream;
  saltus_buffer **const buffers[ALL] = {&arrays->positions, &arrays->box, &arrays->forces, &arrays->energy,
                                        &arrays->virial};
  for (int b = 0; b < ALL; b++)
    TRY(saltus_buffer_create(device->handle, part_of(external, b).bytes, buffers[b], error));
  TRY(BUILD_KERNELS(device, external, error, {"expose_atoms", &external->expose}, {"add_external", &external->add}));
  return join(external, simulation, error);
}

/* It also zeroes the results. */
static saltus_status expose(const External *external, saltus_error *error) {
  const StepContext context = simulation_context(external->simulation);
  const saltus_device_arrays *arrays = &external->arrays;
  return SALTUS_LAUNCH(arrays->stream, external->expose, saltus_config_items(external->expose, external->count, 256),
                       error, external->count, external->atoms, context.xq, context.cell, arrays->positions,
                       arrays->box, arrays->forces, arrays->energy, arrays->virial);
}

/* Without a callback the term stays, and adds zeros. */
saltus_status external_set(External *external, Simulation *simulation, Callback callback, saltus_error *error) {
  if (!external->simulation && (callback.on_host || callback.on_device)) TRY(add_term(external, simulation, error));
  external->callback = callback;
  return external->simulation ? expose(external, error) : SALTUS_OK;
}

static saltus_status check_choice(const int32_t *atoms, size_t count, int atom_count, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  NEW(scratch, bool, is_chosen, atom_count, error);
  DEMAND(count > 0, error, "No atom is chosen.");
  for (size_t row = 0; row < count; row++) {
    TRY(demand_range(atoms[row], 0, atom_count - 1, "atom", "row", (int64_t)row, error));
    DEMAND(!is_chosen[atoms[row]], error, "Atom %d is chosen twice.", atoms[row]);
    is_chosen[atoms[row]] = true;
  }
  return SALTUS_OK;
}

saltus_status external_choose(External *external, Simulation *simulation, const int32_t *atoms, size_t count,
                              saltus_error *error) {
  const int atom_count = simulation_system(simulation)->atoms.count;
  if (!atoms && !external->simulation) return SALTUS_OK;
  if (atoms) TRY(check_choice(atoms, count, atom_count, error));
  if (!external->simulation) TRY(add_term(external, simulation, error));
  TRY(simulation_forget_graphs(simulation, error));
  external->count = atoms ? (int)count : atom_count;
  for (int row = 0; row < external->count; row++) external->chosen[row] = atoms ? atoms[row] : row;
  TRY(saltus_upload(external->arrays.stream, external->atoms, 0, external->chosen, external->count * sizeof *atoms,
                    error));
  return expose(external, error);
}

/* The caller may have written no message. */
static saltus_status blame(saltus_status status, saltus_error *error) {
  if (status == SALTUS_OK) return status;
  if (error->message[0] == '\0') error_set(error, status, "The callback for external forces failed.");
  return error->status = status;
}

static saltus_status call_on_host(const External *external, const saltus_force_step *step, saltus_error *error) {
  saltus_stream *stream = external->arrays.stream;
  Part parts[ALL];
  void *mirrors[ALL];
  for (int b = 0; b < ALL; b++) parts[b] = part_of(external, b);
  for (int b = 0; b < ALL; b++) TRY(saltus_buffer_mirror(parts[b].buffer, &mirrors[b], error));
  for (int b = 0; b < INPUTS; b++)
    TRY(saltus_download_async(stream, mirrors[b], parts[b].buffer, 0, parts[b].bytes, error));
  TRY(saltus_stream_wait(stream, error));
  for (int b = INPUTS; b < ALL; b++) memset(mirrors[b], 0, parts[b].bytes);
  const saltus_host_arrays host = {mirrors[0], mirrors[1], mirrors[2], mirrors[3], mirrors[4]};
  TRY(blame(external->callback.on_host(external->callback.self, step, &host, error), error));
  for (int b = INPUTS; b < ALL; b++)
    TRY(saltus_upload_async(stream, parts[b].buffer, 0, mirrors[b], parts[b].bytes, error));
  return SALTUS_OK;
}

static saltus_status call_on_device(const External *external, const saltus_force_step *step, saltus_error *error) {
  void *earlier = device_enter(simulation_device(external->simulation)->handle);
  const saltus_status status = external->callback.on_device(external->callback.self, step, &external->arrays, error);
  device_leave(simulation_device(external->simulation)->handle, earlier);
  return blame(status, error);
}

static saltus_status ask(External *external, const saltus_force_step *step, saltus_error *error) {
  saltus_error own;
  own.message[0] = '\0';
  const saltus_status status = (external->callback.on_host ? call_on_host : call_on_device)(external, step, &own);
  external->failed = status != SALTUS_OK;
  return status == SALTUS_OK ? status : FAIL(error, status, "%.4000s", own.message);
}

saltus_status external_call(External *external, const saltus_force_step *step, saltus_error *error) {
  TRY(expose(external, error));
  return ask(external, step, error);
}

saltus_status external_pass_on(External *external, const saltus_force_step *step, const saltus_host_arrays *arrays,
                               saltus_error *error) {
  saltus_stream *stream = external->arrays.stream;
  void *const host[ALL] = {(void *)arrays->positions, (void *)arrays->box, arrays->forces, arrays->energy,
                           arrays->virial};
  for (int b = 0; b < ALL; b++)
    TRY(saltus_upload(stream, part_of(external, b).buffer, 0, host[b], part_of(external, b).bytes, error));
  TRY(ask(external, step, error));
  for (int b = INPUTS; b < ALL; b++)
    TRY(saltus_download(stream, host[b], part_of(external, b).buffer, 0, part_of(external, b).bytes, error));
  return SALTUS_OK;
}
