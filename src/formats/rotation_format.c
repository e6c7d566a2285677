/* Enforced rotation's section of a .tpr. */
#include "formats/method_format.h"
#include "formats/rotation_input.h"
#include "formats/tpr_parts.h"

static saltus_status read_rotation_group(Reader *reader, int atom_count, RotationGroup *group) {
  group->type = (RotationType)read_int_in(reader, 0, ROTATION_TYPE_COUNT - 1, "rot-type");
  group->mass_weighted = read_int_in(reader, 0, 1, "rot-massw");
  TRY(tpr_read_atom_list(reader, atom_count, &group->atom_count, &group->atoms));
  ALLOCATE(reader->arena, group->references, group->atom_count, reader->error);
  read_reals(reader, (double *)group->references, 3 * (size_t)group->atom_count, MAX_REAL, "a rotation's reference");
  read_reals(reader, group->axis, 3, MAX_REAL, "rot-vec");
  read_reals(reader, group->pivot, 3, MAX_REAL, "rot-pivot");
  double *const settings[] = {&group->rate, &group->k, &group->slab_distance, &group->min_gauss, &group->eps};
  for (size_t i = 0; i < COUNT_OF(settings); i++) read_reals(reader, settings[i], 1, MAX_REAL, "a rotation's setting");
  group->fit = (RotationFit)read_int_in(reader, 0, ROTATION_FIT_COUNT - 1, "rot-fit-method");
  reader_skip(reader, "ir");
  return reader->status;
}

static saltus_status read_rotation(const TprFile *file, int atom_count, Parameters *p) {
  Reader *reader = file->reader;
  if (!read_bool(reader)) return reader->status;
  NEW(reader->arena, Rotation, rotation, 1, reader->error);
  p->method_inputs[ROTATION_INPUT] = rotation;
  rotation->group_count = read_count(reader, 64, "rotation groups");
  rotation->nstrout = read_int_in(reader, INT32_MIN, INT32_MAX, "rot-nstrout");
  reader_skip(reader, "i");
  ALLOCATE(reader->arena, rotation->groups, rotation->group_count, reader->error);
  for (int g = 0; g < rotation->group_count; g++) TRY(read_rotation_group(reader, atom_count, &rotation->groups[g]));
  return reader->status;
}

const MethodFormat rotation_format = {.name = "rotation", .read = read_rotation};
