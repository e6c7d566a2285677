/* What the passes over all atoms that a coupling step adds do to one atom. */
#pragma once

#include "dynamics/coupling/variables.h"
#include "dynamics/measure.h"

/* On a CPU, a block of `adjust` takes this many atoms. */
enum { ADJUST_HOST_ATOMS = 256 };

FUNCTION void add_atom(double *sum, float mass, float4 v, float4 old_v) {
  measure_add_kinetic(sum + KINETIC_NEW, mass, v);
  measure_add_kinetic(sum + KINETIC_OLD, mass, old_v);
  sum[KINETIC_COLUMNS] += mass * v.x;
  sum[KINETIC_COLUMNS + 1] += mass * v.y;
  sum[KINETIC_COLUMNS + 2] += mass * v.z;
}

FUNCTION int column_count_of(Slice slice) {
  return slice.group < 0 ? (int)STRESS_COLUMNS : (int)MEASURE_COLUMNS;
}

FUNCTION GLOBAL Sum *total_of(GLOBAL Totals *totals, Slice slice, int column) {
  if (slice.group < 0) return &totals->stress[column];
  if (column < KINETIC_COLUMNS) return &totals->kinetic[slice.group][column];
  return &totals->momentum[slice.motion_group][column - KINETIC_COLUMNS];
}

FUNCTION float4 strained(float4 a, Vec strain, Vec shear) {
  return make_float4(a.x + (strain.x * a.x + shear.x * a.y + shear.y * a.z), a.y + (strain.y * a.y + shear.z * a.z),
                     a.z + strain.z * a.z, a.w);
}

FUNCTION void adjust_cell(GLOBAL const Adjustment *adjustment, GLOBAL Cell *cell) {
  const Cell old = *cell;
  *cell = cell_is_slab(&old) ? cell_as_slab(adjustment->next_cell, old.stretch) : adjustment->next_cell;
}

FUNCTION bool adjusts_velocities(int what) {
  return what & (ADJUST_MOTION | ADJUST_HEAT | ADJUST_VELOCITY_STRAIN | ADJUST_FROZEN);
}

FUNCTION bool adjusts_positions(int what, float rewind) {
  return what & ADJUST_BOX || rewind != 0;
}

/* The share by which the thermostat changes a velocity. */
FUNCTION float heat_of(GLOBAL const Adjustment *adjustment, int what, GLOBAL const uint8_t *group, int atom) {
  return what & ADJUST_HEAT ? (float)(adjustment->thermostat_factor[group[atom]] - 1) : 0;
}

FUNCTION Vec motion_of(GLOBAL const Adjustment *adjustment, int what, GLOBAL const uint8_t *motion_group, int atom) {
  return what & ADJUST_MOTION ? adjustment->motion[motion_group[atom]] : vec(0, 0, 0);
}

FUNCTION float4 adjusted_velocity(GLOBAL const Adjustment *adjustment, int what, int frozen, Vec motion, float heat,
                                  float4 v) {
  const Vec none = vec(0, 0, 0);
  float4 velocity = nudged(v, -1, motion);
  if (what & ADJUST_HEAT) velocity = nudged(velocity, heat, vec_of(velocity));
  if (what & ADJUST_VELOCITY_STRAIN) velocity = strained(velocity, adjustment->velocity_strain, none);
  return unless_frozen(frozen, velocity, none);
}

/* With ADJUST_MOTION, atoms also go back along their group's motion for the time `rewind`. */
FUNCTION float4 adjusted_position(GLOBAL const Adjustment *adjustment, int what, int frozen, Vec motion, float rewind,
                                  float4 before) {
  const float4 x = nudged(before, -rewind, motion);
  return unless_frozen(frozen, what & ADJUST_BOX ? strained(x, adjustment->strain, adjustment->shear) : x,
                       vec_of(before));
}
