#include "methods/rotation/rotation.h"

#include "base/units.h"
#include "methods/rotation/layout.h"

/* A Gaussian is then near the least of floats. */
enum { SLABS_BEYOND_REFERENCES = 9, MAX_SLABS = 4096 };

static const struct {
  int spring;
  bool has_pivot, is_flexible, slabs_move;
} KINDS[ROTATION_TYPE_COUNT] = {[ROTATION_ISO] = {SPRING_ISOTROPIC, true, false, false},
                                [ROTATION_ISO_PF] = {SPRING_ISOTROPIC, false, false, false},
                                [ROTATION_PM] = {SPRING_PARALLEL, true, false, false},
                                [ROTATION_PM_PF] = {SPRING_PARALLEL, false, false, false},
                                [ROTATION_RM] = {SPRING_RADIAL, true, false, false},
                                [ROTATION_RM_PF] = {SPRING_RADIAL, false, false, false},
                                [ROTATION_RM2] = {SPRING_RADIAL_2, true, false, false},
                                [ROTATION_RM2_PF] = {SPRING_RADIAL_2, false, false, false},
                                [ROTATION_FLEX] = {SPRING_RADIAL, false, true, false},
                                [ROTATION_FLEX_T] = {SPRING_RADIAL, false, true, true},
                                [ROTATION_FLEX2] = {SPRING_RADIAL_2, false, true, false},
                                [ROTATION_FLEX2_T] = {SPRING_RADIAL_2, false, true, true}};

bool rotation_is_flexible(RotationType type) {
  return KINDS[type].is_flexible;
}

bool rotation_follows_atoms(RotationType type) {
  return !KINDS[type].has_pivot && KINDS[type].spring >= SPRING_RADIAL;
}

typedef struct RotationTerm {
  RotationSettings settings;
  int slab_count;
  saltus_buffer *groups, *atoms, *slabs, *positions, *state;
  saltus_kernel *locate, *drive;
} RotationTerm;

static saltus_status compute(void *data, const StepContext *context, saltus_error *error) {
  const RotationTerm *self = data;
  ENQUEUE(context->queue, "Enforced rotation", self->locate,
          saltus_config_items(self->locate, self->settings.atom_count, ROTATION_BLOCK), error,
          SALTUS_STRUCT(self->settings), SALTUS_STRUCT(context->step), self->groups, self->atoms, context->xq,
          context->cell, context->status, self->state, self->positions, context->readings);
  ENQUEUE(context->queue, "Enforced rotation", self->drive,
          saltus_config_blocks(self->drive, self->slab_count, ROTATION_BLOCK, 0), error, SALTUS_STRUCT(self->settings),
          SALTUS_STRUCT(context->step), self->groups, self->slabs, self->atoms, self->positions, self->state,
          context->force, context->force_scale, context->tally, context->readings, context->status);
  return SALTUS_OK;
}

/* Fills in the references and weights of its atoms, and with them its origin. */
static saltus_status weigh(const RotationGroup *given, const float *masses, RotatedGroup *group, RotationAtom *atoms,
                           saltus_error *error) {
  double mass = 0;
  double centre[3] = {0};
  for (int i = 0; i < given->atom_count; i++)
    mass += atoms[i].weight = given->mass_weighted ? masses[given->atoms[i]] : 1;
  if (!(mass > 0))
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "A rotation group has no atoms, or with rot-massw no mass.");
  for (int i = 0; i < 3 * given->atom_count; i++)
    centre[i % 3] += atoms[i / 3].weight * given->references[i / 3][i % 3] / mass;
  group->origin = vec_rounded(group->has_pivot ? given->pivot : centre);
  for (int i = 0; i < given->atom_count; i++) {
    atoms[i].weight *= (float)(given->atom_count / mass);
    atoms[i].reference = vec_sub(vec_rounded(given->references[i]), group->origin);
  }
  return SALTUS_OK;
}

/* In slab distances from the middle of slab 0. */
static double height_of(const RotatedGroup *group, const RotationAtom *atom) {
  return vec_dot(group->slabs_move ? atom->reference : vec_add(atom->reference, group->origin), group->axis) /
         group->slab_distance;
}

static saltus_status list_slabs(const RotatedGroup *group, const RotationAtom *atoms, RotationSlab *slabs, int *count,
                                saltus_error *error) {
  const int index = atoms[0].group;
  double low = INFINITY, high = -INFINITY;
  for (int i = 0; group->is_flexible && i < group->end - group->first; i++) {
    low = fmin(low, ceil(height_of(group, &atoms[i])) - SLABS_BEYOND_REFERENCES - 1);
    high = fmax(high, floor(height_of(group, &atoms[i])) + SLABS_BEYOND_REFERENCES + 1);
  }
  if (!group->is_flexible) low = high = 0;
  if (!(high - low < MAX_SLABS && fabs(low) < 1e6))
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "rot-slab-dist%d gives more than %d slabs.", index, MAX_SLABS);
  for (int n = (int)low; n <= (int)high; n++) {
    double sum[4] = {0};
    for (int i = 0; group->is_flexible && i < group->end - group->first; i++) {
      const double weight = atoms[i].weight * slab_gaussian(height_of(group, &atoms[i]) - n);
      for (int axis = 0; axis < 4; axis++) sum[axis] += weight * (axis < 3 ? vec_at(atoms[i].reference, axis) : 1);
    }
    for (int axis = 0; sum[3] > 0 && axis < 3; axis++) sum[axis] /= sum[3];
    slabs[(*count)++] = (RotationSlab){vec_rounded(sum), index, n, (n == (int)high) - (n == (int)low)};
  }
  return SALTUS_OK;
}

static saltus_status upload(RotationTerm *self, const TermSetup *setup, Arena *scratch, saltus_error *error) {
  const Rotation *rotation = rotation_input(&setup->system->input->parameters);
  const size_t atom_count = (size_t)self->settings.atom_count;
  NEW(scratch, RotatedGroup, groups, (size_t)rotation->group_count, error);
  NEW(scratch, RotationAtom, atoms, atom_count, error);
  NEW(scratch, RotationSlab, slabs, (size_t)rotation->group_count * MAX_SLABS, error);
  for (int g = 0, first = 0, state = ROTATION_POSITIONS; g < rotation->group_count; first = groups[g++].end) {
    const RotationGroup *given = &rotation->groups[g];
    const Vec axis = vec_rounded(given->axis);
    groups[g] = (RotatedGroup){.rate = given->rate * PI / 180,
                               .axis = vec_scale(axis, 1 / sqrtf(vec_square(axis))),
                               .k = (float)given->k,
                               .eps = (float)given->eps,
                               .slab_distance = (float)given->slab_distance,
                               .min_gauss = (float)given->min_gauss,
                               .first = first,
                               .end = first + given->atom_count,
                               .spring = KINDS[given->type].spring,
                               .has_pivot = KINDS[given->type].has_pivot,
                               .is_flexible = KINDS[given->type].is_flexible,
                               .slabs_move = KINDS[given->type].slabs_move,
                               .fits_norms = given->fit == ROTATION_FIT_NORM,
                               .first_reading = setup->slots.first_reading + g * ROTATION_READINGS};
    const bool follows = rotation_follows_atoms(given->type);
    self->settings.has_state |= follows;
    for (int i = 0; i < given->atom_count; i++, state += 3 * follows)
      atoms[first + i] = (RotationAtom){.atom = given->atoms[i], .group = g, .state = follows ? state : -1};
    TRY(weigh(given, setup->system->atoms.mass_a, &groups[g], atoms + first, error));
    TRY(list_slabs(&groups[g], atoms + first, slabs, &self->slab_count, error));
  }
  TRY(device_store(setup->device, groups, rotation->group_count * sizeof *groups, &self->groups, error));
  TRY(device_store(setup->device, atoms, atom_count * sizeof *atoms, &self->atoms, error));
  TRY(device_store(setup->device, slabs, self->slab_count * sizeof *slabs, &self->slabs, error));
  return device_store(setup->device, NULL, atom_count * sizeof(float4), &self->positions, error);
}

saltus_status rotation_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const Parameters *p = &setup->system->input->parameters;
  NEW(&setup->device->arena, RotationTerm, self, 1, error);
  self->settings = (RotationSettings){p->tinit, p->dt, 0, setup->slots.first_state, setup->slots.fault, 0};
  self->state = setup->module_state;
  const Rotation *rotation = rotation_input(p);
  for (int g = 0; g < rotation->group_count; g++) self->settings.atom_count += rotation->groups[g].atom_count;
  SCRATCH_ARENA(scratch);
  TRY(upload(self, setup, scratch, error));
  *term = (ForceTerm){.self = self, .compute = compute};
  (void)snprintf(term->description, sizeof term->description, "Enforced rotation: %d groups, with %d atoms%s",
                 rotation->group_count, self->settings.atom_count,
                 self->slab_count > rotation->group_count ? ". The files about single slabs are not written" : "");
  return BUILD_KERNELS(setup->device, enforced_rotation, error, {"locate_rotated", &self->locate},
                       {"drive_rotated", &self->drive});
}
