#include "forces/pairs/audit.h"

#include <inttypes.h>

#include "base/units.h"
#include "forces/pairs/forms.h"
#include "forces/pairs/lj_table.h"
#include "pairlist/pair_scan.h"

enum { SUM_ENERGY, SUM_SIZE_OF_ENERGY, SUM_VIRIAL };

struct Audit {
  const PairList *list;
  PairForms forms;
  LjTable table;
  int64_t steps, count;
  int64_t in_range, missed, most_missed;
  double energy, size_of_energy, pressure; /* summed over the audits */
};

saltus_status audit_create(const PairList *list, Audit **audit, saltus_error *error) {
  Audit *self = NULL;
  ALLOCATE(&list->device->arena, self, 1, error);
  *self = (Audit){.list = list, .forms = pair_forms(&list->system->input->parameters, true, true)};
  pair_forms_split(&self->forms, &list->system->splitting);
  *audit = self;
  return lj_table_create(list->system, &list->device->arena, &self->table, error);
}

static void add_pair(const void *self, int first, int second, double distance_squared, bool is_far,
                     double sums[PAIR_SCAN_SUMS]) {
  const Audit *audit = self;
  const PairForms *forms = &audit->forms;
  const float *charge = audit->list->system->atoms.charge;
  const float r2 = (float)distance_squared;
  const bool within = !coulomb_has_own_cutoff(forms) || (!is_far && r2 < forms->split.cutoff_squared);
  const float charges = within ? forms->coulomb_factor * charge[first] * charge[second] : 0;
  const float inverse_r = 1 / sqrtf(r2);
  float energy = 0;
  float force = 0;
  if (r2 <= forms->vdw_cutoff_squared) {
    const size_t row = (size_t)audit->table.tags[first] * audit->table.tag_count;
    force = vdw_force(forms, r2, inverse_r, audit->table.entries[row + audit->table.tags[second]], &energy);
  }
  energy += coulomb_energy(forms, r2, inverse_r, charges);
  force += coulomb_force(forms, r2, inverse_r, charges);
  sums[SUM_ENERGY] += energy;
  sums[SUM_SIZE_OF_ENERGY] += fabsf(energy);
  sums[SUM_VIRIAL] += force * r2;
}

saltus_status audit_step(Audit *audit, const StepContext *context, saltus_error *error) {
  if (++audit->steps % AUDIT_INTERVAL != 0) return SALTUS_OK;
  Status status;
  Cell cell;
  TRY(saltus_download(audit->list->device->stream, &status, context->status, 0, sizeof status, error));
  TRY(saltus_download(audit->list->device->stream, &cell, context->cell, 0, sizeof cell, error));
  if (status.faults) return SALTUS_OK;
  PairScan listed;
  PairScan exact;
  TRY(pair_scan(audit->list, context, &(PairMeasure){audit, add_pair}, &listed, &exact, error));
  const int64_t missed = exact.in_range - listed.in_range;
  audit->count++;
  audit->in_range += exact.in_range;
  audit->missed += missed;
  if (missed > audit->most_missed) audit->most_missed = missed;
  if (missed == 0) return SALTUS_OK;
  audit->energy += exact.sums[SUM_ENERGY] - listed.sums[SUM_ENERGY];
  audit->size_of_energy += exact.sums[SUM_SIZE_OF_ENERGY] - listed.sums[SUM_SIZE_OF_ENERGY];
  audit->pressure +=
      (exact.sums[SUM_VIRIAL] - listed.sums[SUM_VIRIAL]) * BAR_PER_ENERGY_DENSITY / (3 * cell_volume(&cell));
  return SALTUS_OK;
}

/* A missed pair's energy enters the system once, when the pair is listed again. Counting it in each step that misses it
 * gives a bound on the drift. */
void audit_describe(const Audit *audit, ListError tolerance, FILE *out) {
  if (audit->count == 0) {
    fprintf(out, "\nAudit of the pair list: none, since the run had fewer than %d steps\n", AUDIT_INTERVAL);
    return;
  }
  const double count = (double)audit->count;
  const double to_drift = 1 / (count * audit->list->system->atoms.count * audit->list->system->input->parameters.dt);
  const double drift = fabs(audit->energy) * to_drift;
  const double pressure = fabs(audit->pressure) / count;
  fprintf(out, "\nAudit of the pair list, against %" PRId64 " exact searches, %d steps apart\n", audit->count,
          AUDIT_INTERVAL);
  fprintf(out, "  Missed pairs: %.1f on average and %" PRId64 " at most, of %.0f in range\n",
          (double)audit->missed / count, audit->most_missed, (double)audit->in_range / count);
  fprintf(out, "  Energy error: at most %.2e kJ/(mol ps) an atom, or %.2e if none cancelled; the tolerance is %.2e\n",
          drift, audit->size_of_energy * to_drift, tolerance.drift);
  fprintf(out, "  Pressure error: %.2e bar; the tolerance is %.2e\n", pressure, tolerance.pressure);
  fprintf(out, "  The list is %s tolerance.\n",
          drift <= tolerance.drift && pressure <= tolerance.pressure ? "within" : "NOT within");
}
