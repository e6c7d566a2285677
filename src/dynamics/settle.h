/* SETTLE: Miyamoto and Kollman, J. Comput. Chem. 13, 952 (1992), in coordinates relative to the water. */
#ifndef SALTUS_DYNAMICS_SETTLE_H
#define SALTUS_DYNAMICS_SETTLE_H

#include "dynamics/move.h"
#include "space/cell.h"

/* The parameters of a water's unit. */
typedef struct WaterShape {
  float height;     /* from the oxygen to the hydrogens' midpoint */
  float half_width; /* from there to a hydrogen */
  float mass_ratio; /* hydrogen over oxygen */
} WaterShape;

/* A vector for each hydrogen. */
typedef struct Hydrogens {
  Vec b, c;
} Hydrogens;

FUNCTION Vec vec_unit(Vec a) {
  return vec_scale(a, fast_rsqrt(vec_square(a)));
}

/* Clears `solvable` unless `square` is positive. */
FUNCTION float settle_root(float square, bool *solvable) {
  *solvable = *solvable && square > 0;
  return square * fast_rsqrt(square);
}

/* The hydrogens' displacements, given their places relative to the oxygen before and after the free move. */
FUNCTION Hydrogens settle_displacements(WaterShape shape, Hydrogens before, Hydrogens after, bool *solvable) {
  const float hydrogen_share = shape.mass_ratio * fast_reciprocal(1 + 2 * shape.mass_ratio);
  const float ra = 2 * hydrogen_share * shape.height;
  const float rb = shape.height - ra;
  const float rc = shape.half_width;

  /* From the new centre of mass, in a frame whose xy plane is parallel to the old water. */
  const Vec a1 = vec_scale(vec_add(after.b, after.c), -hydrogen_share);
  const Vec ez = vec_unit(vec_cross(before.b, before.c));
  const Vec ex = vec_unit(vec_cross(a1, ez));
  const Vec ey = vec_cross(ez, ex);
  const Vec b0 = vec(vec_dot(ex, before.b), vec_dot(ey, before.b), 0);
  const Vec c0 = vec(vec_dot(ex, before.c), vec_dot(ey, before.c), 0);
  const Vec b = vec_add(after.b, a1);
  const Vec c = vec_add(after.c, a1);
  const Vec b1 = vec(vec_dot(ex, b), vec_dot(ey, b), vec_dot(ez, b));
  const Vec c1 = vec(vec_dot(ex, c), vec_dot(ey, c), vec_dot(ez, c));

  /* The constraint forces lie in the old plane, so the heights above it give two of the angles. */
  const float sin_phi = vec_dot(ez, a1) * fast_reciprocal(ra);
  const float cos_phi = settle_root(1 - sin_phi * sin_phi, solvable);
  const float sin_psi = (b1.z - c1.z) * fast_reciprocal(2 * rc * cos_phi);
  const float b2_x = -rc * settle_root(1 - sin_psi * sin_psi, solvable);
  const float b2_y = -rb * cos_phi - rc * sin_psi * sin_phi;
  const float c2_y = -rb * cos_phi + rc * sin_psi * sin_phi;

  /* They exert no torque, which gives the third. */
  const float alpha = b2_x * (b0.x - c0.x) + b0.y * b2_y + c0.y * c2_y;
  const float beta = b2_x * (c0.y - b0.y) + b0.x * b2_y + c0.x * c2_y;
  const float twist = b0.x * b1.y - b1.x * b0.y + c0.x * c1.y - c1.x * c0.y;
  const float norm = alpha * alpha + beta * beta;
  const float sin_theta = (alpha * twist - beta * settle_root(norm - twist * twist, solvable)) * fast_reciprocal(norm);
  const float cos_theta = settle_root(1 - sin_theta * sin_theta, solvable);

  Hydrogens shift;
  shift.b = vec_add_scaled(vec_scale(ex, b2_x * cos_theta - b1.x - b2_y * sin_theta),
                           b2_y * cos_theta - b1.y + b2_x * sin_theta, ey);
  shift.c = vec_add_scaled(vec_scale(ex, -b2_x * cos_theta - c1.x - c2_y * sin_theta),
                           c2_y * cos_theta - c1.y - b2_x * sin_theta, ey);
  return shift;
}

/* The changes to the hydrogens' velocities that leave no bond stretching, given those relative to the oxygen. */
FUNCTION Hydrogens settle_projection(WaterShape shape, Hydrogens arm, Hydrogens velocity) {
  const Vec ob = vec_unit(arm.b);
  const Vec oc = vec_unit(arm.c);
  const Vec cb = vec_unit(vec_sub(arm.b, arm.c));
  const Vec rate = vec(vec_dot(ob, velocity.b), vec_dot(oc, velocity.c), vec_dot(cb, vec_sub(velocity.b, velocity.c)));
  /* How each bond's rate answers an impulse along each bond, solved by Cramer's rule. */
  const Vec first = vec(1 + shape.mass_ratio, shape.mass_ratio * vec_dot(ob, oc), vec_dot(ob, cb));
  const Vec second = vec(first.y, first.x, -vec_dot(oc, cb));
  const Vec third = vec(first.z, second.z, 2);
  const float scale = -1.0F / vec_dot(first, vec_cross(second, third));
  const float along_cb = scale * vec_dot(rate, vec_cross(first, second));
  Hydrogens change;
  change.b = vec_add_scaled(vec_scale(cb, along_cb), scale * vec_dot(rate, vec_cross(second, third)), ob);
  change.c = vec_add_scaled(vec_scale(cb, -along_cb), scale * vec_dot(rate, vec_cross(third, first)), oc);
  return change;
}

/* `x` and `v` start at the oxygen. Returns false if the water has turned too far to be mended. */
FUNCTION bool settle(const Cell *cell, Move move, bool projects, WaterShape shape, SHARED const float4 *x,
                     SHARED float4 *v, GLOBAL Stress *stress) {
  Hydrogens arm;
  arm.b = cell_difference(cell, vec_of(x[1]), vec_of(x[0]));
  arm.c = cell_difference(cell, vec_of(x[2]), vec_of(x[0]));
  const float4 oxygen = v[0];
  const float4 first = v[1];
  const float4 second = v[2];
  Hydrogens relative;
  relative.b = vec_sub(vec_of(first), vec_of(oxygen));
  relative.c = vec_sub(vec_of(second), vec_of(oxygen));
  Hydrogens after;
  after.b = vec_add_scaled(arm.b, move.dt, relative.b);
  after.c = vec_add_scaled(arm.c, move.dt, relative.c);

  bool solvable = true;
  const Hydrogens shift =
      projects ? settle_projection(shape, arm, relative) : settle_displacements(shape, arm, after, &solvable);
  if (!solvable) return false;
  v[0] = nudged(oxygen, -shape.mass_ratio * move.inverse_dt, vec_add(shift.b, shift.c));
  v[1] = nudged(first, move.inverse_dt, shift.b);
  v[2] = nudged(second, move.inverse_dt, shift.c);

  if (move.flags & MOVE_STRESS) {
    const float to_force = move.inverse_dt * move.inverse_dt * fast_reciprocal(first.w);
    Stress sum = stress_zero();
    stress_add(&sum, arm.b, vec_scale(shift.b, to_force));
    stress_add(&sum, arm.c, vec_scale(shift.c, to_force));
    *stress = sum;
  }
  return true;
}

#endif
