/* md-vv-avek's kinetic energy, which is that of the half steps. */
#include "dynamics/coupling/thermostat.h"
#include "dynamics/coupling/totals.h"

/* One thread, after `measure` of the velocities before a step's first kick or after its second. A Nose-Hoover chain
 * acts for half a step, on the next move. The second call leaves the mean of the two, between the chain's halves, as
 * the full step's. */
KERNEL(couple_half_step, IN(GroupSettings, groups), OUT(Totals, totals), OUT(Coupling, coupling), OUT(Scaling, scaling),
       VALUE(CouplingSettings, settings)) {
  if (GLOBAL_THREAD > 0) return;
  for (int g = 0; g < settings.group_count; g++) {
    GLOBAL GroupCoupling *own = coupling->groups + g;
    const Matrix kinetic = read_tensor(totals->kinetic[g] + KINETIC_NEW);
    clear_sums(totals->kinetic[g], KINETIC_COLUMNS);
    const double factor = settings.chain_length == 0
                              ? 1
                              : nose_hoover_chain(groups[g], 1, settings.dt, matrix_trace(kinetic),
                                                  coupling_chain(&settings, coupling, g), settings.chain_length);
    own->full_step = matrix_add_scaled(matrix_zero(), 0.5, matrix_add_scaled(own->half_step, 1, kinetic));
    own->half_step = matrix_add_scaled(matrix_zero(), factor * factor, kinetic);
    scaling->groups[g] = make_float4((float)factor, (float)factor, (float)factor, 1);
  }
  for (int g = 0; g < settings.motion_group_count; g++) clear_sums(totals->momentum[g], 3);
}

PROGRAM(half_step, couple_half_step)
