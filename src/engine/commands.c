/* A simulation on several ranks. The first is used like one that is alone. For each call that needs the others, it
 * sends them a command, and all then do their parts side by side. */

#include "domain/transfer.h"
#include "engine/pipeline.h"
#include "engine/simulation.h"
#include "engine/statics.h"
#include "engine/support.h"

typedef enum CommandKind {
  DISMISS,
  CREATE,
  DESTROY,
  LOAD,
  AMEND,
  ADVANCE,
  READ_STATE,
  READ_ORIGIN,
  BEGIN_FRAME,
  EVALUATE,
  MINIMISE,
  LAST_FRAME
} CommandKind;

/* Pointers in it are the first rank's, and mean nothing to the others. */
typedef struct Command {
  CommandKind kind;
  SimulationOptions options;
  uint8_t identity[sizeof((RunInput *)0)->identity];
  int64_t nsteps;
  State state; /* its arrays follow; to evaluate, only x; to begin a frame, none */
  bool fresh;
} Command;

/* What a command needs on the first rank, and gives there. */
typedef struct Arguments {
  const Observer *observer;
  const State **state;
  Report *report;
  Minimum *minimum;
} Arguments;

/* On the first rank it stands in front of the caller's observer, and tells the others what that wants. */
typedef struct Relay {
  Ranks *ranks;
  const Observer *observer;
  atomic_int *stop_requests;
  bool refused; /* a report failed, and all ranks know */
} Relay;

/* A signal may have reached only one of the other ranks. */
static void pass_on_stop(const Relay *relay, int64_t step) {
  enum { STEPS_BETWEEN = 50 };
  if (!relay->stop_requests || step % STEPS_BETWEEN != 0) return;
  int64_t requests = atomic_load(relay->stop_requests);
  if (ranks_sum(relay->ranks, &requests, 1, NULL) == SALTUS_OK && requests > 0)
    atomic_compare_exchange_strong(relay->stop_requests, &(int){0}, 1);
}

/* After a failure, the next exchange reports the alarm. */
static int relay_wants(void *self, int64_t step) {
  const Relay *relay = self;
  pass_on_stop(relay, step);
  int wanted = relay->observer ? relay->observer->wants(relay->observer->self, step) : 0;
  return ranks_broadcast(relay->ranks, 0, &wanted, sizeof wanted, NULL) == SALTUS_OK ? wanted : REPORT_LAST;
}

/* All ranks stop at a report that fails, and the simulation can be used again. */
static saltus_status relay_report(void *self, const Report *report, saltus_error *error) {
  Relay *relay = self;
  saltus_status status = relay->observer ? relay->observer->report(relay->observer->self, report, error) : SALTUS_OK;
  TRY(ranks_broadcast(relay->ranks, 0, &status, sizeof status, error));
  relay->refused = status != SALTUS_OK;
  return status;
}

static saltus_status dispatch(Simulation *simulation, Command *command, Arguments arguments, Relay *relay,
                              Arena *scratch, saltus_error *error) {
  Ranks *ranks = simulation->decomposition.ranks;
  const Observer relayed = {.self = relay, .wants = relay_wants, .report = relay_report};
  const Observer *observer = ranks ? &relayed : arguments.observer;
  State *state = &command->state;
  if (ranks && (command->kind == LOAD || command->kind == AMEND || command->kind == EVALUATE))
    TRY(snapshot_share_state(ranks, command->kind == EVALUATE, scratch, state, error));
  switch (command->kind) {
    case LOAD:
      return pipeline_load(simulation, state, command->fresh, error);
    case AMEND:
      return pipeline_amend(simulation, state, error);
    case ADVANCE:
      return pipeline_advance(simulation, observer, error);
    case READ_STATE:
      return pipeline_read_state(simulation, arguments.state, error);
    case READ_ORIGIN:
      return pipeline_read_origin(simulation, arguments.state, error);
    case BEGIN_FRAME:
      host_term_rewind(simulation->host, state->step);
      return host_term_plan(simulation->host, simulation->queue.stream, state->step, error);
    case EVALUATE:
      return statics_evaluate(simulation, &state->box, (const float(*)[3])state->x, arguments.report, error);
    case MINIMISE:
      return statics_minimise(simulation, observer, arguments.minimum, error);
    default:
      return statics_last_frame(simulation, arguments.report, error);
  }
}

/* All ranks learn of a blow-up together. Any other failure may leave some waiting. */
static saltus_status pass_on_failure(Ranks *ranks, saltus_status status, const saltus_error *cause,
                                     saltus_error *error) {
  if (status != SALTUS_OK && status != SALTUS_ERROR_UNSTABLE) ranks_alarm(ranks, cause);
  if (status != SALTUS_OK && error) *error = *cause;
  return status;
}

static saltus_status execute(Simulation *simulation, Command *command, Arguments arguments, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  saltus_error cause;
  Relay relay = {simulation->decomposition.ranks, arguments.observer, simulation->stop_requests, false};
  const saltus_status status = dispatch(simulation, command, arguments, &relay, scratch, &cause);
  if (relay.refused && ranks_index(relay.ranks) > 0) return SALTUS_OK;
  return pass_on_failure(relay.refused ? NULL : relay.ranks, status, &cause, error);
}

static saltus_status issue(Simulation *simulation, Command command, Arguments arguments, saltus_error *error) {
  TRY(ranks_broadcast(simulation->decomposition.ranks, 0, &command, sizeof command, error));
  return execute(simulation, &command, arguments, error);
}

saltus_status simulation_create(const RunInput *input, const SimulationOptions *options, Simulation **simulation,
                                saltus_error *error) {
  Command command = {.kind = CREATE, .options = *options, .nsteps = input->parameters.nsteps};
  *simulation = NULL;
  TRY(support_check_settings(input, options->evaluate_only, error));
  if (ranks_count(options->ranks) == 1) command.options.ranks = NULL;
  Ranks *ranks = command.options.ranks;
  if (ranks) TRY(support_check_ranks(input, options->audit, error));
  if (ranks) TRY(split_complete(input, ranks_count(ranks), &command.options.split, error));
  memcpy(command.identity, input->identity, sizeof command.identity);
  TRY(ranks_broadcast(ranks, 0, &command, sizeof command, error));
  saltus_error cause;
  return pass_on_failure(ranks, parts_create(input, &command.options, simulation, &cause), &cause, error);
}

static void destroy_together(Simulation *simulation) {
  if (simulation) transfer_close(&simulation->decomposition);
  parts_destroy(simulation);
}

void simulation_destroy(Simulation *simulation) {
  if (simulation)
    ranks_broadcast(simulation->decomposition.ranks, 0, &(Command){.kind = DESTROY}, sizeof(Command), NULL);
  destroy_together(simulation);
}

void simulation_dismiss(Ranks *ranks) {
  ranks_broadcast(ranks, 0, &(Command){.kind = DISMISS}, sizeof(Command), NULL);
}

saltus_status simulation_load(Simulation *simulation, const State *state, bool fresh, saltus_error *error) {
  return issue(simulation, (Command){.kind = LOAD, .state = *state, .fresh = fresh}, (Arguments){0}, error);
}

saltus_status simulation_amend(Simulation *simulation, const State *state, saltus_error *error) {
  return issue(simulation, (Command){.kind = AMEND, .state = *state}, (Arguments){0}, error);
}

saltus_status simulation_advance(Simulation *simulation, const Observer *observer, saltus_error *error) {
  if (observer->before) TRY(parts_need_one_rank(simulation, "call back before each step", error));
  return issue(simulation, (Command){.kind = ADVANCE}, (Arguments){.observer = observer}, error);
}

saltus_status simulation_run(Simulation *simulation, const State *state, bool fresh, const Observer *observer,
                             saltus_error *error) {
  TRY(simulation_load(simulation, state, fresh, error));
  const saltus_status status = simulation_advance(simulation, observer, error);
  if (simulation->has_started_profiler) saltus_profiler_enable(simulation->device.handle, false);
  simulation->has_started_profiler = false;
  return status;
}

saltus_status simulation_read_state(Simulation *simulation, const State **state, saltus_error *error) {
  return issue(simulation, (Command){.kind = READ_STATE}, (Arguments){.state = state}, error);
}

saltus_status simulation_read_origin(Simulation *simulation, const State **state, saltus_error *error) {
  return issue(simulation, (Command){.kind = READ_ORIGIN}, (Arguments){.state = state}, error);
}

saltus_status simulation_begin_frame(Simulation *simulation, int64_t step, saltus_error *error) {
  if (!simulation->host) return SALTUS_OK;
  return issue(simulation, (Command){.kind = BEGIN_FRAME, .state.step = step}, (Arguments){0}, error);
}

saltus_status simulation_evaluate(Simulation *simulation, const Box *box, const float (*x)[3], Report *report,
                                  saltus_error *error) {
  TRY(box_check(box, 3, error));
  const State state = {.box = *box, .atom_count = simulation->system.atoms.count, .x = (float(*)[3])x};
  return issue(simulation, (Command){.kind = EVALUATE, .state = state}, (Arguments){.report = report}, error);
}

saltus_status simulation_minimise(Simulation *simulation, const Observer *observer, Minimum *minimum,
                                  saltus_error *error) {
  return issue(simulation, (Command){.kind = MINIMISE}, (Arguments){.observer = observer, .minimum = minimum}, error);
}

saltus_status simulation_last_frame(Simulation *simulation, Report *report, saltus_error *error) {
  return issue(simulation, (Command){.kind = LAST_FRAME}, (Arguments){.report = report}, error);
}

static saltus_status create_follower(RunInput *input, const SimulationOptions *own, Command *command,
                                     Simulation **simulation, saltus_error *error) {
  if (memcmp(command->identity, input->identity, sizeof command->identity) != 0)
    return FAIL(error, SALTUS_ERROR_FILE, "It read another run input than the first rank did.");
  input->parameters.nsteps = command->nsteps;
  command->options.ranks = own->ranks;
  command->options.device = own->device;
  command->options.stop_requests = own->stop_requests;
  command->options.host_threads = own->host_threads;
  command->options.profile = command->options.timeline = false;
  return parts_create(input, &command->options, simulation, error);
}

static saltus_status follow(RunInput *input, const SimulationOptions *options, Simulation **simulation,
                            saltus_error *error) {
  for (;;) {
    Command command;
    TRY(ranks_broadcast(options->ranks, 0, &command, sizeof command, error));
    if (command.kind == DISMISS) return SALTUS_OK;
    if (command.kind == CREATE) {
      TRY(create_follower(input, options, &command, simulation, error));
    } else if (command.kind == DESTROY) {
      destroy_together(*simulation);
      *simulation = NULL;
    } else if (*simulation) {
      const State *state = NULL;
      const Arguments arguments = {NULL, &state, &(Report){0}, &(Minimum){0}};
      const saltus_status status = execute(*simulation, &command, arguments, error);
      if (status != SALTUS_ERROR_UNSTABLE) TRY(status);
    }
  }
}

saltus_status simulation_follow(const RunInput *input, const SimulationOptions *options, saltus_error *error) {
  RunInput own = *input;
  Simulation *simulation = NULL;
  saltus_error cause;
  const saltus_status status =
      pass_on_failure(options->ranks, follow(&own, options, &simulation, &cause), &cause, error);
  parts_destroy(simulation);
  return status;
}
