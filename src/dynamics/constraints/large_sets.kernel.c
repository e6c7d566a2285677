/* LINCS, a launch a phase, for the coupled sets that no chunk holds. Their atoms have been kicked but not drifted. */
#define LINCS_SPACE GLOBAL
#include "dynamics/bath.h"
#include "dynamics/constraints/lincs_phases.h"
#include "system/step.h"

FUNCTION void run_phase(LincsSet set, const Cell *cell, const MoveConstants *constants, Move move, bool projects,
                        int phase, int index) {
  const int phases = lincs_round_phases(constants);
  const int within = phase % phases;
  if (within == 0) {
    lincs_start_round(set, cell, index, phase / phases, projects, move.dt);
  } else if (within < phases - 1) {
    const LincsCouplings first = lincs_couplings(set, index, 0);
    lincs_add_term(set, constants, index, &first, within);
  } else {
    lincs_move_atoms(set, index, move.inverse_dt);
  }
}

/* The phase after LINCS's last concludes, and the move's last one drifts the atoms. See large_sets_last_phase. */
KERNEL(large_sets_phase, OUT(float4, xq), OUT(float4, v), IN(float4, undamped_v), IN(Forcing, forcings),
       IN(Cell, cell_in), IN(Coupled, coupled), IN(int, links), OUT(LincsRow, rows), OUT(Stress, stress),
       OUT(Status, status), VALUE(int, first), VALUE(int, first_stress), VALUE(int, count), VALUE(int, phase),
       VALUE(Move, move)) {
  CONSTANTS(MoveConstants, constants);
  const int index = GLOBAL_THREAD;
  if (index >= count) return;
  const LincsSet set = {coupled + first, links, rows, xq, v};
  const bool projects = constants->can_project && move.flags & MOVE_PROJECT;
  const int conclusion = lincs_phase_count(constants, projects);
  if (phase < conclusion) {
    const Cell cell = *cell_in;
    run_phase(set, &cell, constants, move, projects, phase, index);
    return;
  }
  GLOBAL const Coupled *constraint = set.constraints + index;
  if (phase == conclusion && !lincs_conclude(set, constants, move, projects, index, stress + first_stress)) {
    fault_raise(status, FAULT_LINCS, move.offset, constraint->atom[0]);
  }
  if (phase < large_sets_last_phase(constants, move)) return;
  for (int side = 0; side < 2; side++) {
    if (!(constraint->moves >> side & 1)) continue;
    const int atom = constraint->atom[side];
    const int frozen = constants->has_forcings && !(move.flags & MOVE_THAW) ? forcings[atom].frozen : 0;
    float4 velocity = v[atom];
    xq[atom] = nudged(xq[atom], move.drift, vec_of(unless_frozen(frozen, velocity, vec(0, 0, 0))));
    if (move.flags & MOVE_FRICTION) velocity = bath_conclude(velocity, vec_of(undamped_v[atom]));
    if (phase > conclusion) v[atom] = unless_frozen(frozen, velocity, vec(0, 0, 0));
  }
}

PROGRAM(large_sets, large_sets_phase)
