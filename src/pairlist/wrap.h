/* Moving a cluster into the box, and its bounding sphere. */
#pragma once

#include "pairlist/layout.h"

FUNCTION Vec cell_middle(const Cell *cell) {
  return vec(0.5F * cell->a.x, 0.5F * cell->b.y, 0.5F * cell->c.z);
}

/* Returns the centre and the radius. Without `moves`, the cluster must be whole and in the box already. */
FUNCTION float4 wrap_cluster(const Cell *cell, GLOBAL float4 *atoms, int size, bool moves) {
  const Vec lead = vec_of(atoms[0]);
  if (TARGET_HOST && size == 1) {
    const Vec x = moves ? cell_follow(cell, lead, vec_sub(lead, cell_middle(cell))) : lead;
    if (moves) atoms[0] = vec_with(x, atoms[0].w);
    return vec_with(x, 0);
  }
  Vec turns[CLUSTER_SIZE];
  Vec centre = lead;
  UNROLL
  for (int k = 0; k < CLUSTER_SIZE; k++) {
    const Vec d = k < size ? vec_sub(vec_of(atoms[k]), lead) : vec(0, 0, 0);
    turns[k] = moves ? cell_turns(cell, d) : vec(0, 0, 0);
    centre = vec_add_scaled(centre, 1.0F / (float)size, cell_translate(cell, d, turns[k]));
  }
  const Vec home = moves ? cell_turns(cell, vec_sub(centre, cell_middle(cell))) : vec(0, 0, 0);
  centre = cell_translate(cell, centre, home);

  float radius = 0;
  UNROLL
  for (int k = 0; k < CLUSTER_SIZE; k++) {
    if (k >= size) continue;
    const float4 atom = atoms[k];
    const Vec x = cell_translate(cell, vec_of(atom), vec_add(turns[k], home));
    if (moves) atoms[k] = vec_with(x, atom.w);
    radius = fmaxf(radius, sqrtf(vec_square(vec_sub(x, centre))));
  }
  return vec_with(centre, radius);
}

/* Not so if the positions were too large to be wrapped, or no numbers. */
FUNCTION bool sphere_is_sound(const Cell *cell, float4 sphere) {
  const Vec middle = cell_middle(cell);
  return vec_square(vec_sub(vec_of(sphere), middle)) + sphere.w * sphere.w <= 4 * vec_square(middle);
}
