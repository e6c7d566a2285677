/* Finding out what made a system blow up. */

#include "base/c_locale.h"
#include "engine/faults.h"
#include "engine/parts.h"
#include "engine/simulation.h"
#include "forces/diagnosis/items.h"

/* The usual time step is 2 fs for hydrogen, and goes with the root of the mass. */
static const double STEP_PER_ROOT_MASS = 0.002;
static const double TOO_LONG = 1.5;
/* kJ/(mol nm); a liquid's pairs stay well below it. */
static const double CLASH_FORCE = 2e4;

int64_t simulation_faulty_step(Simulation *simulation) {
  Status status;
  if (saltus_download(simulation->queue.stream, &status, simulation->sums.status, 0, sizeof status, NULL) != SALTUS_OK)
    return -1;
  return status.faults ? status.segment_start + fault_offset(status.first_fault) : -1;
}

static void describe_item(const System *system, const Item *item, const Box *box, const float (*x)[3], FILE *out) {
  fprintf(out, "The largest force, ");
  fprintf(out, isfinite(item->force) ? "%.3g kJ/(mol nm)" : "beyond all measure", item->force);
  fprintf(out, ", came from the term %s of", interaction_info[item->term].energy_name);
  for (int i = 0; i < item->atom_count; i++) fprintf(out, "\n  %s", fault_name_atom(system, item->atoms[i]).text);
  if (item->atom_count == 2) {
    const Cell cell = cell_from_box(box);
    const float *a = x[item->atoms[0]];
    const float *b = x[item->atoms[1]];
    const Vec d = cell_difference(&cell, vec(a[0], a[1], a[2]), vec(b[0], b[1], b[2]));
    fprintf(out, ", %.3f nm away", sqrtf(vec_square(d)));
  }
  fprintf(out, ".\n");
}

/* False if nothing stands out. */
static bool describe_cure(const Simulation *simulation, const Item *strongest, bool at_start, FILE *out) {
  const FlatAtoms *atoms = &simulation->system.atoms;
  const double dt = simulation->system.input->parameters.dt;
  double lightest = INFINITY;
  for (int i = 0; i < atoms->count; i++) lightest = atoms->mass[i] > 0 ? fmin(lightest, atoms->mass[i]) : lightest;
  const double usual = STEP_PER_ROOT_MASS * sqrt(lightest);
  const bool is_listed = interaction_info[strongest->term].flags & INTERACTION_IS_POTENTIAL;
  if (simulation->dynamics && dt > TOO_LONG * usual) {
    fprintf(out, "Shorten the time step: dt = %g ps is long for atoms of %.4g u, for which %.1g ps is usual.", dt,
            lightest, usual);
  } else if (strongest->force < CLASH_FORCE || (!at_start && !is_listed)) {
    return false;
  } else if (!at_start) {
    fprintf(out, "Check this term's parameters and what strains it, or shorten the time step.");
  } else if (strongest->term == INTERACTION_POSITION_RESTRAINT ||
             strongest->term == INTERACTION_FLAT_BOTTOM_RESTRAINT) {
    fprintf(out, "The atom starts far from its restraint's reference. Check the structure given to grompp -r.");
  } else {
    fprintf(out, "The starting structure is strained there. Check these atoms' positions and topology%s.",
            simulation->dynamics ? ", and minimise before dynamics" : "");
  }
  return true;
}

/* In a collapsed box everything overlaps, and the search would take long. */
static bool has_room(const System *system, const Box *box) {
  const double cutoff = system->input->parameters.rcoulomb;
  return box_check(box, 3, NULL) == SALTUS_OK && fmin(box->m[0][0], fmin(box->m[1][1], box->m[2][2])) > cutoff;
}

void simulation_diagnose(const Simulation *simulation, const Box *box, const float (*x)[3], bool at_start,
                         saltus_error *error) {
  Item strongest;
  if (!has_room(&simulation->system, box) ||
      items_find_strongest(&simulation->system, &simulation->device, box, x, &strongest, NULL) != SALTUS_OK)
    return;
  if (strongest.atom_count == 0) return;
  const saltus_error plain = *error;
  FILE *out = fmemopen(error->message, sizeof error->message - 1, "w");
  if (!out) return;
  const int first_line = (int)strcspn(plain.message, "\n");
  fprintf(out, "%.*s\n", first_line, plain.message);
  bool has_cure;
  IN_C_LOCALE(describe_item(&simulation->system, &strongest, box, x, out));
  IN_C_LOCALE(has_cure = describe_cure(simulation, &strongest, at_start, out));
  if (!has_cure) fprintf(out, "%s", plain.message[first_line] ? plain.message + first_line + 1 : fault_clash_cure);
  fclose(out);
  error->message[sizeof error->message - 1] = 0;
}
