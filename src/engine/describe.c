/* What a log says of a simulation: what it computes, and what that costs. */
#include <inttypes.h>

#include "device/merge/merging.h"
#include "engine/parts.h"
#include "engine/simulation.h"
#include "pairlist/pair_scan.h"

static void describe_splitting(const SplitChoice *choice, FILE *out) {
  const double *errors = choice->errors.on, *input_errors = choice->input_errors.on;
  if (choice->splitting.is_for_crystal)
    fprintf(out,
            "Ewald splitting: the input's, since its charges are ordered as a crystal's, or cold enough to freeze\n");
  if (errors[PROBE_ATOM] == 0) return;
  if (choice->splitting.is_polynomial) {
    fprintf(out, "Ewald splitting: polynomial, with a Coulomb cut-off of %g nm; -notunepme keeps the input's\n",
            choice->splitting.cutoff);
  } else {
    fprintf(out, "Ewald splitting: the input's, since none with a shorter cut-off is as exact\n");
  }
  fprintf(
      out,
      "Estimated force error, kJ/(mol nm) rms: %.3g on an atom and %.3g on a residue; the input's are %.3g and %.3g\n",
      errors[PROBE_ATOM], errors[PROBE_RESIDUE], input_errors[PROBE_ATOM], input_errors[PROBE_RESIDUE]);
}

static void describe_reach(const ListPlan *plan, double radius, double excess, FILE *out) {
  fprintf(out, ", to %.3f nm (buffer %.3f nm)", radius, radius - plan->cutoff);
  if (excess > 0) fprintf(out, ", with a buffer of %.3f nm for Coulomb", radius - plan->cutoff + excess);
  fprintf(out, "\n");
}

void simulation_describe(const Simulation *simulation, FILE *out) {
  const saltus_device_info *device = saltus_device_get_info(simulation->device.handle);
  const Forces *forces = &simulation->forces;
  const ListPlan *plan = &forces->plan;
  fprintf(out, "Device: %s, %s. %s\n", device->label, device->name, saltus_device_reason(simulation->device.handle));
  if (simulation->device.simd != SIMD_NONE) {
    fprintf(out, "Threads: %d, with vector instructions: %s\n", device->compute_units,
            simd_name(simulation->device.simd));
  }
  if (simulation->domain) domain_describe(simulation->domain, out);
  cards_describe(&simulation->cards, out);
  for (int t = forces->term_count - 1; t >= 0; t--) {
    if (forces->terms[t].description[0]) fprintf(out, "%s\n", forces->terms[t].description);
  }
  describe_splitting(&simulation->coulomb, out);
  if (!simulation->dynamics) {
    fprintf(out, "Pair list: built for each evaluation, to %.3f nm\n", plan->outer_radius);
    return;
  }
  fprintf(out, "Outer list: built every %d steps", plan->interval);
  describe_reach(plan, plan->outer_radius, plan->outer_excess, out);
  fprintf(out, "Inner list: pruned every %d steps", plan->prune_interval);
  describe_reach(plan, plan->inner_radius, plan->inner_excess, out);
  fprintf(out, "%s\n", dynamics_description(simulation->dynamics));
}

static saltus_status describe_list(const PairList *list, StepContext context, FILE *out, saltus_error *error) {
  ListCounts counts;
  PairScan scan;
  TRY(saltus_download(list->device->stream, &counts, list->counts, 0, sizeof counts, error));
  TRY(pair_scan(list, &context, NULL, &scan, NULL, error));
  fprintf(out, "Last list: %d clusters in %d tiles and %d parts, which stage %.0f clusters on average, of %d at most\n",
          list->cluster_count, counts.tiles, counts.wanted.parts,
          (double)counts.wanted.staged / max_int(counts.wanted.parts, 1), list->shape.part_clusters);
  fprintf(out, "Listed pairs: %" PRId64 ", of which %.1f%% are in range\n", scan.listed,
          100 * (double)scan.in_range / fmax((double)scan.listed, 1));
  return SALTUS_OK;
}

saltus_status simulation_describe_costs(Simulation *simulation, FILE *out, saltus_error *error) {
  if (simulation->audit) audit_describe(simulation->audit, simulation->forces.plan.model->tolerance, out);
  if (simulation->queue.profile) {
    TRY(profile_write_table(simulation->queue.profile, out, error));
    if (!simulation->forces.non_local && !simulation->forces.regions)
      TRY(describe_list(simulation->forces.list, simulation_context(simulation), out, error));
  }
  if (simulation->levels.tightened + simulation->levels.loosened > 0) {
    fprintf(out,
            "Pair lists: tightened %" PRId64 " times for atoms that outran them, up to level %d, and loosened %" PRId64
            " times\n",
            simulation->levels.tightened, simulation->levels.highest, simulation->levels.loosened);
  }
  const MergeCounts merged = merging_counts(simulation->queue.stream);
  if (merged.launches > 0)
    fprintf(out, "Shared launches: each served %.1f simulations on average\n",
            (double)merged.commands / merged.launches);
  if (simulation->domain) domain_describe_costs(simulation->domain, simulation->forces.step_count, out);
  if (simulation->forces.regions) TRY(regions_describe_costs(simulation->forces.regions, out, error));
  const double bytes = (double)saltus_device_peak_bytes(simulation->device.handle);
  fprintf(out, "Device memory: %.1f MB, %.0f bytes an atom\n", bytes / 1e6, bytes / simulation->system.atoms.count);
  return SALTUS_OK;
}

saltus_status simulation_summarise(Simulation *simulation, FILE *out, saltus_error *error) {
  (void)error;
  const Forces *forces = &simulation->forces;
  for (const ForceTerm *term = forces->terms; term < forces->terms + forces->term_count; term++) {
    if (term->summarise) term->summarise(term->self, out);
  }
  return SALTUS_OK;
}

saltus_status simulation_write_timeline(Simulation *simulation, FILE *out, saltus_error *error) {
  return profile_write_timeline(simulation->queue.profile, out, error);
}

saltus_status simulation_reset_profile(Simulation *simulation, saltus_error *error) {
  saltus_profiler_enable(simulation->device.handle, true);
  simulation->has_started_profiler = true;
  return simulation->queue.profile ? profile_reset(simulation->queue.profile, error) : SALTUS_OK;
}

/* As measured on a GPU: the lists take 0.7 bytes for each other atom within the cut-off plus 0.3 nm. */
uint64_t simulation_estimate_bytes(const RunInput *input) {
  const Parameters *parameters = &input->parameters;
  const double atoms = input->topology.atom_count;
  const double radius = fmax(parameters->rcoulomb, parameters->rvdw) + 0.3;
  const double neighbours = atoms / box_volume(&input->state.box) * 4.19 * radius * radius * radius;
  const int *grid = parameters->fourier_n;
  const double points = parameters_use_pme_grid(parameters) ? (double)grid[0] * grid[1] * grid[2] : 0;
  return (uint64_t)fmin(atoms * (350 + 0.7 * neighbours) + 16 * points, 1e18);
}
