/* The ranks of a simulation other than its first. They write no file. */
#include "run/running.h"

saltus_status run_call_followers(const RunOptions *options, bool wanted, saltus_error *error) {
  return ranks_broadcast(options->simulation.ranks, 0, &wanted, sizeof wanted, error);
}

/* The engine opens the device for itself. This handle only tells where the run goes, and closing it first would start
 * the driver twice. */
static saltus_status follow_on_device(Run *run, saltus_error *error) {
  const SimulationOptions *options = &run->options->simulation;
  saltus_device *device = NULL;
  TRY(saltus_device_open(options->device, options->host_threads, &device, error));
  saltus_status status = run_pin_threads(run, saltus_device_get_info(device), error);
  if (status == SALTUS_OK) status = simulation_follow(&run->input, options, error);
  saltus_device_close(device);
  return status;
}

/* If the first rank cannot read the input either, it refuses the run and says why. */
static saltus_status follow(Run *run, saltus_error *error) {
  Ranks *ranks = run->options->simulation.ranks;
  saltus_status status = run_read_input(run, error);
  bool wanted = false;
  TRY(ranks_broadcast(ranks, 0, &wanted, sizeof wanted, error));
  if (!wanted) return SALTUS_OK;
  if (status == SALTUS_OK) status = follow_on_device(run, error);
  if (status != SALTUS_OK) ranks_alarm(ranks, error);
  return status;
}

saltus_status run_follow(const RunOptions *options, Outcome *outcome, saltus_error *error) {
  Run run = {.options = options};
  const saltus_status status = follow(&run, error);
  *outcome = status == SALTUS_OK ? OUTCOME_FINISHED : OUTCOME_FAILED;
  run_release(&run);
  return status;
}
