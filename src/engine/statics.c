/* Forces at given positions, with a new list each time: single evaluations, and minimisation. */
#include "dynamics/minimiser.h"
#include "engine/energies.h"
#include "engine/faults.h"
#include "engine/parts.h"
#include "engine/readings.h"

/* Leaves the forces on the device. */
static saltus_status evaluate(Simulation *simulation, Tally *tally, Status *status, saltus_error *error) {
  System *system = &simulation->system;
  const Step step = {STEP_ENERGY | STEP_VIRIAL | STEP_TRUE_FORCES, 0};
  for (;;) {
    TRY(saltus_clear(system->stream, system->status, error));
    TRY(saltus_clear(system->stream, system->force, error));
    TRY(forces_compute(&simulation->forces, simulation->queue, step, error));
    TRY(saltus_download(system->stream, status, system->status, 0, sizeof *status, error));
    if (!(status->faults & FAULT_LIST_ROOM)) break;
    TRY(forces_make_room(&simulation->forces, error));
  }
  TRY(system_agree_on_faults(system, status, error));
  status->segment_start = -1;
  TRY(sites_spread(&simulation->sites, simulation->queue, SITES_ALL, step, error));
  const SumRange sums[] = {{system->tally, 0, sizeof *tally}, {system->readings, 0, readings_bytes(system)}};
  TRY(post_sum(system, simulation->queue, sums, system->readings ? 2 : 1, error));
  if (system->readings)
    TRY(saltus_download(system->stream, simulation->reading_sums, system->readings, 0, readings_bytes(system), error));
  return saltus_download(system->stream, tally, system->tally, 0, sizeof *tally, error);
}

static saltus_status make_report(Simulation *simulation, int64_t step, int contents, Report *report,
                                 saltus_error *error) {
  *report = (Report){.step = step, .contents = contents & ~(REPORT_V | REPORT_STATE)};
  TRY(frame_take(&simulation->camera, simulation->queue, report->contents, &simulation->frame, error));
  TRY(frame_fetch(&simulation->camera, simulation->queue, report->contents, &simulation->frame, &simulation->still,
                  error));
  TRY(saltus_stream_wait(simulation->queue.stream, error));
  frame_fill_report(&simulation->still, report);
  report->energies = contents & REPORT_ENERGIES ? &simulation->energies : NULL;
  report->readings = simulation->readings;
  return SALTUS_OK;
}

saltus_status statics_evaluate(Simulation *simulation, const Box *box, const float (*x)[3], Report *report,
                               saltus_error *error) {
  Tally tally;
  Status status;
  TRY(forces_set_positions(&simulation->forces, box, x, error));
  TRY(evaluate(simulation, &tally, &status, error));
  if (status.faults) return fault_explain(&simulation->system, &status, error);
  energies_at_rest(&tally, box, NULL, &simulation->energies);
  readings_finish(&simulation->forces, 0, simulation->reading_sums, &simulation->energies, simulation->readings);
  return make_report(simulation, 0, REPORT_X | REPORT_F | REPORT_ENERGIES, report, error);
}

/* A trial that has a fault, or too large an energy to be summed, is merely a bad one, unless it is the first. */
static saltus_status judge_trial(Simulation *simulation, Minimiser *minimiser, int64_t trial,
                                 MinimiserProgress *progress, saltus_error *error) {
  const Box *box = &simulation->system.input->state.box;
  Tally tally;
  Status status;
  Energies energies;
  TRY(sites_build(&simulation->sites, simulation->queue, SITES_ALL, true, NULL, error));
  TRY(evaluate(simulation, &tally, &status, error));
  if (status.faults && trial == 0) return fault_explain(&simulation->system, &status, error);
  energies_at_rest(&tally, box, NULL, &energies);
  TRY(minimiser_judge(minimiser, status.faults ? INFINITY : energies.term[INTERACTION_POTENTIAL_ENERGY], progress,
                      error));
  if (progress->accepted) {
    energies_at_rest(&tally, box, (const double(*)[3])progress->constraint_virial, &simulation->energies);
    readings_finish(&simulation->forces, 0, simulation->reading_sums, &simulation->energies, simulation->readings);
    simulation->energies.constraint_rmsd = progress->constraint_rmsd;
  }
  return SALTUS_OK;
}

saltus_status statics_minimise(Simulation *simulation, const Observer *observer, Minimum *minimum,
                               saltus_error *error) {
  System *system = &simulation->system;
  const State *start = &system->input->state;
  Minimiser *minimiser = NULL;
  MinimiserProgress progress = {0};
  TRY(forces_set_positions(&simulation->forces, &start->box, (const float(*)[3])start->x, error));
  /* A search keeps fields from step to step, so atoms are given to their ranks once. */
  if (system->ranks) TRY(domain_divide(simulation->forces.domain, true, error));
  simulation->forces.atoms_stay = true;
  TRY(minimiser_create(system, &simulation->sites.list, &minimiser, error));
  for (int64_t trial = 0;; trial++) {
    TRY(judge_trial(simulation, minimiser, trial, &progress, error));
    const int wish = progress.accepted || progress.step_ended ? observer->wants(observer->self, progress.step) : 0;
    if (progress.accepted && wish) {
      Report report;
      TRY(make_report(simulation, progress.step, wish, &report, error));
      TRY(observer->report(observer->self, &report, error));
    }
    if (progress.done || wish & REPORT_LAST) break;
    TRY(minimiser_move(minimiser, error));
  }
  TRY(minimiser_restore(minimiser, error));
  *minimum = (Minimum){.converged = progress.converged,
                       .stalled = progress.stalled,
                       .steps = progress.step + 1,
                       .potential = progress.potential,
                       .max_force = progress.max_force,
                       .rms_force = progress.rms_force,
                       .max_force_atom = progress.max_force_atom};
  return make_report(simulation, progress.step, REPORT_X | REPORT_F | REPORT_ENERGIES, &minimum->last, error);
}
