/* Which kernels a step launches for each bias. */
#include "base/paths.h"
#include "methods/awh/awh.h"
#include "methods/awh/tasks.h"

enum { THREADS = 128, MOST_UPDATE_THREADS = 8192 };
enum { COLLECT, GROW, REVISE, AIM, SET_BIAS, UPDATE_KERNELS };

typedef struct DeviceBias {
  Bias plan;
  saltus_buffer *on_device, *work;
} DeviceBias;

typedef struct Biasing {
  const RunInput *input;
  const Variables *variables; /* NULL if the biases have only lambda */
  ModuleSlots slots;
  bool leads;
  DeviceBias *biases;
  saltus_buffer *module_state;
  saltus_kernel *weigh, *sample, *umbrella, *update[UPDATE_KERNELS];
} Biasing;

/* The module's two flags: a step at a multiple of awh-nstsample, and one that also has an update. Step 0 may move the
 * umbrella but is no sample, and has only the second. */
int awh_step_flags(const Parameters *p, int64_t step, int own) {
  if (step % awh_input(p)->nstsample != 0) return 0;
  return (step > 0 ? own : 0) | (step % awh_update_interval(p) == 0 ? own << 1 : 0);
}

int awh_state_count(const RunInput *input) {
  const Bias last = awh_plan(&input->parameters, awh_input(&input->parameters)->nbias - 1);
  return last.first_state + awh_state_size(&last);
}

static saltus_status launch(const Biasing *self, const DeviceBias *bias, const StepContext *context,
                            saltus_kernel *kernel, int tasks, saltus_error *error) {
  const int items = kernel == self->sample ? bias->plan.neighbour_count : 1;
  ENQUEUE(context->queue, "AWH, sampling", kernel,
          kernel == self->weigh ? saltus_config_lane_blocks(kernel, 1, WEIGHING_THREADS, 0)
                                : saltus_config_items(kernel, items, min_int(items, THREADS)),
          error, bias->on_device, SALTUS_STRUCT(context->step), tasks, self->module_state, bias->work,
          self->variables ? self->variables->states : NULL, context->lambdas, context->tally, context->status);
  return SALTUS_OK;
}

static saltus_status update(const Biasing *self, const DeviceBias *bias, const StepContext *context,
                            saltus_error *error) {
  for (int k = 0; k < UPDATE_KERNELS; k++) {
    const int threads = k == GROW ? 1 : min_int(bias->plan.point_count, MOST_UPDATE_THREADS);
    ENQUEUE(context->queue, "AWH, update", self->update[k], saltus_config_items(self->update[k], threads, THREADS),
            error, bias->on_device, SALTUS_STRUCT(context->step), threads, context->status, self->module_state,
            bias->work);
  }
  return SALTUS_OK;
}

/* Walkers have added up their samples before a step with an update, so its own sample counts towards the next. */
static saltus_status take_turn(const Biasing *self, const DeviceBias *bias, const StepContext *context, int exertion,
                               saltus_error *error) {
  const bool is_umbrella = awh_input(&self->input->parameters)->is_umbrella;
  const bool counts = context->step.flags & self->slots.step_flag;
  const bool updates = counts && context->step.flags & self->slots.step_flag << 1;
  const bool counts_later = updates && bias->plan.is_pooled;
  TRY(launch(self, bias, context, self->weigh, TASK_BEGIN | (is_umbrella ? 0 : exertion), error));
  TRY(launch(self, bias, context, self->sample, counts && !counts_later ? TASK_COUNT : 0, error));
  if (is_umbrella && !counts_later) TRY(launch(self, bias, context, self->umbrella, TASK_MOVE | exertion, error));
  if (updates) TRY(update(self, bias, context, error));
  if (updates && (counts_later || !is_umbrella))
    TRY(launch(self, bias, context, self->weigh, is_umbrella ? 0 : TASK_CANCEL_JUMP, error));
  if (!counts_later) return SALTUS_OK;
  TRY(launch(self, bias, context, self->sample, TASK_COUNT, error));
  return is_umbrella ? launch(self, bias, context, self->umbrella, TASK_MOVE | exertion, error) : SALTUS_OK;
}

static saltus_status compute(void *data, const StepContext *context, saltus_error *error) {
  const Biasing *self = data;
  const Awh *awh = awh_input(&self->input->parameters);
  if (!self->variables) return SALTUS_OK;
  const int exertion = TASK_EXERT | (self->leads && context->step.flags & STEP_ENERGY ? TASK_TALLY : 0);
  TRY(self->variables->measure(self->variables->self, context, error));
  for (const DeviceBias *bias = self->biases; bias < self->biases + awh->nbias; bias++) {
    if (context->step.flags & 3 * self->slots.step_flag && bias->plan.lambda_axis < 0) {
      TRY(take_turn(self, bias, context, exertion, error));
    } else {
      TRY(launch(self, bias, context, awh->is_umbrella ? self->umbrella : self->weigh, exertion, error));
    }
  }
  return self->variables->exert(self->variables->self, context, error);
}

/* A bias along lambda needs the energies of all terms. */
static saltus_status move_lambda(void *data, const StepContext *context, saltus_error *error) {
  const Biasing *self = data;
  for (const DeviceBias *bias = self->biases; bias < self->biases + awh_input(&self->input->parameters)->nbias;
       bias++) {
    if (bias->plan.lambda_axis >= 0) TRY(take_turn(self, bias, context, 0, error));
  }
  return SALTUS_OK;
}

static saltus_status load(void *data, const StepContext *context, const State *state, saltus_error *error) {
  const Biasing *self = data;
  const Parameters *p = &self->input->parameters;
  if (state_find_module(state, AWH_STATE_NAME) >= 0) return SALTUS_OK;
  SCRATCH_ARENA(scratch);
  for (const DeviceBias *bias = self->biases; bias < self->biases + awh_input(p)->nbias; bias++) {
    const size_t count = awh_state_size(&bias->plan);
    NEW(scratch, double, first, count, error);
    awh_begin_state(p, &bias->plan, first);
    TRY(saltus_upload(context->queue.stream, self->module_state, bias->plan.first_state * sizeof *first, first,
                      count * sizeof *first, error));
  }
  return SALTUS_OK;
}

static saltus_status set_up_bias(const TermSetup *setup, int index, DeviceBias *bias, saltus_error *error) {
  bias->plan = awh_plan(&setup->system->input->parameters, index);
  bias->plan.first_state += setup->slots.first_state;
  bias->plan.fault = setup->slots.fault;
  TRY(device_store(setup->device, &bias->plan, sizeof bias->plan, &bias->on_device, error));
  return device_store(setup->device, NULL, sizeof(BiasWork) + bias->plan.neighbour_count * sizeof(double), &bias->work,
                      error);
}

static void describe(const Biasing *self, ForceTerm *term) {
  const Awh *awh = awh_input(&self->input->parameters);
  Path text = path_format("AWH: the %s potential, on", awh->is_umbrella ? "umbrella" : "convolved");
  for (int b = 0; b < awh->nbias; b++) {
    const Bias *plan = &self->biases[b].plan;
    for (int d = 0; d < plan->dimensions; d++)
      text = path_format("%s%s %d", text.text, d > 0 ? " x" : b > 0 ? " and" : "", plan->axes[d].count);
    text = path_format("%s %spoints", text.text, plan->is_pooled ? "shared " : "");
  }
  (void)snprintf(term->description, sizeof term->description, "%.250s", text.text);
}

saltus_status awh_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  const RunInput *input = setup->system->input;
  NEW(&setup->device->arena, Biasing, self, 1, error);
  *self = (Biasing){input, setup->variables, setup->slots, decomposition_leads(setup->decomposition),
                    .module_state = setup->module_state};
  ALLOCATE(&setup->device->arena, self->biases, awh_input(&input->parameters)->nbias, error);
  for (int b = 0; b < awh_input(&input->parameters)->nbias; b++) TRY(set_up_bias(setup, b, &self->biases[b], error));
  *term = (ForceTerm){
      .self = self, .compute = compute, .load = load, .refresh = term_is_unchanged, .move_lambda = move_lambda};
  describe(self, term);
  TRY(BUILD_KERNELS(setup->device, awh_sampling, error, {"awh_weigh", &self->weigh}, {"awh_sample", &self->sample},
                    {"awh_umbrella", &self->umbrella}));
  return BUILD_KERNELS(setup->device, awh_update, error, {"awh_collect", &self->update[COLLECT]},
                       {"awh_grow", &self->update[GROW]}, {"awh_revise", &self->update[REVISE]},
                       {"awh_aim", &self->update[AIM]}, {"awh_set_bias", &self->update[SET_BIAS]});
}
