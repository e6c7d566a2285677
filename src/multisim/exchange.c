#include "multisim/exchange.h"

#include "model/perturbation.h"
#include "output/trailer.h"

static int sample_size(int replica_count) {
  return SAMPLE_FOREIGN + replica_count + 1;
}

saltus_status exchange_agree_on_start(Member *member, const RunInput *input, const FileOptions *files, Arena *arena,
                                      Start *start, Buffer *remarks, saltus_error *error) {
  const int64_t *steps = NULL;
  TRY(members_all_gather(member, &start->step, sizeof *steps, (const void **)&steps, error));
  int64_t earliest = start->step;
  for (int r = 0; r < member->group->count; r++) earliest = steps[r] < earliest ? steps[r] : earliest;
  return start->resumed && earliest < start->step ? start_go_back(files, input, earliest, arena, start, remarks, error)
                                                  : SALTUS_OK;
}

static saltus_status gather_time_constants(Exchange *exchange, Arena *arena, saltus_error *error) {
  const Parameters *p = &exchange->input->parameters;
  const size_t groups = p->temperature_group_count;
  const size_t count = exchange->member->group->count * groups;
  const void *all = NULL;
  ALLOCATE(arena, exchange->tau_t, count, error);
  for (size_t g = 0; g < groups; g++) exchange->tau_t[g] = p->temperature_groups[g].tau_t;
  TRY(members_all_gather(exchange->member, exchange->tau_t, groups * sizeof(double), &all, error));
  memcpy(exchange->tau_t, all, count * sizeof(double));
  return SALTUS_OK;
}

saltus_status exchange_join(Exchange *exchange, const FileOptions *files, Arena *arena, Start *start, Buffer *remarks,
                            saltus_error *error) {
  const ExchangeOptions *wanted = &exchange->options;
  const RunInput *input = exchange->input;
  const int count = exchange->member->group->count;
  if (files->rerun || !parameters_are_dynamical(&input->parameters))
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-replex is for dynamics, not for a minimisation or -rerun.");
  Replica own;
  TRY(replica_describe(input, wanted->interval, wanted->hamiltonian, &own, error));
  TRY(exchange_agree_on_start(exchange->member, input, files, arena, start, remarks, error));
  own.has_own_bias = exchange->host != NULL;
  own.first_step = start->step;
  own.last_step = start->last_step;

  const void *all = NULL;
  NEW(arena, Replica, replicas, count, error);
  TRY(members_all_gather(exchange->member, &own, sizeof own, &all, error));
  memcpy(replicas, all, count * sizeof own);
  TRY(replicas_compare(replicas, exchange->folders, count, wanted->random_pairs > 1, remarks, error));
  TRY(gather_time_constants(exchange, arena, error));
  for (int r = 0; r < count && exchange->atoms.count == 0; r++) {
    if (replicas[r].mass_lambda != own.mass_lambda)
      TRY(topology_expand_atoms(&input->topology, arena, &exchange->atoms, error));
  }

  exchange->swaps = (Swaps){.replicas = replicas,
                            .count = count,
                            .interval = wanted->interval,
                            .random_pairs = wanted->random_pairs,
                            .seed = wanted->seed == SEED_FROM_INPUT ? replicas->seed : wanted->seed};
  ALLOCATE(arena, exchange->sample, sample_size(count), error);
  TRY(state_clone(&input->state, arena, &exchange->received, error));
  NEW(arena, double, module_state, modules_state_count(input), error);
  modules_refer_to_state(input, module_state, &exchange->received);
  if (wanted->hamiltonian || exchange->host) {
    TRY(state_clone(&input->state, arena, &exchange->trial, error));
    ALLOCATE(arena, exchange->partners, count, error);
    ALLOCATE(arena, exchange->energies, count, error);
    ALLOCATE(arena, exchange->samples, (size_t)count * sample_size(count), error);
  }
  return swaps_prepare(&exchange->swaps, arena, error);
}

saltus_status exchange_agree_on_splitting(const Exchange *exchange, SplitChoice *choice, saltus_error *error) {
  const SplitChoice *all = NULL;
  TRY(members_all_gather(exchange->member, choice, sizeof *choice, (const void **)&all, error));
  const SplitChoice *safest = all;
  for (int r = 1; r < exchange->member->group->count; r++) safest = split_safer(safest, all + r);
  *choice = *safest;
  return SALTUS_OK;
}

saltus_status exchange_create_evaluator(Exchange *exchange, const SimulationOptions *options, SplitChoice coulomb,
                                        saltus_error *error) {
  const SimulationOptions alone = {.device = options->device,
                                   .host_threads = options->host_threads,
                                   .evaluate_only = true,
                                   .coulomb = coulomb,
                                   .tuning = options->tuning};
  const saltus_status status = simulation_create(exchange->input, &alone, &exchange->evaluator, error);
  if (status != SALTUS_OK) error_prefix(error, "-hrex evaluates configurations as -rerun does. ");
  return status;
}

void exchange_release(Exchange *exchange) {
  simulation_destroy(exchange->evaluator);
  buffer_release(&exchange->packed);
  buffer_release(&exchange->lines);
}

/* Of the state's kinetic energy, in the masses' lambda. */
static double mass_slope(const FlatAtoms *atoms, const State *state) {
  double slope = 0;
  for (int atom = 0; atom < atoms->count; atom++) {
    const float *v = state->v[atom];
    slope += 0.5 * (atoms->mass_b[atom] - atoms->mass[atom]) * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
  }
  return slope;
}

saltus_status exchange_offer(Exchange *exchange, const Report *report, saltus_error *error) {
  const Swaps *swaps = &exchange->swaps;
  const Replica *own = &swaps->replicas[exchange->member->index];
  const Box *box = &report->state->box;
  double *sample = exchange->sample;
  sample[SAMPLE_POTENTIAL] = report->energies->term[INTERACTION_POTENTIAL_ENERGY];
  sample[SAMPLE_VOLUME] = box_volume(box);
  sample[SAMPLE_AREA] = box->m[0][0] * box->m[1][1];
  /* Leap-frog's foreign energies have the mean kinetic energy of two half steps, but only the first one's velocities
   * are exchanged. */
  const double excess = mass_slope(&exchange->atoms, report->state) - report->energies->mass_slope;
  for (int r = 0; r < swaps->count; r++) {
    const int state = swaps->replicas[r].lambda_state;
    if (state == own->lambda_state || own->hamiltonian) continue;
    sample[SAMPLE_FOREIGN + r] = modules_foreign_energy(exchange->input, report->readings, state) +
                                 excess * (swaps->replicas[r].mass_lambda - own->mass_lambda);
  }
  exchange->packed.size = 0;
  TRY(trailer_pack(report->state, &exchange->packed, error));
  sample[SAMPLE_FOREIGN + swaps->count] = (double)exchange->packed.size;
  return SALTUS_OK;
}

static void scale_matrix(double matrix[3][3], double factor) {
  for (int i = 0; i < 9; i++) matrix[i / 3][i % 3] *= factor;
}

/* So that kinetic energies drop out of the acceptance. A Nose-Hoover mass grows with the temperature, so the
 * thermostat's own velocity stays as it is; the box's mass does not. */
static void heat(State *state, double ratio) {
  const double factor = sqrt(ratio);
  for (int atom = 0; atom < state->atom_count; atom++) {
    for (int d = 0; d < 3; d++) state->v[atom][d] = (float)(factor * state->v[atom][d]);
  }
  scale_matrix(state->box_velocity, factor);
  if (!state->has_kinetics) return;
  scale_matrix(state->total_kinetic, ratio);
  for (GroupKinetics *group = state->kinetics; group < state->kinetics + state->temperature_group_count; group++) {
    scale_matrix(group->half_step, ratio);
    scale_matrix(group->previous_half_step, ratio);
    scale_matrix(group->full_step, ratio);
  }
}

/* The coupling variables keep their kinetic energies too, where tau-t, tau-p or the compressibility gives them other
 * masses. */
static void fit_couplings(const Exchange *exchange, int source, State *state) {
  const int own = exchange->member->index;
  const Replica *replicas = exchange->swaps.replicas;
  for (int i = 0; i < 9; i++) {
    const double from = replicas[source].piston_lightness[i / 3][i % 3];
    if (from > 0) state->box_velocity[i / 3][i % 3] *= sqrt(replicas[own].piston_lightness[i / 3][i % 3] / from);
  }
  const int groups = state->temperature_group_count;
  for (int link = 0; link < groups * state->chain_length; link++) {
    const int g = link / state->chain_length;
    const double to = exchange->tau_t[own * groups + g];
    if (to > 0) state->vxi[link] *= exchange->tau_t[source * groups + g] / to;
  }
}

/* Finds what the sample of `source` lacks of its energy here. A configuration that would blow up has no weight. */
static saltus_status evaluate(Exchange *exchange, const void *packed, size_t bytes, int source, saltus_error *error) {
  const double *sample = exchange->samples + (size_t)source * sample_size(exchange->swaps.count);
  const HostMethod *host = exchange->host;
  const Replica *replicas = exchange->swaps.replicas;
  const int own = exchange->member->index;
  State *trial = &exchange->trial;
  TRY(trailer_unpack(packed, bytes, trial, error));
  /* A foreign energy has the change of the kinetic energy too. */
  const double kinetic =
      mass_slope(&exchange->atoms, trial) * (replicas[own].mass_lambda - replicas[source].mass_lambda);
  double potential = sample[SAMPLE_POTENTIAL] + sample[SAMPLE_FOREIGN + own] - kinetic;
  double bias = 0;
  if (exchange->evaluator) {
    Report report;
    const saltus_status status =
        simulation_evaluate(exchange->evaluator, &trial->box, (const float(*)[3])trial->x, &report, error);
    if (status != SALTUS_ERROR_UNSTABLE) TRY(status);
    potential = status == SALTUS_OK ? report.energies->term[INTERACTION_POTENTIAL_ENERGY] : INFINITY;
  }
  if (host && isfinite(potential)) TRY(host->evaluate(host->self, trial, potential, &bias, error));
  exchange->energies[source] = (exchange->evaluator ? potential : 0) + bias;
  return SALTUS_OK;
}

/* Completes the samples' energies, or with -hrex replaces them. A replica's own configuration is evaluated just as its
 * partners' are, so that the errors of the lists and of rounding are the same on both sides. It comes last, so that any
 * neighbour lists of a method on the host are left as it needs them. */
static saltus_status cross_evaluate(Exchange *exchange, int64_t step, size_t most_bytes, const double **samples,
                                    saltus_error *error) {
  const Swaps *swaps = &exchange->swaps;
  Member *member = exchange->member;
  const size_t count = swaps->count;
  const size_t stride = sample_size(swaps->count);
  memcpy(exchange->samples, *samples, count * stride * sizeof **samples);
  for (int nth = 0; nth < swaps_partner_count(swaps); nth++) {
    const void *got = NULL;
    if (nth > 0) TRY(members_wait(member, error));
    swaps_find_partners(swaps, step, nth, exchange->partners);
    TRY(members_permute(member, exchange->partners, &exchange->packed, most_bytes, &got, error));
    const int partner = exchange->partners[member->index];
    if (partner != member->index) {
      TRY(evaluate(exchange, got, most_bytes, partner, error));
      if (nth + 1 == swaps_partner_count(swaps))
        TRY(evaluate(exchange, exchange->packed.data, exchange->packed.size, member->index, error));
    }
  }
  const double *all = NULL;
  TRY(members_all_gather(member, exchange->energies, count * sizeof *all, (const void **)&all, error));
  for (size_t source = 0; source < count; source++) {
    double *sample = exchange->samples + source * stride;
    if (exchange->evaluator) sample[SAMPLE_POTENTIAL] = 0;
    for (size_t r = 0; r < count; r++) sample[SAMPLE_FOREIGN + r] += all[r * count + source];
  }
  *samples = exchange->samples;
  return SALTUS_OK;
}

saltus_status exchange_attempt(Exchange *exchange, int64_t step, const State **state, const char **lines,
                               saltus_error *error) {
  Swaps *swaps = &exchange->swaps;
  Member *member = exchange->member;
  const int stride = sample_size(swaps->count);
  const double *samples = NULL;
  TRY(members_all_gather(member, exchange->sample, stride * sizeof *samples, (const void **)&samples, error));
  double most_bytes = 0;
  for (int r = 0; r < swaps->count; r++) most_bytes = fmax(most_bytes, samples[(size_t)r * stride + stride - 1]);
  if (exchange->evaluator || exchange->host) TRY(cross_evaluate(exchange, step, (size_t)most_bytes, &samples, error));
  swaps_decide(swaps, step, samples, stride);
  const void *got = NULL;
  TRY(members_permute(member, swaps->sources, &exchange->packed, (size_t)most_bytes, &got, error));

  exchange->lines.size = 0;
  swaps_log_round(swaps, member->index, step, parameters_time_of(&exchange->input->parameters, step), &exchange->lines);
  buffer_append(&exchange->lines, "", 1);
  TRY(buffer_status(&exchange->lines, error));
  *lines = (const char *)exchange->lines.data;

  const int source = swaps->sources[member->index];
  *state = source == member->index ? NULL : &exchange->received;
  if (!*state) return SALTUS_OK;
  TRY(trailer_unpack(got, (size_t)most_bytes, &exchange->received, error));
  heat(&exchange->received, swaps->replicas[member->index].temperature / swaps->replicas[source].temperature);
  fit_couplings(exchange, source, &exchange->received);
  return SALTUS_OK;
}
