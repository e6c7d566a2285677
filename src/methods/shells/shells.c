/* Shells have no mass, and in each step go to where no force is on them: Dick and Overhauser, Phys. Rev. 112, 90
 * (1958). They descend along their forces, scaled by their springs, with the step lengths of Barzilai and Borwein, IMA
 * J. Numer. Anal. 8, 141 (1988). To a minimiser they are atoms like any other. */
#include <inttypes.h>

#include "base/integers.h"
#include "methods/module.h"
#include "methods/shells/list.h"
#include "model/method_table.h"

enum { THREADS = 128 };
/* So many evaluations in a row without a new least force show that the positions' rounding has been reached. */
enum { PATIENCE = 4 };
static const double LEAST_SHARE = 0.01, MOST_SHARE = 3;

typedef struct Descent {
  int evaluations, best; /* so far, and the one with the least force */
  double least_force, share;
} Descent;

typedef struct Shells {
  const Parameters *parameters;
  int count, fault, lane_count;
  saltus_buffer *shells, *earlier, *sums;
  saltus_kernel *measure, *move, *carry;
  Descent descent; /* of the present step */
  int64_t relaxations, evaluations, failures;
  double worst_force; /* among the failures */
} Shells;

static bool is_on(const RunInput *input) {
  return input->topology.has_shells && parameters_are_dynamical(&input->parameters);
}

/* Takes in an evaluation. Returns whether the shells should move, by the descent's share. */
static bool descend(Shells *self, const Sum *sums) {
  Descent *descent = &self->descent;
  const double force = sqrt(sum_value(sums[SUM_SQUARES]) / self->count);
  const double slope = sum_value(sums[SUM_SLOPE]);
  const bool is_first = descent->evaluations++ == 0;
  descent->share = is_first || slope <= 0
                       ? 1
                       : fmin(fmax(descent->share * slope / sum_value(sums[SUM_CHANGE]), LEAST_SHARE), MOST_SHARE);
  if (is_first || force < descent->least_force) descent->least_force = force, descent->best = descent->evaluations;
  const bool converged = force < self->parameters->emtol || force == 0;
  if (!converged && descent->evaluations < self->parameters->niter && descent->evaluations < descent->best + PATIENCE)
    return true;
  self->relaxations++;
  self->evaluations += descent->evaluations;
  self->failures += !converged;
  if (!converged) self->worst_force = fmax(self->worst_force, force);
  descent->evaluations = 0;
  return false;
}

static saltus_status relax(void *data, const StepContext *context, bool *again, saltus_error *error) {
  Shells *self = data;
  Sum sums[SHELL_SUMS];
  TRY(saltus_clear(context->queue.stream, self->sums, error));
  ENQUEUE(context->queue, "Shells: measure", self->measure,
          saltus_config_warps(self->measure, divide_up(self->count, self->lane_count), THREADS, 0), error, self->count,
          self->shells, context->force, context->force_scale, self->earlier, context->status, self->sums);
  TRY(saltus_download(context->queue.stream, sums, self->sums, 0, sizeof sums, error));
  *again = descend(self, sums);
  if (!*again) return SALTUS_OK;
  ENQUEUE(context->queue, "Shells: move", self->move, saltus_config_items(self->move, self->count, THREADS), error,
          self->count, self->shells, (float)self->descent.share, context->force, context->force_scale, self->earlier,
          context->xq);
  return SALTUS_OK;
}

static saltus_status carry(void *data, const StepContext *context, saltus_error *error) {
  const Shells *self = data;
  ENQUEUE(context->queue, "Shells: carry", self->carry, saltus_config_items(self->carry, self->count, THREADS), error,
          self->count, self->shells, (float)self->parameters->dt, self->fault, context->step.offset, context->cell,
          context->xq, context->v, context->force, context->status);
  return SALTUS_OK;
}

static void summarise(const void *data, FILE *out) {
  const Shells *self = data;
  if (self->relaxations == 0) return;
  fprintf(out, "Shells: %.2f evaluations of the forces a step\n",
          (double)self->evaluations / (double)self->relaxations);
  if (self->failures == 0) return;
  fprintf(out,
          "WARNING: in %" PRId64 " of %" PRId64
          " steps the shells did not reach emtol. Their rms force stayed at up to %.3g kJ/(mol nm).\n",
          self->failures, self->relaxations, self->worst_force);
}

static saltus_status create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const RunInput *input = setup->system->input;
  ShellList list;
  TRY(shell_list_create(&input->topology, &setup->system->atoms, scratch, &list, error));
  NEW(&setup->device->arena, Shells, self, 1, error);
  *self = (Shells){.parameters = &input->parameters,
                   .count = list.count,
                   .fault = setup->slots.fault,
                   .lane_count = saltus_device_get_limits(setup->device->handle)->lane_count};
  TRY(device_store(setup->device, list.shells, list.count * sizeof *list.shells, &self->shells, error));
  TRY(device_store(setup->device, NULL, list.count * sizeof(Vec), &self->earlier, error));
  TRY(device_store(setup->device, NULL, SHELL_SUMS * sizeof(Sum), &self->sums, error));
  *term = (ForceTerm){.self = self, .relax = relax, .after_move = carry, .summarise = summarise};
  (void)snprintf(term->description, sizeof term->description,
                 "Shells: %d, relaxed to an rms force of %g kJ/(mol nm) in at most %d evaluations", list.count,
                 input->parameters.emtol, max_int(input->parameters.niter, 1));
  return BUILD_KERNELS(setup->device, shells, error, {"measure_shells", &self->measure}, {"move_shells", &self->move},
                       {"carry_shells", &self->carry});
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Limit limits[] = {
      {"shells with mts = yes", input->parameters.mts && !evaluate_only},
      {"shells with -plumed or awh = yes", input->plumed_file || input->parameters.method_inputs[AWH_INPUT]}};
  VISIT_LIMITS(visitor, "Shells", limits, is_on(input));
}

static saltus_status check_atoms(const RunInput *input, const FlatAtoms *atoms, Arena *scratch, saltus_error *error) {
  ShellList list;
  return shell_list_create(&input->topology, atoms, scratch, &list, error);
}

const Module shells_module = {
    .name = "shells",
    .is_on = is_on,
    .terms = {{.create = create}},
    .visit_rules = visit_rules,
    .options = "niter, and with [shells](integrators.md#shells-and-drude-particles) emtol",
    .check_atoms = check_atoms,
    .fault = {"a shell left its nucleus",
              "A charge that comes too close tears it off. Minimise first, or give the shells Thole screening or "
              "anharmonic springs."}};
