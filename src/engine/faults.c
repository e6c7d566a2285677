#include "engine/faults.h"

#include <inttypes.h>
#include <stdio.h>

static const char CLASH_CURE[] =
    "Look for overlapping atoms or a wrong topology there; minimise and equilibrate first, or shorten the time step.";

static const struct {
  Fault fault;
  const char *what, *cure;
} FAULTS[] = {
    {FAULT_FORCE, "a force or a velocity became absurdly large", CLASH_CURE},
    {FAULT_SETTLE, "SETTLE could not keep a water rigid", CLASH_CURE},
    {FAULT_LINCS, "LINCS could not keep a bond at its length", CLASH_CURE},
    {FAULT_BOX, "the box collapsed, or a box vector became shorter than twice the cut-off",
     "Use a larger box, or equilibrate at constant volume first and then with a longer tau-p."},
    {FAULT_CHARGE_GRID, "too much charge met at one point of the PME grid",
     "Look for overlapping charges, or use a finer grid."},
};

saltus_status fault_explain(const System *system, const Status *status, saltus_error *error) {
  size_t f = 0;
  while (f + 1 < COUNT_OF(FAULTS) && FAULTS[f].fault != fault_kind(status->first_fault)) f++;
  const int atom = fault_atom(status->first_fault);
  char where[512] = "";
  if (atom >= 0 && atom < system->atoms.count) {
    AtomLabel label = {0};
    topology_seek_atom(&system->input->topology, atom, &label);
    snprintf(where, sizeof where, ", at atom %d (%s of %s %d in %s)", atom + 1, label.atom_name, label.residue_name,
             label.residue_number, label.molecule_name);
  }
  return FAIL(error, SALTUS_ERROR_UNSTABLE, "The system blew up at step %" PRId64 ": %s%s.\n%s",
              status->segment_start + fault_offset(status->first_fault), FAULTS[f].what, where, FAULTS[f].cure);
}
