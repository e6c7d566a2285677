#include "engine/host_term.h"

#include "engine/energies.h"

enum { LEAST_ROOM = 32, BLOCK_THREADS = 128 };

static saltus_status reindex(void *term, Arena *scratch, saltus_error *error) {
  HostTerm *self = term;
  NEW(scratch, int, places, self->atom_count, error);
  for (int atom = 0; atom < self->atom_count; atom++) places[atom] = home_place(&self->decomposition->locals, atom);
  return device_store(self->decomposition->device, places, self->atom_count * sizeof *places, &self->places, error);
}

saltus_status host_term_create(HostMethod *method, Decomposition *decomposition, const AtomArrays *arrays,
                               const StepSums *sums, int atom_count, HostTerm **term, saltus_error *error) {
  Device *device = decomposition->device;
  NEW(&device->arena, HostTerm, self, 1, error);
  *self = (HostTerm){.method = decomposition_leads(decomposition) ? method : NULL,
                     .decomposition = decomposition,
                     .arrays = arrays,
                     .sums = sums,
                     .atom_count = atom_count};
  const size_t count = atom_count;
  ALLOCATE(&device->arena, self->listed, 1 + count, error);
  ALLOCATE(&device->arena, self->forces, count, error);
  TRY(device_store(device, NULL, (1 + count) * sizeof(int), &self->list, error));
  TRY(device_store(device, NULL, sizeof(HostQuestion) + (count + 1) * sizeof(Vec), &self->question, error));
  TRY(device_store(device, NULL, sizeof(HostAnswer) + count * sizeof(AtomForce), &self->answer, error));
  TRY(saltus_buffer_mirror(self->question, (void **)&self->asked, error));
  TRY(saltus_buffer_mirror(self->answer, (void **)&self->answered, error));
  TRY(saltus_pinned_create(device->handle, sizeof(Tally), (void **)&self->tally, error));
  TRY(saltus_stream_create(device->handle, SALTUS_PRIORITY_HIGH, &self->copies, error));
  TRY(saltus_event_create(device->handle, &self->gathered, error));
  TRY(saltus_event_create(device->handle, &self->sent, error));
  TRY(saltus_event_create(device->handle, &self->returned, error));
  if (!locals_are_fixed(&decomposition->locals))
    TRY(locals_add_hook(decomposition, (LocalsHook){.self = self, .reindex = reindex}, error));
  host_term_rewind(self, 0);
  *term = self;
  return BUILD_KERNELS(device, host_term, error, {"gather_question", &self->gather}, {"scale_by_answer", &self->scale},
                       {"add_answer", &self->add});
}

void host_term_rewind(HostTerm *term, int64_t step) {
  term->request.is_active = false;
  term->requested_step = step - 1;
  term->answered_step = INT64_MIN;
}

/* Returns whether the atoms are others than before. */
static bool list_atoms(HostTerm *term) {
  const HostRequest *request = &term->request;
  const size_t bytes = request->count * sizeof(int);
  if (request->count == term->listed[0] && (bytes == 0 || memcmp(term->listed + 1, request->atoms, bytes) == 0))
    return false;
  term->listed[0] = request->count;
  if (bytes) memcpy(term->listed + 1, request->atoms, bytes);
  return true;
}

saltus_status host_term_plan(HostTerm *term, saltus_stream *stream, int64_t step, saltus_error *error) {
  Ranks *ranks = term->decomposition->ranks;
  if (step <= term->requested_step) return SALTUS_OK;
  term->requested_step = step;
  if (term->method) TRY(term->method->request(term->method->self, step, &term->request, error));
  struct {
    HostRequest request;
    bool is_new;
  } news = {term->request, term->method && term->request.is_active && list_atoms(term)};
  TRY(ranks_broadcast(ranks, 0, &news, sizeof news, error));
  term->request = news.request;
  if (!news.is_new) return SALTUS_OK;
  const size_t bytes = (1 + (size_t)term->request.count) * sizeof(int);
  TRY(ranks_broadcast(ranks, 0, term->listed, bytes, error));
  return saltus_upload(stream, term->list, 0, term->listed, bytes, error);
}

HostNeed host_term_need(const HostTerm *term, int64_t step) {
  if (step == term->answered_step) return HOST_ANSWERED;
  if (step != term->requested_step || !term->request.is_active) return HOST_IDLE;
  return term->request.needs_energy ? HOST_ENERGY : HOST_POSITIONS;
}

int host_term_flags(const HostTerm *term, int64_t step) {
  const HostNeed need = host_term_need(term, step);
  if (need == HOST_ANSWERED) return term->answered_flags;
  return need == HOST_ENERGY ? STEP_ENERGY | STEP_VIRIAL | STEP_TRUE_FORCES : 0;
}

static int room_for(const HostTerm *term, int64_t count) {
  int64_t room = LEAST_ROOM;
  while (room < count) room *= 2;
  return room < term->atom_count ? (int)room : term->atom_count;
}

HostRoom host_term_question_room(const HostTerm *term) {
  return (HostRoom){.asked = room_for(term, term->request.count)};
}

HostRoom host_term_answer_room(const HostTerm *term) {
  return (HostRoom){.forced = room_for(term, term->answered->count), .scales = term->answered->scale != 1};
}

saltus_status host_term_gather(const HostTerm *term, Queue queue, HostRoom room, saltus_error *error) {
  ENQUEUE(queue, "host method: positions", term->gather, saltus_config_items(term->gather, room.asked, BLOCK_THREADS),
          error, term->list, term->places, term->arrays->xq, term->arrays->cell, term->sums->status, term->question);
  return SALTUS_OK;
}

saltus_status host_term_send(const HostTerm *term, Queue queue, saltus_error *error) {
  TRY(saltus_event_record(queue.stream, term->gathered, error));
  TRY(saltus_stream_wait_event(term->copies, term->gathered, error));
  if (term->request.needs_energy)
    TRY(saltus_download_async(term->copies, term->tally, term->sums->tally, 0, sizeof(Tally), error));
  TRY(saltus_download_async(term->copies, term->asked, term->question, 0,
                            sizeof(HostQuestion) + host_term_question_room(term).asked * sizeof(Vec), error));
  return saltus_event_record(term->copies, term->sent, error);
}

static saltus_status scale(const HostTerm *term, Queue queue, saltus_buffer *force, saltus_buffer *tally,
                           saltus_error *error) {
  const int64_t words = 3 * (int64_t)term->decomposition->locals.home;
  ENQUEUE(queue, "host method: forces", term->scale, saltus_config_items(term->scale, words + 1, BLOCK_THREADS), error,
          words, term->answer, force, tally);
  return SALTUS_OK;
}

saltus_status host_term_add(const HostTerm *term, Queue queue, Step step, HostRoom room, saltus_error *error) {
  const StepSums *sums = term->sums;
  if (room.scales) TRY(scale(term, queue, sums->force, sums->tally, error));
  if (room.scales && sums->slow_force != sums->force) TRY(scale(term, queue, sums->slow_force, NULL, error));
  ENQUEUE(queue, "host method: forces", term->add, saltus_config_items(term->add, room.forced, BLOCK_THREADS), error,
          SALTUS_STRUCT(step), (int)decomposition_leads(term->decomposition), term->answer, term->places, sums->force,
          sums->force_scale, sums->tally);
  return SALTUS_OK;
}

/* Each atom is zeros on all ranks but one, so the sum of their bits is its position. */
static saltus_status join_questions(HostTerm *term, bool *has_faults, saltus_error *error) {
  Ranks *ranks = term->decomposition->ranks;
  int64_t faults = term->asked->faults != 0;
  TRY(ranks_sum(ranks, &faults, 1, error));
  *has_faults = faults > 0;
  if (term->request.needs_energy) TRY(ranks_sum(ranks, (int64_t *)term->tally, sizeof(Tally) / sizeof(int64_t), error));
  const size_t words = (term->listed[0] * sizeof(Vec) + sizeof(int64_t) - 1) / sizeof(int64_t);
  return ranks_sum(ranks, (int64_t *)(term->asked + 1), words, error);
}

static saltus_status ask_method(HostTerm *term, saltus_error *error) {
  HostFrame frame = {.box = cell_to_box(&term->asked->cell), .x = (const Vec *)(term->asked + 1)};
  if (term->request.needs_energy) {
    Energies energies;
    energies_at_rest(term->tally, &frame.box, NULL, &energies);
    frame.potential = energies.term[INTERACTION_POTENTIAL_ENERGY];
  }
  HostForces forces = {.f = term->forces, .scale = 1};
  TRY(term->method->compute(term->method->self, &frame, &forces, error));

  HostAnswer *answer = term->answered;
  AtomForce *entries = (AtomForce *)(answer + 1);
  *answer = (HostAnswer){.scale = forces.scale};
  memcpy(answer->virial, forces.virial, sizeof answer->virial);
  for (int i = 0; i < term->listed[0]; i++) {
    const Vec f = forces.f[i];
    if (f.x != 0 || f.y != 0 || f.z != 0) entries[answer->count++] = (AtomForce){term->listed[1 + i], f};
  }
  return SALTUS_OK;
}

/* The last answer has been added by now, since that was enqueued before this question. */
saltus_status host_term_answer(HostTerm *term, Queue queue, saltus_error *error) {
  Ranks *ranks = term->decomposition->ranks;
  bool has_faults = false;
  TRY(join_questions(term, &has_faults, error));
  if (has_faults) return SALTUS_OK;
  if (term->method) TRY(ask_method(term, error));
  TRY(ranks_broadcast(ranks, 0, term->answered, sizeof(HostAnswer), error));
  TRY(ranks_broadcast(ranks, 0, term->answered + 1, term->answered->count * sizeof(AtomForce), error));
  term->answered_flags = host_term_flags(term, term->requested_step);
  term->answered_step = term->requested_step;
  TRY(saltus_upload_async(term->copies, term->answer, 0, term->answered,
                          sizeof(HostAnswer) + term->answered->count * sizeof(AtomForce), error));
  TRY(saltus_event_record(term->copies, term->returned, error));
  return saltus_stream_wait_event(queue.stream, term->returned, error);
}

saltus_status host_term_evaluate(HostTerm *term, Queue queue, Step step, saltus_error *error) {
  if (host_term_need(term, term->requested_step) >= HOST_POSITIONS) {
    TRY(host_term_gather(term, queue, host_term_question_room(term), error));
    TRY(host_term_send(term, queue, error));
    TRY(saltus_event_wait(term->sent, error));
    TRY(host_term_answer(term, queue, error));
  }
  if (host_term_need(term, term->requested_step) != HOST_ANSWERED) return SALTUS_OK;
  return host_term_add(term, queue, step, host_term_answer_room(term), error);
}
