/* Reads values by table. */
#include <stdio.h>
#include <string.h>

#include "formats/tpr_parts.h"

/* Checks a value, and names it as an .mdp file would. */
static double checked(Reader *reader, const Field *field, double value) {
  if (value >= field->low && value <= field->high) return value;
  char option[64];
  (void)snprintf(option, sizeof option, "%s", field->name);
  for (char *c = strchr(option, '_'); c; c = strchr(c, '_')) *c = '-';
  return reader_check(reader, value, field->low, field->high, option);
}

/* Returns the size of what it stored. */
static size_t read_element(Reader *reader, const Field *field, void *target) {
  switch (field->kind) {
    case FIELD_INT:
      *(int *)target = (int)checked(reader, field, read_int(reader));
      return sizeof(int);
    case FIELD_INT64:
      *(int64_t *)target = read_int64(reader);
      checked(reader, field, (double)*(int64_t *)target);
      return sizeof(int64_t);
    case FIELD_BOOL:
      *(bool *)target = read_bool(reader);
      return sizeof(bool);
    default:
      *(double *)target = checked(reader, field, field->kind == FIELD_REAL ? read_real(reader) : read_double(reader));
      return sizeof(double);
  }
}

void tpr_read_fields(const TprFile *file, const Field *fields, size_t count, void *target) {
  _Static_assert(sizeof(Integrator) == sizeof(int), "enums are read as ints");
  for (const Field *field = fields; field < fields + count; field++) {
    if (file->version < field->since || (field->until && file->version >= field->until)) continue;
    if (field->kind == FIELD_UNUSED) reader_skip(file->reader, field->name);
    for (size_t done = 0; done < field->size;)
      done += read_element(file->reader, field, (char *)target + field->offset + done);
  }
}

saltus_status tpr_read_atom_list(Reader *reader, int atom_count, int *count, int32_t **atoms) {
  *count = read_count(reader, 4, "atoms of a group");
  ALLOCATE(reader->arena, *atoms, *count, reader->error);
  for (int i = 0; i < *count; i++) (*atoms)[i] = read_index(reader, atom_count, "an atom of a group");
  return reader->status;
}

bool tpr_any_atom_beyond(const int32_t *atoms, size_t count, int atom_count) {
  while (count > 0 && atoms[count - 1] < atom_count) count--;
  return count > 0;
}
