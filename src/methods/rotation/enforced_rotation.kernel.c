#include "base/units.h"
#include "forces/lambdas.h"
#include "methods/rotation/springs.h"
#include "system/cell.h"
#include "system/sums.h"

FUNCTION float2 turn_of(RotationSettings settings, double rate, GLOBAL const Status *status, Step when) {
  const double angle = rate * (settings.tinit + settings.dt * (double)step_number_of(status, when));
  return make_float2((float)cos(angle), (float)sin(angle));
}

/* Takes each atom's image nearest to its reference, or to where it was. Doing a step twice changes nothing. */
KERNEL(locate_rotated, VALUE(RotationSettings, settings), VALUE(Step, when), IN(RotatedGroup, groups),
       IN(RotationAtom, atoms), IN(float4, xq), IN(Cell, cells), IN(Status, status), OUT(double, module_state),
       OUT(float4, positions), OUT(Sum, readings)) {
  const int i = GLOBAL_THREAD;
  if (i >= settings.atom_count) return;
  const RotationAtom own = atoms[i];
  const RotatedGroup group = groups[own.group];
  GLOBAL double *state = own.state >= 0 ? module_state + settings.first_state : 0;
  Vec near = vec_add(group.origin, rotated(group.axis, turn_of(settings, group.rate, status, when), own.reference));
  if (own.state >= 0 && state[ROTATION_STARTED] != 0)
    near = vec((float)state[own.state], (float)state[own.state + 1], (float)state[own.state + 2]);
  const Cell cell = *cells;
  const Vec wrapped = vec_of(xq[own.atom]);
  const Vec x = cell_translate(&cell, wrapped, cell_turns(&cell, vec_sub(wrapped, near)));
  positions[i] = vec_with(vec_sub(x, group.origin), own.weight);
  for (int axis = 0; own.state >= 0 && axis < 3; axis++) state[own.state + axis] = vec_at(x, axis);
  for (int r = 0; i == group.first && r < ROTATION_READINGS; r++) sum_clear(readings + group.first_reading + r);
}

/* The sum over a block, in a fixed order; or zeros for a thread by which it is not needed. */
FUNCTION float4 block_total(SHARED double *shares, const double *own, bool is_needed) {
  barrier_block();
  UNROLL for (int i = 0; i < 4; i++) shares[4 * THREAD + i] = own[i];
  barrier_block();
  double total[4] = {0, 0, 0, 0};
  for (int thread = 0; is_needed && thread < BLOCK_SIZE; thread++) {
    UNROLL for (int i = 0; i < 4; i++) total[i] += shares[4 * thread + i];
  }
  return make_float4((float)total[0], (float)total[1], (float)total[2], (float)total[3]);
}

FUNCTION void add_four(double *sum, Vec a, float w) {
  sum[0] += a.x;
  sum[1] += a.y;
  sum[2] += a.z;
  sum[3] += w;
}

/* An atom's weight in a slab, and its logarithm's slope along the axis. */
typedef struct Share {
  float weight, slope, offset;
  bool is_held;
} Share;

/* `base` is where slab 0 has its middle, along the axis and from the group's origin. */
FUNCTION Share share_of(const RotatedGroup *group, int slab, float base, float4 position) {
  Share share = {position.w, 0, 0, true};
  if (!group->is_flexible) return share;
  share.offset = (vec_dot(vec_of(position), group->axis) - base) / group->slab_distance - (float)slab;
  const float gaussian = (float)slab_gaussian(share.offset);
  share.weight *= gaussian;
  share.slope = -share.offset / ((float)(SLAB_WIDTH * SLAB_WIDTH) * group->slab_distance);
  share.is_held = gaussian > group->min_gauss;
  return share;
}

/* The sine and the cosine of the angle from `reference` to `x`, each times their distances from the axis. */
FUNCTION float2 angle_parts(Vec axis, Vec reference, Vec x) {
  return make_float2(vec_dot(axis, vec_cross(reference, x)), vec_dot(across(axis, reference), x));
}

/* A block for each slab. With a moving centre, each atom also bears its share of the force on that. */
KERNEL_BOUNDED(drive_rotated, ROTATION_BLOCK, 1, VALUE(RotationSettings, settings), VALUE(Step, when),
               IN(RotatedGroup, groups), IN(RotationSlab, slabs), IN(RotationAtom, atoms), IN(float4, positions),
               OUT(double, module_state), OUT(int64_t, force), VALUE(float, force_scale), OUT(Tally, tally),
               OUT(Sum, readings), OUT(Status, status)) {
  SHARED_ARRAY(double, shares, 4 * ROTATION_BLOCK);
  const RotationSlab slab = slabs[BLOCK];
  const RotatedGroup group = groups[slab.group];
  const float2 turn = turn_of(settings, group.rate, status, when);
  const int first = group.first + THREAD;
  if (GLOBAL_THREAD == 0 && settings.has_state) module_state[settings.first_state + ROTATION_STARTED] = 1;

  double all[4] = {0, 0, 0, 0};
  for (int i = first; group.is_flexible && i < group.end; i += BLOCK_SIZE)
    add_four(all, vec_scale(vec_of(positions[i]), positions[i].w), positions[i].w);
  const float4 whole = block_total(shares, all, group.is_flexible);
  const Vec middle = vec_scale(vec_of(whole), group.is_flexible ? 1 / whole.w : 0);
  const float base = vec_dot(group.slabs_move ? middle : vec_scale(group.origin, -1), group.axis);

  double inside[4] = {0, 0, 0, 0};
  for (int i = first; !group.has_pivot && i < group.end; i += BLOCK_SIZE) {
    const Share share = share_of(&group, slab.number, base, positions[i]);
    add_four(inside, vec_scale(vec_of(positions[i]), share.weight), share.weight);
    if (slab.side != 0 && (share.is_held || (float)slab.side * share.offset > 0))
      fault_raise(status, (Fault)settings.fault, when.offset, atoms[i].atom);
  }
  const float4 mass = block_total(shares, inside, !group.has_pivot);
  const float inverse_mass = mass.w > 1e-30F ? 1 / mass.w : 0;
  const Vec centre = vec_scale(vec_of(mass), inverse_mass);

  double own_springs[4] = {0, 0, 0, 0};
  for (int i = first; i < group.end; i += BLOCK_SIZE) {
    const Share share = share_of(&group, slab.number, base, positions[i]);
    if (!share.is_held) continue;
    const Vec reference = rotated(group.axis, turn, vec_sub(atoms[i].reference, slab.reference_centre));
    const Spring spring = spring_of(&group, vec_sub(vec_of(positions[i]), centre), reference);
    add_four(own_springs, vec_scale(spring.gradient, share.weight), share.weight * spring.energy);
  }
  const float4 springs = block_total(shares, own_springs, true);
  const Vec on_centre = vec_scale(vec_of(springs), inverse_mass);

  double seen[4] = {0, 0, 0, 0}; /* the torque, and the two parts of the angle */
  for (int i = first; i < group.end; i += BLOCK_SIZE) {
    const Vec position = vec_of(positions[i]);
    if (slab.side < 0 && when.flags & STEP_READINGS) { /* this block has no forces, so it fits the whole group */
      const Vec x = vec_sub(position, middle);
      const float stretch = group.fits_norms ? sqrtf(vec_square(atoms[i].reference) / fmaxf(vec_square(x), 1e-12F)) : 1;
      const float2 parts = angle_parts(group.axis, atoms[i].reference, vec_scale(x, stretch * positions[i].w));
      add_four(seen, vec(0, parts.x, parts.y), 0);
    }
    const Share share = share_of(&group, slab.number, base, positions[i]);
    if (!share.is_held) continue;
    const Vec x = vec_sub(position, centre);
    const Vec reference = rotated(group.axis, turn, vec_sub(atoms[i].reference, slab.reference_centre));
    const Spring spring = spring_of(&group, x, reference);
    const Vec along = vec_scale(group.axis, share.slope * (vec_dot(on_centre, x) - spring.energy));
    const Vec f = vec_scale(vec_add(vec_sub(on_centre, spring.gradient), along), group.k * share.weight);
    force_add(force, force_scale, atoms[i].atom, f);
    if (!(when.flags & STEP_READINGS)) continue;
    const bool is_absolute = group.spring == SPRING_RADIAL && !group.has_pivot; /* rm-pf's angle, as in GROMACS */
    const float2 parts = angle_parts(group.axis, is_absolute ? atoms[i].reference : reference, x);
    const float radius = group.is_flexible ? 0 : sqrtf(vec_square(across(group.axis, x)));
    add_four(seen, vec(vec_dot(group.axis, vec_cross(x, f)), radius * atan2f(parts.x, parts.y), radius), 0);
  }
  const float4 sums = block_total(shares, seen, THREAD == 0 && when.flags & STEP_READINGS);
  if (THREAD > 0) return;
  if (when.flags & STEP_ENERGY) sum_add(&tally->energy[INTERACTION_BIAS], group.k * springs.w);
  if (!(when.flags & STEP_READINGS)) return;
  sum_add(readings + group.first_reading + ROTATION_ENERGY, group.k * springs.w);
  sum_add(readings + group.first_reading + ROTATION_TORQUE, sums.x);
  sum_add(readings + group.first_reading + ROTATION_ANGLE, sums.y);
  sum_add(readings + group.first_reading + ROTATION_WEIGHT, sums.z);
}

PROGRAM(enforced_rotation, locate_rotated, drive_rotated)
