/* The couplings' own arithmetic. Each kernel is one block, with a thread a group; its first thread does the rest. */
#include "dynamics/coupling/barostat.h"
#include "dynamics/coupling/thermostat.h"
#include "dynamics/coupling/totals.h"

/* A box vector may lean this far, in units of an earlier one; a little past 1/2, where two choices are equal. */
#define MAX_SKEW 0.5005

/* Returns the shares of the velocities' components that the moving box takes away. */
FUNCTION Matrix move_piston(const CouplingSettings *settings, Matrix box, GLOBAL Coupling *coupling,
                            GLOBAL Adjustment *adjustment, GLOBAL Status *status, int offset) {
  const Matrix shape = coupling->box_shape;
  const Matrix velocity = barostat_keep_shape(
      settings, shape, piston_accelerate(settings, box, coupling->box_velocity, coupling->previous_pressure));
  const Matrix change = matrix_add_scaled(matrix_zero(), settings->barostat_period, velocity);
  const Matrix next = barostat_keep_shape(settings, shape, matrix_add_scaled(box, 1, change));
  coupling->box_velocity = velocity;
  propose_box(adjustment, box, next, piston_strain(settings, box, matrix_add_scaled(next, -1, box)), status, offset);
  return piston_strain(settings, box, change);
}

/* Before the kick: what each group's velocities and forces are multiplied by. A friction acts on the mean of the old
 * velocity and the new. */
KERNEL(couple_before, IN(GroupSettings, groups), IN(Cell, cell), OUT(Coupling, coupling), OUT(Adjustment, adjustment),
       OUT(Scaling, scaling), OUT(Status, status), VALUE(CouplingSettings, settings), VALUE(Step, now)) {
  SHARED_ARRAY(Matrix, drag, 1);
  if (THREAD == 0) {
    Matrix own = matrix_zero();
    if (now.flags & STEP_PISTON)
      own = move_piston(&settings, box_of_cell(*cell), coupling, adjustment, status, now.offset);
    drag[0] = own;
    scaling->shear = vec_with(shear_of(own), 0);
  }
  barrier_block();
  const bool is_verlet = settings.integrator == INTEGRATOR_MD_VV;
  for (int g = THREAD; g < settings.group_count; g += BLOCK_SIZE) {
    const double kinetic_energy =
        matrix_trace(is_verlet ? coupling->groups[g].full_step : coupling->groups[g].half_step);
    GLOBAL ChainLink *chain = coupling_chain(&settings, coupling, g);
    double factor = 1;
    double friction = 0;
    if (now.flags & STEP_THERMOSTAT && settings.tcoupl != TCOUPL_NOSE_HOOVER) {
      Random stream = random_start(settings.seed, RANDOM_THERMOSTAT, status->segment_start + now.offset, g);
      factor = thermostat_factor(&settings, groups[g], kinetic_energy, &stream);
      coupling->groups[g].thermostat_integral -= (factor * factor - 1) * kinetic_energy;
    } else if (now.flags & STEP_THERMOSTAT && is_verlet) {
      factor =
          nose_hoover_chain(groups[g], 1, settings.thermostat_period, kinetic_energy, chain, settings.chain_length);
    } else if (now.flags & STEP_THERMOSTAT) {
      friction = nose_hoover_advance(groups[g], settings.thermostat_period, kinetic_energy, chain);
    }
    adjustment->thermostat_factor[g] = factor;
    const double damping = 1 / (1 + friction);
    const double kept = factor - friction;
    scaling->groups[g] =
        make_float4((float)((kept - drag[0].m[0][0]) * damping), (float)((kept - drag[0].m[1][1]) * damping),
                    (float)((kept - drag[0].m[2][2]) * damping), (float)damping);
  }
}

/* Returns the group's kinetic tensor at the full step: the mean of the two half steps. */
FUNCTION Matrix take_kinetics(GLOBAL Sum *sums, GLOBAL GroupCoupling *group, bool old_is_kept, int flags) {
  const Matrix after = read_tensor(sums + KINETIC_NEW);
  const Matrix measured = read_tensor(sums + KINETIC_OLD);
  const Matrix kept = group->half_step;
  const Matrix before = old_is_kept ? kept : measured;
  const Matrix mean = matrix_add_scaled(matrix_zero(), 0.5, matrix_add_scaled(before, 1, after));
  clear_sums(sums, KINETIC_COLUMNS);
  if (flags & (STEP_KEEP_KINETICS | STEP_PRIME)) group->half_step = after;
  if (flags & STEP_KEEP_KINETICS) {
    group->previous_half_step = before;
    group->full_step = mean;
  }
  return mean;
}

/* From the last thread down, so that another warp does it while the first has the kinetic energies. */
FUNCTION void take_motions(const CouplingSettings *settings, GLOBAL const GroupSettings *groups, GLOBAL Totals *totals,
                           GLOBAL Adjustment *adjustment) {
  for (int g = BLOCK_SIZE - 1 - THREAD; g < settings->motion_group_count; g += BLOCK_SIZE) {
    GLOBAL Sum *momentum = totals->momentum[g];
    const double inverse_mass = groups[g].motion_mass > 0 ? 1 / groups[g].motion_mass : 0;
    adjustment->motion[g] =
        vec((float)(sum_rounded(momentum[0]) * inverse_mass), (float)(sum_rounded(momentum[1]) * inverse_mass),
            settings->motion_axes > 2 ? (float)(sum_rounded(momentum[2]) * inverse_mass) : 0.0F);
    clear_sums(momentum, 3);
  }
}

/* The state of the whole system in one step. */
typedef struct Bulk {
  Matrix kinetic, virial, pressure;
  double degrees_of_freedom;
} Bulk;

/* Velocity Verlet's constraints act on only half a kick. */
FUNCTION void find_pressure(const CouplingSettings *settings, Bulk *bulk, GLOBAL const Tally *tally,
                            GLOBAL const Totals *totals, double volume) {
  bulk->virial =
      matrix_add_scaled(matrix_zero(), settings->integrator == INTEGRATOR_MD_VV ? 2 : 1, read_tensor(totals->stress));
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) bulk->virial.m[i][j] += sum_value(tally->virial[3 * i + j]);
  }
  bulk->pressure = matrix_add_scaled(matrix_zero(), 2 * BAR_PER_ENERGY_DENSITY / volume,
                                     matrix_add_scaled(bulk->kinetic, -1, bulk->virial));
}

FUNCTION void rescale_box(const CouplingSettings *settings, Matrix box, const Bulk *bulk, double first_ref_t,
                          GLOBAL Coupling *coupling, GLOBAL Adjustment *adjustment, GLOBAL Status *status, int offset) {
  Random stream = random_start(settings->seed, RANDOM_BAROSTAT, status->segment_start + offset, 0);
  const double temperature = settings->ensemble_temperature < 0 ? first_ref_t : settings->ensemble_temperature;
  const Matrix strain = barostat_strain(settings, bulk->pressure, box, temperature, &stream);
  coupling->barostat_integral -= 2 * matrix_trace(matrix_product(strain, bulk->virial));
  const Matrix next =
      barostat_keep_shape(settings, coupling->box_shape, matrix_add_scaled(box, 1, matrix_product(box, strain)));
  propose_box(adjustment, box, next, strain, status, offset);
}

/* The conserved energy less the total energy. */
FUNCTION double coupling_energy(const CouplingSettings *settings, GLOBAL const GroupSettings *groups,
                                GLOBAL const Coupling *coupling, Cell cell) {
  double energy = 0;
  for (int g = 0; g < settings->group_count; g++) energy += thermostat_energy(settings, groups[g], coupling, g);
  if (settings->pcoupl == PCOUPL_PARRINELLO_RAHMAN)
    return energy + piston_energy(settings, box_of_cell(cell), coupling->box_velocity);
  return settings->pcoupl == PCOUPL_NO ? energy : energy + coupling->barostat_integral;
}

FUNCTION void observe(const Bulk *bulk, Matrix box_velocity, GLOBAL Observables *observables) {
  observables->kinetic_energy = matrix_trace(bulk->kinetic);
  observables->temperature = temperature_of(matrix_trace(bulk->kinetic), bulk->degrees_of_freedom);
  observables->scalar_pressure = matrix_trace(bulk->pressure) / 3;
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) {
      observables->virial[i][j] = bulk->virial.m[i][j];
      observables->pressure[i][j] = bulk->pressure.m[i][j];
      observables->box_velocity[i][j] = box_velocity.m[i][j];
    }
  }
}

/* Velocity Verlet's, after `measure` of the full step's velocities: their kinetic energies once `adjust` is done. */
KERNEL(couple_midway, IN(GroupSettings, groups), IN(Cell, cell), OUT(Totals, totals), OUT(Coupling, coupling),
       OUT(Adjustment, adjustment), OUT(Observables, observables), VALUE(CouplingSettings, settings),
       VALUE(Step, now)) {
  for (int g = THREAD; g < settings.group_count; g += BLOCK_SIZE) {
    const Matrix kinetic = read_tensor(totals->kinetic[g] + KINETIC_NEW);
    clear_sums(totals->kinetic[g], KINETIC_COLUMNS);
    double factor = 1;
    if (now.flags & STEP_END_CHAIN) {
      factor = nose_hoover_chain(groups[g], 1, settings.thermostat_period, matrix_trace(kinetic),
                                 coupling_chain(&settings, coupling, g), settings.chain_length);
    }
    adjustment->thermostat_factor[g] = factor;
    coupling->groups[g].full_step = matrix_add_scaled(matrix_zero(), factor * factor, kinetic);
    /* Velocities that were set have had no half step, so they stand for it. */
    if (settings.integrator == INTEGRATOR_MD_VV_AVEK && now.flags & STEP_KICKED &&
        matrix_trace(coupling->groups[g].half_step) == 0) {
      coupling->groups[g].half_step = kinetic;
    }
  }
  take_motions(&settings, groups, totals, adjustment);
  barrier_block();
  if (THREAD != 0) return;
  coupling->kinetics_known = KINETICS_KEPT;
  if (now.flags & STEP_ENERGY) observables->coupling_energy = coupling_energy(&settings, groups, coupling, *cell);
}

/* After `measure`, whose totals it uses up: kinetic energies, pressure, and what `adjust` is to do. */
KERNEL(couple_after, IN(GroupSettings, groups), IN(Cell, cell), IN(Tally, tally), OUT(Totals, totals),
       OUT(Coupling, coupling), OUT(Adjustment, adjustment), OUT(Observables, observables), OUT(Status, status),
       VALUE(CouplingSettings, settings), VALUE(Step, now)) {
  DYNAMIC_SHARED(Matrix, group_kinetic);
  const bool leaps = settings.integrator != INTEGRATOR_MD_VV;
  for (int g = THREAD; g < settings.group_count; g += BLOCK_SIZE) {
    const bool old_is_kept = coupling->kinetics_known == KINETICS_KEPT;
    const Matrix kinetic = leaps ? take_kinetics(totals->kinetic[g], coupling->groups + g, old_is_kept, now.flags)
                                 : coupling->groups[g].full_step;
    group_kinetic[g] = kinetic;
    if (now.flags & STEP_ENERGY) {
      observables->groups[g].temperature = temperature_of(matrix_trace(kinetic), groups[g].degrees_of_freedom);
      observables->groups[g].scaling = now.flags & STEP_THERMOSTAT ? adjustment->thermostat_factor[g] : 1;
    }
  }
  take_motions(&settings, groups, totals, adjustment);
  barrier_block();
  if (THREAD != 0) return;

  Bulk bulk = {matrix_zero(), matrix_zero(), matrix_zero(), 0};
  for (int g = 0; g < settings.group_count; g++) {
    bulk.kinetic = matrix_add_scaled(bulk.kinetic, groups[g].degrees_of_freedom > 0 ? 1 : 0, group_kinetic[g]);
    bulk.degrees_of_freedom += groups[g].degrees_of_freedom;
  }
  const bool keeps = leaps && now.flags & STEP_KEEP_KINETICS;
  const KineticsKnown unless_kept = now.flags & STEP_PRIME ? KINETICS_PRIMED : KINETICS_STALE;
  coupling->kinetics_known = (int)(keeps ? KINETICS_KEPT : unless_kept);
  if (keeps) coupling->total_kinetic = bulk.kinetic;
  if (!(now.flags & (STEP_PRESSURE | STEP_ENERGY))) return;

  const Matrix box = box_of_cell(*cell);
  find_pressure(&settings, &bulk, tally, totals, volume_of(box));
  if (now.flags & STEP_PRESSURE) coupling->previous_pressure = bulk.pressure;
  if (now.flags & STEP_RESCALE_BOX)
    rescale_box(&settings, box, &bulk, groups->ref_t, coupling, adjustment, status, now.offset);
  if (now.flags & STEP_ENERGY) {
    /* As in GROMACS, leap-frog's barostat has the energy from after this step's change of the box. */
    Cell next_cell = *cell;
    if (now.flags & STEP_PISTON) next_cell = adjustment->next_cell;
    if (leaps) observables->coupling_energy = coupling_energy(&settings, groups, coupling, next_cell);
    observe(&bulk, coupling->box_velocity, observables);
    observables->constraint_rmsd = measure_rmsd(sum_value(totals->stress[STRESS_DEVIATION]), settings.lincs_count);
    observables->cell = *cell;
  }
  clear_sums(totals->stress, STRESS_COLUMNS);
}

/* Shortens box vector `row` by whole multiples of the earlier vector `by`, in the box and in all that follows it. */
FUNCTION void unskew(Matrix *box, GLOBAL Coupling *coupling, int row, int by) {
  const double skew = box->m[row][by] / box->m[by][by];
  if (!(fabs(skew) > MAX_SKEW)) return;
  const double turns = rint(skew);
  UNROLL for (int j = 0; j < 2; j++) {
    box->m[row][j] -= turns * box->m[by][j];
    coupling->box_velocity.m[row][j] -= turns * coupling->box_velocity.m[by][j];
    /* The shape does not store its first element, which is 1. */
    coupling->box_shape.m[row][j] -= turns * (by == 0 && j == 0 ? 1 : coupling->box_shape.m[by][j]);
  }
}

KERNEL(correct_box, OUT(Cell, cell), OUT(Coupling, coupling)) {
  Matrix box = box_of_cell(*cell);
  unskew(&box, coupling, 2, 1);
  unskew(&box, coupling, 2, 0);
  unskew(&box, coupling, 1, 0);
  cell->b.x = (float)box.m[1][0];
  cell->c.x = (float)box.m[2][0];
  cell->c.y = (float)box.m[2][1];
}

PROGRAM(couplings, couple_before, couple_midway, couple_after, correct_box)
