/* Adiabatic bias MD on the distance r of two atoms: Marchi and Ballone, J. Chem. Phys. 110, 3697 (1999). With
 * rho = (r - target)^2, the energy is k/2 (rho - least rho so far)^2, so r may near the target freely and is held back
 * from leaving it. CONTRIBUTING.md explains this module as its example. */

#include "methods/module.h"
#include "methods/ratchet/layout.h"

/* Inputs may use the user fields for other programs, so only this value of userint1 gives them a meaning. */
enum { RATCHET_KEY = 1103697 };

typedef struct Ratchet {
  RatchetSettings settings;
  saltus_buffer *state;
  saltus_kernel *kernel;
} Ratchet;

static bool is_on(const RunInput *input) {
  return input->parameters.userint[0] == RATCHET_KEY;
}

static saltus_status compute(void *data, const StepContext *context, saltus_error *error) {
  const Ratchet *self = data;
  ENQUEUE(context->queue, "Ratchet", self->kernel, saltus_config_items(self->kernel, 1, 1), error,
          SALTUS_STRUCT(self->settings), SALTUS_STRUCT(context->step), context->xq, context->cell, self->state,
          context->force, context->force_scale, context->tally, context->readings, context->status);
  return SALTUS_OK;
}

static saltus_status create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const Parameters *p = &setup->system->input->parameters;
  const ModuleSlots slots = setup->slots;
  NEW(&setup->device->arena, Ratchet, self, 1, error);
  self->settings = (RatchetSettings){p->userreal[0],    p->userreal[1],      {p->userint[1] - 1, p->userint[2] - 1},
                                     slots.first_state, slots.first_reading, slots.energy,
                                     slots.fault};
  self->state = setup->module_state;
  *term = (ForceTerm){.self = self, .compute = compute, .refresh = term_is_unchanged};
  (void)snprintf(term->description, sizeof term->description, "Ratchet: atoms %d and %d, towards %g nm", p->userint[1],
                 p->userint[2], p->userreal[1]);
  return BUILD_KERNELS(setup->device, ratchet, error, {"apply_ratchet", &self->kernel});
}

static saltus_status mark_atoms(const System *system, bool *is_used, Arena *scratch, saltus_error *error) {
  (void)scratch, (void)error;
  const Parameters *p = &system->input->parameters;
  is_used[p->userint[1] - 1] = is_used[p->userint[2] - 1] = true;
  return SALTUS_OK;
}

static int state_count(const RunInput *input) {
  (void)input;
  return RATCHET_STATE_COUNT;
}

static int reading_count(const RunInput *input) {
  (void)input;
  return RATCHET_READING_COUNT;
}

static int interval(const Parameters *p, bool rerun) {
  (void)rerun;
  return p->userint[3];
}

static void list_columns(Columns *columns) {
  COLUMN(columns, columns->readings[RATCHET_DISTANCE], "distance");
  COLUMN(columns, columns->readings[RATCHET_CLOSEST], "closest to the target");
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Parameters *p = &input->parameters;
  const int low = min_int(p->userint[1], p->userint[2]);
  const int high = max_int(p->userint[1], p->userint[2]);
  const Limit limits[] = {{"a ratchet in a minimisation or with -rerun", evaluate_only || !parameters_are_dynamical(p)},
                          {"a ratchet whose userint2 and userint3 are not two atoms",
                           low < 1 || low == high || high > input->topology.atom_count},
                          {"a ratchet with a negative userint4, userreal1 or userreal2",
                           p->userint[3] < 0 || !(p->userreal[0] >= 0 && p->userreal[1] >= 0)}};
  VISIT_LIMITS(visitor, "Ratchet", limits, is_on(input));
}

const Module ratchet_module = {
    .name = "a ratchet",
    .is_on = is_on,
    .terms = {{.create = create}},
    .mark_atoms = mark_atoms,
    .is_bias = true,
    .state = {.name = "ratchet's memory", .version = 1, .count = state_count},
    .energy_name = "Ratchet",
    .reading_count = reading_count,
    .files = {{.suffix = "_ratchet",
               .title = "Ratchet",
               .quantity = "Distance (nm)",
               .format = "\t%.7g",
               .interval = interval,
               .list = list_columns}},
    .visit_rules = visit_rules,
    .options =
        "userint1 = 1103697, which switches on the [ratchet](sampling.md#a-ratchet), and then userint2 to userint4, "
        "userreal1 and userreal2",
    .fault = {"the ratchet's atoms came half a box apart", "Use a larger box, or a larger userreal1."},
    .disturbance = "a ratchet"};
