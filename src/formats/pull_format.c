/* Pulling in GROMACS's files: its section of a .tpr, and its place in a checkpoint. */
#include "formats/method_format.h"
#include "formats/pull_text.h"
#include "formats/tpr_parts.h"

/* The file versions that changed the section. */
enum {
  TPR_PULL_TYPE_PER_COORD = 101,
  TPR_PULL_GROUP_COUNT = 107,
  TPR_PULL_ONE_PRINT_COM = 109, /* 2016 has 110 */
  TPR_PULL_PREVIOUS_COM = 114,
  TPR_PULL_AVERAGE = 116, /* 2019 */
  TPR_PULL_EXPRESSION = 124
};

#define FIELDS_OF Pull
static const Field pull_options[] = {
    REAL(cylinder_r, ANY),
    REAL(constr_tol, ANY),
    BOOL(print_com),
    UNUSED("b", .since = TPR_PULL_TYPE_PER_COORD, .until = TPR_PULL_ONE_PRINT_COM),
    BOOL_SINCE(print_ref_value, TPR_PULL_TYPE_PER_COORD),
    BOOL_SINCE(print_components, TPR_PULL_TYPE_PER_COORD),
    INT(nstxout, 0, INT32_MAX),
    INT(nstfout, 0, INT32_MAX),
    BOOL_SINCE(pbc_ref_prev_step_com, TPR_PULL_PREVIOUS_COM),
};
static const Field pull_averages[] = {BOOL_SINCE(xout_average, TPR_PULL_AVERAGE),
                                      BOOL_SINCE(fout_average, TPR_PULL_AVERAGE)};
#undef FIELDS_OF

#define FIELDS_OF PullCoord
static const Field pull_potential[] = {REAL(origin, ANY), REAL(vec, ANY),  BOOL_SINCE(start, TPR_PULL_TYPE_PER_COORD),
                                       REAL(init, ANY),   REAL(rate, ANY), REAL(k, ANY),
                                       REAL(kb, ANY)};
#undef FIELDS_OF

static saltus_status read_pull_group(Reader *reader, int atom_count, PullGroup *group) {
  TRY(tpr_read_atom_list(reader, atom_count, &group->atom_count, &group->atoms));
  const int weights = read_count(reader, 4, "pull weights");
  if (weights > 0) {
    reader_check(reader, weights, group->atom_count, group->atom_count, "a pull group's number of weights");
    ALLOCATE(reader->arena, group->weights, weights, reader->error);
    read_reals(reader, group->weights, weights, MAX_REAL, "a pull weight");
  }
  group->pbcatom = read_int_in(reader, -1, atom_count - 1, "a pull group's pbcatom");
  return reader->status;
}

static void read_pull_dimensions(Reader *reader, PullCoord *coord) {
  for (int d = 0; d < 3; d++) coord->dim[d] = read_index(reader, 2, "pull-coord-dim");
}

static void read_pull_groups(Reader *reader, int group_count, int first, int end, PullCoord *coord) {
  for (int i = first; i < end; i++) coord->groups[i] = read_index(reader, group_count, "pull-coord-groups");
  coord->group_count = end;
}

/* GROMACS 5 had two groups, or four for direction-relative. In 5.0 the rest is the same for all coordinates. */
static void read_old_pull_geometry(const TprFile *file, int group_count, PullCoord *coord) {
  Reader *reader = file->reader;
  read_pull_groups(reader, group_count, 0, 2, coord);
  if (file->version < TPR_PULL_TYPE_PER_COORD) return;
  coord->type = read_index(reader, PULL_TYPE_FLAT_BOTTOM + 1, "pull-coord-type");
  coord->geometry = read_index(reader, PULL_GEOMETRY_DIRECTION_RELATIVE + 1, "pull-coord-geometry");
  if (coord->geometry == PULL_GEOMETRY_DIRECTION_RELATIVE) read_pull_groups(reader, group_count, 2, 4, coord);
  read_pull_dimensions(reader, coord);
}

static void read_pull_geometry(const TprFile *file, int group_count, PullCoord *coord) {
  static const int groups_needed[PULL_GEOMETRY_COUNT] = {
      [PULL_GEOMETRY_DISTANCE] = 2,           [PULL_GEOMETRY_DIRECTION] = 2,          [PULL_GEOMETRY_CYLINDER] = 2,
      [PULL_GEOMETRY_DIRECTION_PERIODIC] = 2, [PULL_GEOMETRY_DIRECTION_RELATIVE] = 4, [PULL_GEOMETRY_ANGLE] = 4,
      [PULL_GEOMETRY_DIHEDRAL] = 6,           [PULL_GEOMETRY_ANGLE_AXIS] = 2};
  Reader *reader = file->reader;
  coord->type = read_index(reader, PULL_TYPE_COUNT, "pull-coord-type");
  if (coord->type == PULL_TYPE_EXTERNAL_POTENTIAL) coord->potential_provider = read_string(reader);
  coord->geometry = read_index(reader, PULL_GEOMETRY_COUNT, "pull-coord-geometry");
  const int count =
      read_int_in(reader, groups_needed[coord->geometry], PULL_MAX_GROUPS_PER_COORD, "the number of pull-coord-groups");
  read_pull_groups(reader, group_count, 0, count, coord);
  read_pull_dimensions(reader, coord);
  if (file->version >= TPR_PULL_EXPRESSION) coord->expression = read_string(reader);
}

static saltus_status list_variables(Reader *reader, const Pull *pull, Parameters *parameters) {
  parameters->variable_count = pull->ncoords;
  ALLOCATE(reader->arena, parameters->variables, pull->ncoords, reader->error);
  for (int c = 0; c < pull->ncoords; c++) {
    const PullCoord *coord = &pull->coords[c];
    parameters->variables[c].bias = coord->type == PULL_TYPE_EXTERNAL_POTENTIAL ? coord->potential_provider : NULL;
    parameters->variables[c].is_angular = pull_is_angular(coord);
  }
  return reader->status;
}

static saltus_status read_pull(const TprFile *file, int atom_count, Parameters *parameters) {
  Reader *reader = file->reader;
  PullCoord common = {.potential_provider = "", .expression = ""};
  /* In GROMACS 5.0, the switch is one more than the type. */
  const bool one_type = file->version < TPR_PULL_TYPE_PER_COORD;
  const int choice = one_type ? read_int_in(reader, 0, PULL_TYPE_CONSTANT_FORCE + 1, "pull") : read_bool(reader);
  if (choice == 0) return reader->status;
  NEW(reader->arena, Pull, pull, 1, reader->error);
  parameters->method_inputs[PULL_INPUT] = pull;
  pull->ngroups = read_count(reader, 12, "pull groups");
  pull->ncoords = read_count(reader, 48, "pull coordinates");
  if (one_type) {
    common.type = choice - 1;
    common.geometry = read_index(reader, PULL_GEOMETRY_DIRECTION_PERIODIC + 1, "pull-geometry");
    read_pull_dimensions(reader, &common);
    reader_skip(reader, "r"); /* pull-r1 */
    pull->print_components = true;
  }
  READ_FIELDS(file, pull_options, pull);
  ALLOCATE(reader->arena, pull->groups, pull->ngroups, reader->error);
  ALLOCATE(reader->arena, pull->coords, pull->ncoords, reader->error);
  for (int g = 0; g < pull->ngroups; g++) TRY(read_pull_group(reader, atom_count, &pull->groups[g]));
  for (PullCoord *coord = pull->coords; coord < pull->coords + pull->ncoords; coord++) {
    *coord = common;
    (file->version < TPR_PULL_GROUP_COUNT ? read_old_pull_geometry : read_pull_geometry)(file, pull->ngroups, coord);
    READ_FIELDS(file, pull_potential, coord);
  }
  READ_FIELDS(file, pull_averages, pull);
  return list_variables(reader, pull, parameters);
}

static saltus_status check_subset(const RunInput *input, saltus_error *error) {
  const Pull *pull = pull_input(&input->parameters);
  const int atom_count = input->topology.atom_count;
  for (int g = 0; g < pull->ngroups; g++) {
    const PullGroup *group = &pull->groups[g];
    if (group->pbcatom < atom_count && !tpr_any_atom_beyond(group->atoms, group->atom_count, atom_count)) continue;
    return FAIL(error, SALTUS_ERROR_FORMAT,
                "Pull group %d has atoms that gmx convert-tpr -n has cut out. Cut an input without pulling instead.",
                g);
  }
  return SALTUS_OK;
}

static bool keeps_centres(const Parameters *p) {
  return pull_input(p)->pbc_ref_prev_step_com;
}

static const StoredState centres = {.name = PULL_CENTRES,
                                    .version = PULL_CENTRES_VERSION,
                                    .is_kept = keeps_centres,
                                    .bit = 28,
                                    .element = "PullElement",
                                    .array = "Previous step COM positions"};

const MethodFormat pull_format = {
    .name = "pull", .read = read_pull, .check_subset = check_subset, .write = pull_write_options, .state = &centres};
