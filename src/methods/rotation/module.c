/* What enforced rotation declares. The columns of its file are GROMACS's. */

#include "methods/module.h"
#include "base/units.h"
#include "methods/rotation/layout.h"
#include "methods/rotation/rotation.h"

static bool is_on(const RunInput *input) {
  return input->parameters.method_inputs[ROTATION_INPUT];
}

static bool has_energy(const Parameters *p, InteractionType type) {
  (void)p;
  return type == INTERACTION_BIAS;
}

static saltus_status mark_atoms(const System *system, bool *is_used, Arena *scratch, saltus_error *error) {
  (void)scratch, (void)error;
  const Rotation *rotation = rotation_input(&system->input->parameters);
  for (const RotationGroup *group = rotation->groups; group < rotation->groups + rotation->group_count; group++) {
    for (int i = 0; i < group->atom_count; i++) is_used[group->atoms[i]] = true;
  }
  return SALTUS_OK;
}

static int state_count(const RunInput *input) {
  const Rotation *rotation = rotation_input(&input->parameters);
  int count = 0;
  for (int g = 0; g < rotation->group_count; g++)
    count += rotation_follows_atoms(rotation->groups[g].type) ? 3 * rotation->groups[g].atom_count : 0;
  return count > 0 ? ROTATION_POSITIONS + count : 0;
}

static int reading_count(const RunInput *input) {
  return ROTATION_READINGS * rotation_input(&input->parameters)->group_count;
}

static int interval(const Parameters *p, bool rerun) {
  (void)rerun;
  return rotation_input(p)->nstrout;
}

static double degrees_of(const double *readings, bool is_fitted) {
  const double angle = readings[ROTATION_ANGLE], weight = readings[ROTATION_WEIGHT];
  if (is_fitted) return atan2(angle, weight) * 180 / PI;
  return weight > 0 ? angle / weight * 180 / PI : 0;
}

static void list_columns(Columns *columns) {
  const Rotation *rotation = rotation_input(&columns->input->parameters);
  for (int g = 0; g < rotation->group_count; g++)
    COLUMN(columns, rotation->groups[g].rate * columns->time, "theta_ref%d (degrees)", g);
  for (int g = 0; g < rotation->group_count; g++) {
    const int first = g * ROTATION_READINGS;
    const bool is_fitted = rotation_is_flexible(rotation->groups[g].type);
    COLUMN(columns, degrees_of(columns->readings + first, is_fitted), "theta_%s%d (degrees)", is_fitted ? "fit" : "av",
           g);
    COLUMN(columns, columns->readings[first + ROTATION_TORQUE], "tau%d (kJ/mol)", g);
    COLUMN(columns, columns->readings[first + ROTATION_ENERGY], "energy%d (kJ/mol)", g);
  }
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Parameters *p = &input->parameters;
  unsigned types = 0, fits = 0;
  bool lacks_axis = false, lacks_slabs = false, lacks_atoms = false;
  for (int g = 0; g < rotation_input(p)->group_count; g++) {
    const RotationGroup *group = &rotation_input(p)->groups[g];
    for (int i = 0; i < group->atom_count; i++) lacks_atoms |= group->atoms[i] >= input->topology.atom_count;
    types |= ONE(group->type);
    fits |= ONE(group->fit);
    lacks_axis |= !(fabs(group->axis[0]) + fabs(group->axis[1]) + fabs(group->axis[2]) > 1e-6);
    lacks_slabs |= rotation_is_flexible(group->type) &&
                   !(group->slab_distance > 0 && group->min_gauss > 0 && group->min_gauss < SLAB_HEIGHT);
  }
  const Limit limits[] = {
      {"rotation in a minimisation or with -rerun", evaluate_only || !parameters_are_dynamical(p)},
      {"rotation without a group or its atoms, or with a rot-vec of zero",
       rotation_input(p)->group_count == 0 || lacks_atoms || lacks_axis},
      {"a flexible axis, unless rot-slab-dist is above 0 and rot-min-gauss between 0 and 0.57", lacks_slabs}};
  VISIT_LIMITS(visitor, "Enforced rotation", limits, is_on(input));
  VISIT(visitor, choice, (Choice)CHOICE("rot-type", rotation_type_names, ~0U, types));
  VISIT(visitor, choice, (Choice)CHOICE("rot-fit-method", rotation_fit_names, ~ONE(ROTATION_FIT_POTENTIAL), fits));
}

const Module rotation_module = {
    .name = "enforced rotation",
    .is_on = is_on,
    .terms = {{.create = rotation_create, .own_stream = true}},
    .mark_atoms = mark_atoms,
    .is_bias = true,
    .state = {.name = "rotation groups' positions", .version = 1, .count = state_count},
    .has_energy = has_energy,
    .reading_count = reading_count,
    .files = {{.option = SALTUS_RUN_ROTATION,
               .suffix = "_rotation",
               .title = "Rotation angles and energy",
               .quantity = "angles (degrees) and energies (kJ/mol)",
               .format = " %.7g",
               .interval = interval,
               .list = list_columns}},
    .visit_rules = visit_rules,
    .options =
        "rotation, rot-ngroups, rot-group, rot-massw, rot-vec, rot-pivot, rot-rate, rot-k, rot-slab-dist, "
        "rot-min-gauss, rot-eps, rot-nstrout",
    .without_effect = {"rot-nstsout, rot-potfit-nstep, rot-potfit-step",
                       "the files about single slabs are not written"},
    .atom_groups = "rotation groups",
    .fault = {"a rotation group has moved along its axis, beyond the slabs of its references",
              "Use rot-type = flex-t or flex2-t, whose slabs move with the group."},
    .disturbance = "enforced rotation"};
