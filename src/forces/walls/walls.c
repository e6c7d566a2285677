#include "forces/walls/walls.h"

#include "base/units.h"
#include "forces/walls/potential.h"
#include "model/energy_groups.h"
#include "model/readings.h"

enum { THREADS = 128 };

typedef struct Walls {
  const Locals *locals;
  WallShape shape;
  saltus_buffer *kinds, *strengths;
  saltus_kernel *kernel;
} Walls;

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  const Walls *self = state;
  const int count = self->locals->home;
  ENQUEUE(context->queue, "Walls", self->kernel, config_uniform_items(self->kernel, count, THREADS), error,
          SALTUS_STRUCT(self->shape), SALTUS_STRUCT(context->step), count, self->kinds, self->strengths, context->xq,
          context->cell, context->lambdas, context->status, context->force, context->force_scale, context->tally,
          context->readings);
  return SALTUS_OK;
}

/* The pair potential, integrated over a half-space (9-3) or a plane (10-4) of the wall's atoms. */
static float2 strength_of(WallType type, double density, LennardJones lj) {
  const double weight = PI * density;
  if (type == WALL_9_3) return make_float2((float)(weight / 6 * lj.c6), (float)(weight / 45 * lj.c12));
  if (type == WALL_10_4) return make_float2((float)(weight / 2 * lj.c6), (float)(weight / 5 * lj.c12));
  return make_float2((float)lj.c6, (float)lj.c12);
}

static int reading_of(const RunInput *input, int first, int group, int wall) {
  const int pair = energy_group_pair(&input->topology, group, input->topology.groups[GROUP_ENERGY].count - 2 + wall);
  return first + (int)((pair * sizeof(GroupEnergies) + offsetof(GroupEnergies, lj)) / sizeof(double));
}

static saltus_status upload_tables(const TermSetup *setup, Walls *self, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const RunInput *input = setup->system->input;
  const Parameters *p = &input->parameters;
  const FlatAtoms *atoms = &setup->system->atoms;
  const int types = input->topology.type_count;
  const int first = reading_layout(input).groups;
  NEW(scratch, float2, strengths, 2 * (size_t)types, error);
  NEW(locals_arena(setup->decomposition, scratch), int4, kinds, atoms->count, error);
  for (int wall = 0; wall < 2; wall++) {
    const LennardJones *row = input->topology.lj + (size_t)p->wall_atomtype[wall] * types;
    for (int type = 0; type < types; type++)
      strengths[wall_entry(type, wall)] = strength_of(p->wall_type, p->wall_density[wall], row[type]);
  }
  for (int atom = 0; atom < atoms->count; atom++) {
    const int group = atoms->group[GROUP_ENERGY][atom];
    if (group >= input->topology.groups[GROUP_ENERGY].count - 2)
      return FAIL(error, SALTUS_ERROR_FORMAT, "Atom %d is in the energy group of a wall.", atom + 1);
    const int type_b = (p->free_energy == FREE_ENERGY_NO ? atoms->type : atoms->type_b)[atom];
    kinds[atom] =
        make_int4(atoms->type[atom], type_b, reading_of(input, first, group, 0), reading_of(input, first, group, 1));
  }
  TRY(device_store(setup->device, strengths, 2 * (size_t)types * sizeof *strengths, &self->strengths, error));
  return locals_array(setup->decomposition, kinds, sizeof *kinds, &self->kinds, error);
}

saltus_status walls_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  static const int powers[WALL_COUNT] = {[WALL_9_3] = 3, [WALL_10_4] = 4, [WALL_12_6] = 6};
  const Parameters *p = &setup->system->input->parameters;
  if (p->nwall == 0) return SALTUS_OK;
  NEW(&setup->device->arena, Walls, self, 1, error);
  *self = (Walls){.locals = &setup->decomposition->locals, .shape = {powers[p->wall_type], (float)p->wall_r_linpot}};
  TRY(upload_tables(setup, self, error));
  *term = (ForceTerm){.self = self, .compute = compute};
  (void)snprintf(term->description, sizeof term->description, "Walls: two, of type %s", wall_type_names[p->wall_type]);
  return BUILD_KERNELS(setup->device, walls, error, {"push_from_walls", &self->kernel});
}
