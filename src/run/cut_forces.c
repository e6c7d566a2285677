#include "run/cut_forces.h"

#include "system/sums.h"

bool cut_forces_are_in(const Run *run, const Report *report) {
  const System *system = simulation_system(run->simulation);
  bool found = false;
  for (int i = 0; report->f && i < system->atoms.count; i++)
    found |= force_is_cut(vec(report->f[i][0], report->f[i][1], report->f[i][2]), system->scales.force);
  return found;
}

/* As -rerun does, which takes forces of any size. */
static saltus_status evaluate(Run *run, const Report *report, Report *again, saltus_error *error) {
  const SimulationOptions options = {
      .device = "cpu", .host_threads = 1, .evaluate_only = true, .coulomb = run->coulomb};
  if (!run->evaluator) TRY(simulation_create(&run->input, &options, &run->evaluator, error));
  const State pose = {.step = report->step,
                      .box = report->box,
                      .atom_count = run->input.topology.atom_count,
                      .x = (float(*)[3])report->x};
  return simulation_evaluate_pose(run->evaluator, &pose, &(Observer){0}, again, error);
}

saltus_status cut_forces_mend(Run *run, Record *record, saltus_error *error) {
  Report *report = &record->report;
  Report again;
  if (!cut_forces_are_in(run, report)) return SALTUS_OK;
  if (run->input.parameters.fep.walks || evaluate(run, report, &again, &(saltus_error){0}) != SALTUS_OK) {
    record->actions &= ~RECORD_TRR_F;
    record->remark = "WARNING: Frozen atoms overlap. Their true forces are not known, so this step writes none.\n";
    return SALTUS_OK;
  }
  /* Two cut forces may cancel. The evaluation lacks biases and external forces, so it replaces only what is far off. */
  const float tolerance = 0x1p-10F * CUT_FORCE_UNITS / simulation_system(run->simulation)->scales.force;
  const int count = run->input.topology.atom_count;
  if (!run->true_forces) ALLOCATE(&run->arena, run->true_forces, count, error);
  for (int i = 0; i < count; i++) {
    for (int d = 0; d < 3; d++)
      run->true_forces[i][d] = fabsf(again.f[i][d] - report->f[i][d]) > tolerance ? again.f[i][d] : report->f[i][d];
  }
  report->f = (const float(*)[3])run->true_forces;
  return SALTUS_OK;
}

void cut_forces_forget(Run *run) {
  simulation_destroy(run->evaluator);
  run->evaluator = NULL;
}
