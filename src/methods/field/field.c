/* electric-field-x, -y and -z. As in GROMACS, the field has no energy and no virial. */

#include "methods/field/pulse.h"
#include "methods/module.h"
#include "model/perturbation.h"

typedef struct FieldTerm {
  const Decomposition *decomposition;
  Field field;
  saltus_buffer *charges;
  saltus_kernel *kernel;
} FieldTerm;

static Pulse pulse_of(const ElectricField *field) {
  const Pulse steady = {field->e0, field->omega / (2 * PI), 0, 0};
  if (!(field->sigma > 0)) return steady;
  return (Pulse){steady.height, steady.frequency, field->t0, 0.5 / (field->sigma * field->sigma)};
}

static bool is_on(const RunInput *input) {
  return parameters_have_field(&input->parameters);
}

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  const FieldTerm *self = state;
  ENQUEUE(context->queue, "Electric field", self->kernel,
          saltus_config_items(self->kernel, self->decomposition->locals.home, 256), error, SALTUS_STRUCT(self->field),
          SALTUS_STRUCT(context->step), self->decomposition->locals.home, context->status, self->charges,
          context->force, context->force_scale);
  return SALTUS_OK;
}

static saltus_status create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const Parameters *p = &setup->system->input->parameters;
  NEW(&setup->device->arena, FieldTerm, self, 1, error);
  *self = (FieldTerm){.decomposition = setup->decomposition, .field = {.tinit = p->tinit, .dt = p->dt}};
  for (int axis = 0; axis < 3; axis++) self->field.along[axis] = pulse_of(&p->electric_field[axis]);
  TRY(locals_array(setup->decomposition, setup->system->atoms.charge_a, sizeof(float), &self->charges, error));
  TRY(BUILD_KERNELS(setup->device, field, error, {"apply_field", &self->kernel}));
  *term = (ForceTerm){.self = self, .compute = compute};
  (void)snprintf(term->description, sizeof term->description, "Electric field: up to (%g, %g, %g) V/nm",
                 p->electric_field[0].e0, p->electric_field[1].e0, p->electric_field[2].e0);
  return SALTUS_OK;
}

static void list_field(Columns *columns) {
  for (int axis = 0; axis < 3; axis++) {
    COLUMN(columns, pulse_at(pulse_of(&columns->input->parameters.electric_field[axis]), columns->time), "E%c",
           'x' + axis);
  }
}

static int interval(const Parameters *p, bool rerun) {
  (void)p;
  return !rerun;
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Parameters *p = &input->parameters;
  bool pulsed = false;
  for (const ElectricField *field = p->electric_field; field < p->electric_field + 3; field++)
    pulsed |= field->e0 != 0 && (field->omega != 0 || field->sigma > 0);
  const Limit limits[] = {{"an electric field that changes in time, with -rerun", pulsed && evaluate_only},
                          {"an electric field with perturbed charges",
                           p->free_energy != FREE_ENERGY_NO && topology_perturbs_atoms(&input->topology, LAMBDA_COUL)}};
  VISIT_LIMITS(visitor, "Electric field", limits, is_on(input));
}

const Module field_module = {.name = "an electric field",
                             .is_on = is_on,
                             .spans_ranks = true,
                             .terms = {{.create = create}},
                             .is_bias = true,
                             .files = {{.option = SALTUS_RUN_FIELD,
                                        .suffix = "_field",
                                        .on_request = true,
                                        .title = "Applied electric field",
                                        .quantity = "E (V/nm)",
                                        .format = " %10g",
                                        .interval = interval,
                                        .list = list_field}},
                             .visit_rules = visit_rules,
                             .options = "electric-field-x, electric-field-y, electric-field-z",
                             .disturbance = "an electric field"};
