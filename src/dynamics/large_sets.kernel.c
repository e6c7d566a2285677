/* LINCS, a launch a phase, for the coupled sets that no tile holds. Their atoms have been kicked but not drifted. */
#define LINCS_SPACE GLOBAL
#include "dynamics/lincs_phases.h"
#include "space/step.h"

/* The phase after the last concludes, and drifts the atoms. */
KERNEL(large_sets_phase, OUT(float4, xq), OUT(float4, v), IN(Cell, cell_in), IN(Coupled, coupled), IN(int, links),
       OUT(LincsRow, rows), OUT(Stress, stress), OUT(Status, status), VALUE(int, first), VALUE(int, first_stress),
       VALUE(int, count), VALUE(int, phase), VALUE(Move, move)) {
  CONSTANTS(MoveConstants, constants);
  const int index = GLOBAL_THREAD;
  if (index >= count) return;
  const LincsSet set = {coupled + first, links, rows, xq, v};
  const bool projects = constants->can_project && move.flags & MOVE_PROJECT;
  if (phase < lincs_phase_count(constants, projects)) {
    const Cell cell = *cell_in;
    lincs_run_phase(set, &cell, constants, move, projects, phase, index);
    return;
  }
  GLOBAL const Coupled *constraint = set.constraints + index;
  if (!lincs_conclude(set, move, projects, index, stress + first_stress)) {
    fault_raise(status, FAULT_LINCS, move.offset, constraint->atom[0]);
  }
  for (int side = 0; side < 2; side++) {
    const int atom = constraint->atom[side];
    if (constraint->moves >> side & 1) xq[atom] = nudged(xq[atom], move.drift, vec_of(v[atom]));
  }
}

PROGRAM(large_sets, large_sets_phase)
