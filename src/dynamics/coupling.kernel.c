/* The couplings' own arithmetic. Each kernel is one block, with a thread a group; its first thread does the rest. */
#include "dynamics/barostat.h"
#include "dynamics/measure.h"
#include "dynamics/thermostat.h"

/* A box vector may lean this far, in units of an earlier one; a little past 1/2, where two choices are equal. */
#define MAX_SKEW 0.5005

/* A box that is no box is a fault, and is not adopted. */
FUNCTION void propose_box(GLOBAL Adjustment *adjustment, Matrix box, Matrix next, Diagonal strain,
                          GLOBAL Status *status, int offset) {
  bool is_sound = true;
  UNROLL for (int i = 0; i < 3; i++) is_sound = is_sound && next.m[i][i] > 1e-6 && next.m[i][i] < 1e6;
  if (!is_sound) fault_raise(status, FAULT_BOX, offset, -1);
  const Vec s = is_sound ? vec((float)strain.at[0], (float)strain.at[1], (float)strain.at[2]) : vec(0, 0, 0);
  adjustment->next_cell = cell_of_box(is_sound ? next : box);
  adjustment->strain = s;
  adjustment->velocity_strain = vec(-s.x / (1 + s.x), -s.y / (1 + s.y), -s.z / (1 + s.z));
}

/* Returns the share of each velocity component that the moving box takes away. */
FUNCTION Diagonal move_piston(const CouplingSettings *settings, Matrix box, GLOBAL Coupling *coupling,
                              GLOBAL Adjustment *adjustment, GLOBAL Status *status, int offset) {
  const Matrix shape = coupling->box_shape;
  const Matrix velocity = barostat_keep_shape(
      settings, shape, piston_accelerate(settings, box, coupling->box_velocity, coupling->previous_pressure));
  const Matrix next = barostat_keep_shape(settings, shape, matrix_add_scaled(box, settings->barostat_period, velocity));
  Diagonal drag;
  Diagonal strain;
  UNROLL for (int i = 0; i < 3; i++) {
    drag.at[i] = settings->barostat_period * velocity.m[i][i] / box.m[i][i];
    strain.at[i] = next.m[i][i] / box.m[i][i] - 1;
  }
  coupling->box_velocity = velocity;
  propose_box(adjustment, box, next, strain, status, offset);
  return drag;
}

/* Before the kick: what each group's velocities (xyz) and forces (w) are multiplied by. A friction acts on the mean
 * of the old velocity and the new. */
KERNEL(couple_before, IN(GroupSettings, groups), IN(Cell, cell), OUT(Coupling, coupling), OUT(Adjustment, adjustment),
       OUT(float4, group_retain), OUT(Status, status), VALUE(CouplingSettings, settings), VALUE(Step, now)) {
  SHARED_ARRAY(Diagonal, drag, 1);
  if (THREAD == 0) {
    const Diagonal none = {{0, 0, 0}};
    drag[0] = now.flags & STEP_PISTON
                  ? move_piston(&settings, box_of_cell(*cell), coupling, adjustment, status, now.offset)
                  : none;
  }
  barrier_block();
  for (int g = THREAD; g < settings.group_count; g += BLOCK_SIZE) {
    const double kinetic_energy = matrix_trace(coupling->groups[g].half_step);
    double factor = 1;
    double friction = 0;
    if (now.flags & STEP_THERMOSTAT && settings.tcoupl == TCOUPL_NOSE_HOOVER) {
      friction = nose_hoover_advance(groups[g], settings.thermostat_period, kinetic_energy, coupling->groups + g);
    } else if (now.flags & STEP_THERMOSTAT) {
      Random stream = random_start(settings.seed, RANDOM_THERMOSTAT, status->segment_start + now.offset, g);
      factor = thermostat_factor(&settings, groups[g], kinetic_energy, &stream);
      coupling->groups[g].thermostat_integral -= (factor * factor - 1) * kinetic_energy;
    }
    adjustment->thermostat_factor[g] = factor;
    const double damping = 1 / (1 + friction);
    const double kept = factor - friction;
    group_retain[g] = make_float4((float)((kept - drag[0].at[0]) * damping), (float)((kept - drag[0].at[1]) * damping),
                                  (float)((kept - drag[0].at[2]) * damping), (float)damping);
  }
}

FUNCTION Matrix read_tensor(GLOBAL const Sum *sums) {
  Matrix tensor;
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) tensor.m[i][j] = sum_value(sums[symmetric_index(i, j)]);
  }
  return tensor;
}

FUNCTION void clear_sums(GLOBAL Sum *sums, int count) {
  const Sum zero = {0, 0};
  for (int i = 0; i < count; i++) sums[i] = zero;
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

FUNCTION Vec take_motion(GLOBAL Sum *momentum, double mass) {
  const double inverse_mass = mass > 0 ? 1 / mass : 0;
  const Vec motion = vec((float)(sum_value(momentum[0]) * inverse_mass), (float)(sum_value(momentum[1]) * inverse_mass),
                         (float)(sum_value(momentum[2]) * inverse_mass));
  clear_sums(momentum, 3);
  return motion;
}

/* The state of the whole system in one step. */
typedef struct Bulk {
  Matrix kinetic, virial, pressure;
  double degrees_of_freedom, thermostat_energy;
} Bulk;

FUNCTION void find_pressure(Bulk *bulk, GLOBAL const Tally *tally, GLOBAL const Totals *totals, double volume) {
  bulk->virial = read_tensor(totals->stress);
  UNROLL for (int i = 0; i < 3; i++) {
    UNROLL for (int j = 0; j < 3; j++) bulk->virial.m[i][j] += sum_value(tally->virial[3 * i + j]);
  }
  bulk->pressure = matrix_add_scaled(matrix_zero(), 2 * BAR_PER_ENERGY_DENSITY / volume,
                                     matrix_add_scaled(bulk->kinetic, -1, bulk->virial));
}

FUNCTION void rescale_box(const CouplingSettings *settings, Matrix box, const Bulk *bulk, GLOBAL Coupling *coupling,
                          GLOBAL Adjustment *adjustment, GLOBAL Status *status, int offset) {
  Random stream = random_start(settings->seed, RANDOM_BAROSTAT, status->segment_start + offset, 0);
  const Diagonal strain = barostat_strain(settings, bulk->pressure, volume_of(box), &stream);
  double work = 0;
  UNROLL for (int i = 0; i < 3; i++) work += 2 * strain.at[i] * bulk->virial.m[i][i];
  coupling->barostat_integral -= work;
  const Matrix next = barostat_keep_shape(settings, coupling->box_shape, barostat_stretch(box, strain));
  propose_box(adjustment, box, next, strain, status, offset);
}

/* As in GROMACS, the barostat's energy is that after this step's change of the box. */
FUNCTION void observe(const CouplingSettings *settings, const Bulk *bulk, GLOBAL const Coupling *coupling,
                      Cell next_cell, GLOBAL Observables *observables) {
  const Matrix box_velocity = coupling->box_velocity;
  double energy = bulk->thermostat_energy;
  if (settings->pcoupl == PCOUPL_PARRINELLO_RAHMAN) {
    energy += piston_energy(settings, box_of_cell(next_cell), box_velocity);
  } else if (settings->pcoupl != PCOUPL_NO) {
    energy += coupling->barostat_integral;
  }
  observables->coupling_energy = energy;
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

/* After `measure`, whose totals it uses up: kinetic energies, pressure, and what `adjust` is to do. */
KERNEL(couple_after, IN(GroupSettings, groups), IN(Cell, cell), IN(Tally, tally), OUT(Totals, totals),
       OUT(Coupling, coupling), OUT(Adjustment, adjustment), OUT(Observables, observables), OUT(Status, status),
       VALUE(CouplingSettings, settings), VALUE(Step, now)) {
  DYNAMIC_SHARED(Matrix, group_kinetic);
  for (int g = THREAD; g < settings.group_count; g += BLOCK_SIZE) {
    const bool old_is_kept = coupling->kinetics_known == KINETICS_KEPT;
    const Matrix kinetic = take_kinetics(totals->kinetic[g], coupling->groups + g, old_is_kept, now.flags);
    group_kinetic[g] = kinetic;
    if (now.flags & STEP_ENERGY) {
      observables->groups[g].temperature = temperature_of(matrix_trace(kinetic), groups[g].degrees_of_freedom);
      observables->groups[g].scaling = now.flags & STEP_THERMOSTAT ? adjustment->thermostat_factor[g] : 1;
    }
  }
  /* From the last thread down, so that another warp does it meanwhile. */
  for (int g = BLOCK_SIZE - 1 - THREAD; g < settings.motion_group_count; g += BLOCK_SIZE) {
    adjustment->motion[g] = take_motion(totals->momentum[g], groups[g].motion_mass);
  }
  barrier_block();
  if (THREAD != 0) return;

  Bulk bulk = {matrix_zero(), matrix_zero(), matrix_zero(), 0, 0};
  for (int g = 0; g < settings.group_count; g++) {
    bulk.kinetic = matrix_add_scaled(bulk.kinetic, groups[g].degrees_of_freedom > 0 ? 1 : 0, group_kinetic[g]);
    bulk.degrees_of_freedom += groups[g].degrees_of_freedom;
    bulk.thermostat_energy += thermostat_energy(&settings, groups[g], coupling->groups + g);
  }
  const KineticsKnown unless_kept = now.flags & STEP_PRIME ? KINETICS_PRIMED : KINETICS_STALE;
  coupling->kinetics_known = (int)(now.flags & STEP_KEEP_KINETICS ? KINETICS_KEPT : unless_kept);
  if (now.flags & STEP_KEEP_KINETICS) coupling->total_kinetic = bulk.kinetic;
  if (!(now.flags & (STEP_PRESSURE | STEP_ENERGY))) return;

  const Matrix box = box_of_cell(*cell);
  find_pressure(&bulk, tally, totals, volume_of(box));
  if (now.flags & STEP_PRESSURE) coupling->previous_pressure = bulk.pressure;
  if (now.flags & STEP_RESCALE_BOX) rescale_box(&settings, box, &bulk, coupling, adjustment, status, now.offset);
  if (now.flags & STEP_ENERGY) {
    Cell next_cell = *cell;
    if (now.flags & STEP_PISTON) next_cell = adjustment->next_cell;
    observe(&settings, &bulk, coupling, next_cell, observables);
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

PROGRAM(coupling, couple_before, couple_after, correct_box)
