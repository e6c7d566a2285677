/* The options of enforced rotation in a run input. */
#pragma once

#include "model/method_table.h"
#include "model/parameters.h"

typedef struct RotationGroup {
  RotationType type;
  bool mass_weighted;
  int atom_count;
  int32_t *atoms;
  double (*references)[3];
  double axis[3], pivot[3];
  double rate; /* degrees in a ps */
  double k, slab_distance, min_gauss, eps;
  RotationFit fit;
} RotationGroup;

typedef struct Rotation {
  int group_count, nstrout;
  RotationGroup *groups;
} Rotation;

/* Zeros if it is off. */
static inline const Rotation *rotation_input(const Parameters *p) {
  static const Rotation off;
  return p->method_inputs[ROTATION_INPUT] ? p->method_inputs[ROTATION_INPUT] : &off;
}
