#include "forces/ewald/dipole.h"

#include <stdio.h>

#include "base/units.h"
#include "model/nonbonded.h"
#include "model/readings.h"
#include "model/whole.h"

enum { THREADS = 128, ATOMS_A_BLOCK = 8 * THREADS };

typedef struct Dipole {
  const Decomposition *decomposition;
  const int *parent_of; /* for each atom, or -1 */
  float4 strength;
  int first_reading, wrap_interval;
  saltus_buffer *parents, *hanging, *homes, *sums;
  saltus_kernel *sum, *apply;
} Dipole;

/* It is also `prepare`: with multiple time steps, `compute` may skip a segment's first step, which puts the atoms in
 * the box. */
static saltus_status add_up(void *state, const StepContext *context, saltus_error *error) {
  const Dipole *self = state;
  const int count = self->decomposition->locals.home;
  TRY(saltus_clear(context->queue.stream, self->sums, error));
  ENQUEUE(context->queue, "Dipole", self->sum,
          saltus_config_uniform_blocks(self->sum, count / ATOMS_A_BLOCK + 1, THREADS, 0), error, count,
          self->wrap_interval, SALTUS_STRUCT(context->step), self->parents, self->hanging, context->xq, context->cell,
          context->status, self->homes, self->sums);
  return SALTUS_OK;
}

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  const Dipole *self = state;
  const int count = self->decomposition->locals.home;
  TRY(add_up(state, context, error));
  TRY(decomposition_sum(self->decomposition, context->queue, &(SumRange){self->sums, 0, saltus_buffer_size(self->sums)},
                        1, error));
  ENQUEUE(context->queue, "Dipole", self->apply, saltus_config_items(self->apply, max_int(count, 1), THREADS), error,
          count, (int)decomposition_leads(self->decomposition), SALTUS_STRUCT(self->strength),
          SALTUS_STRUCT(context->step), self->first_reading, self->sums, context->xq, context->cell, context->force,
          context->force_scale, context->tally, context->readings);
  return SALTUS_OK;
}

static void request_parents(void *state, HaloRequests requests) {
  const Dipole *self = state;
  const Locals *locals = &self->decomposition->locals;
  for (int place = 0; place < locals->home; place++) {
    const int parent = self->parent_of[local_atom(locals, place)];
    if (parent >= 0) requests.add(requests.self, parent);
  }
}

static saltus_status place_parents(void *state, Arena *scratch, saltus_error *error) {
  Dipole *self = state;
  const Locals *locals = &self->decomposition->locals;
  NEW(scratch, int, places, locals->home, error);
  for (int place = 0; place < locals->home; place++) {
    const int parent = self->parent_of[local_atom(locals, place)];
    places[place] = parent < 0 ? -1 : local_place(locals, parent);
  }
  return device_store(self->decomposition->device, places, locals->home * sizeof *places, &self->parents, error);
}

static saltus_status upload_tree(const TermSetup *setup, Dipole *self, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  Decomposition *decomposition = setup->decomposition;
  const size_t count = (size_t)setup->system->atoms.count;
  BondGraph graph;
  NEW(locals_arena(decomposition, scratch), int, parents, count, error);
  NEW(locals_arena(decomposition, scratch), float, hanging, count, error);
  TRY(whole_create(&setup->system->input->topology, scratch, &graph, error));
  whole_hang(&graph, parents, memcpy(hanging, setup->system->atoms.charge, count * sizeof *hanging));
  self->parent_of = parents;
  TRY(locals_add_hook(decomposition, (LocalsHook){.self = self, .request = request_parents, .reindex = place_parents},
                      error));
  return locals_array(decomposition, hanging, sizeof *hanging, &self->hanging, error);
}

static float4 strength_of(const System *system) {
  const Parameters *p = &system->input->parameters;
  if (p->ewald_geometry == EWALD_GEOMETRY_3D) {
    const float all = (float)(2 * PI * COULOMB_FACTOR / (2 * p->epsilon_surface + p->epsilon_r));
    return make_float4(all, all, all, 0);
  }
  double net_charge = 0;
  for (int i = 0; i < system->atoms.count; i++) net_charge += system->atoms.charge[i];
  return make_float4(0, 0, (float)(2 * PI * coulomb_shape(p).factor), (float)net_charge);
}

saltus_status dipole_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const ReadingLayout layout = reading_layout(setup->system->input);
  if (layout.dipole == layout.count) return SALTUS_OK;
  NEW(&setup->device->arena, Dipole, self, 1, error);
  *self = (Dipole){
      .decomposition = setup->decomposition, .strength = strength_of(setup->system), .first_reading = layout.dipole};
  TRY(upload_tree(setup, self, error));
  const Parameters *p = &setup->system->input->parameters;
  if (p->pbc == PBC_XY && p->epsilon_surface == 0) self->wrap_interval = max_int(p->nstlist, 1);
  const size_t homes = self->wrap_interval > 0 ? (size_t)setup->system->atoms.count : 1;
  TRY(saltus_buffer_create(setup->device->handle, homes * sizeof(float4), &self->homes, error));
  TRY(saltus_buffer_create(setup->device->handle, 4 * sizeof(Sum), &self->sums, error));
  *term = (ForceTerm){.self = self, .prepare = p->mts && self->wrap_interval > 0 ? add_up : NULL, .compute = compute};
  (void)snprintf(term->description, sizeof term->description, "Dipole correction: for %s",
                 self->strength.x == 0 ? "a slab" : "epsilon-surface");
  return BUILD_KERNELS(setup->device, dipole, error, {"sum_dipole", &self->sum}, {"apply_dipole", &self->apply});
}
