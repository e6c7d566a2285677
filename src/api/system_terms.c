#include "api/system_terms.h"

#include <math.h>
#include <string.h>

#include "base/demand.h"
#include "formats/size_limits.h"

enum { MAX_PARAMETERS = 6 };

/* A letter of `recipe` says what one parameter is: r any real, d a distance, l a length that is not zero, j a
 * Lennard-Jones coefficient, x a coordinate, n a multiplicity, m a map. The last two become the type's integer, and the
 * others its reals in turn. */
typedef struct Kind {
  const char *name;
  InteractionType type;
  const char *recipe, *parameters[MAX_PARAMETERS];
} Kind;

static const Kind KINDS[] = {
    {"bond", INTERACTION_BOND, "dr", {"r0", "k"}},
    {"spring", INTERACTION_HARMONIC_POTENTIAL, "dr", {"r0", "k"}},
    {"morse", INTERACTION_MORSE, "drr", {"r0", "D", "beta"}},
    {"connection", INTERACTION_CONNECTION, "", {0}},
    {"angle", INTERACTION_ANGLE, "rr", {"theta0", "k"}},
    {"urey_bradley", INTERACTION_UREY_BRADLEY, "rrdr", {"theta0", "k", "r13", "k13"}},
    {"dihedral", INTERACTION_PROPER_DIHEDRAL, "rrn", {"phi0", "k", "n"}},
    {"improper", INTERACTION_IMPROPER_DIHEDRAL, "rr", {"phi0", "k"}},
    {"ryckaert_bellemans", INTERACTION_RB_DIHEDRAL, "rrrrrr", {"c0", "c1", "c2", "c3", "c4", "c5"}},
    {"cmap", INTERACTION_CMAP, "m", {"map"}},
    {"pair", INTERACTION_LJ_14, "jj", {"c6", "c12"}},
    {"charged_pair", INTERACTION_LJC_14_Q, "rjj", {"qq", "c6", "c12"}},
    {"position_restraint", INTERACTION_POSITION_RESTRAINT, "xxxrrr", {"x0", "y0", "z0", "kx", "ky", "kz"}},
    {"constraint", INTERACTION_CONSTRAINT, "l", {"length"}},
    {"settle", INTERACTION_SETTLE, "ll", {"O-H distance", "H-H distance"}},
    {"site2", INTERACTION_VSITE_2, "r", {"a"}},
    {"site2fd", INTERACTION_VSITE_2FD, "r", {"d"}},
    {"site3", INTERACTION_VSITE_3, "rr", {"a", "b"}},
    {"site3fd", INTERACTION_VSITE_3FD, "rr", {"a", "d"}},
    {"site3fad", INTERACTION_VSITE_3FAD, "rr", {"a", "b"}},
    {"site3out", INTERACTION_VSITE_3OUT, "rrr", {"a", "b", "c"}},
};

static saltus_status find_kind(const saltus_terms *list, const Kind **kind, saltus_error *error) {
  for (*kind = KINDS; list->kind && *kind < KINDS + COUNT_OF(KINDS); ++*kind) {
    if (strcmp(list->kind, (*kind)->name) != 0) continue;
    const int atoms = interaction_info[(*kind)->type].atom_count;
    const int parameters = (int)strlen((*kind)->recipe);
    DEMAND(list->atoms_each == atoms && list->parameters_each == parameters, error,
           "Each %s takes %d atoms and %d parameters, not %lld and %lld.", list->kind, atoms, parameters,
           (long long)list->atoms_each, (long long)list->parameters_each);
    DEMAND(list->count == 0 || (list->count > 0 && list->atoms && (list->parameters || parameters == 0)), error,
           "A list of %s lacks an array, or has a negative count.", list->kind);
    return SALTUS_OK;
  }
  error_set(error, SALTUS_ERROR_UNSUPPORTED, "There is no kind of term '%.60s'. The kinds are",
            list->kind ? list->kind : "");
  for (size_t k = 0; k < COUNT_OF(KINDS); k++) error_append(error, "%s %s", k ? "," : "", KINDS[k].name);
  return SALTUS_ERROR_UNSUPPORTED;
}

static saltus_status read_parameters(const Kind *kind, const double *given, int map_count, int term,
                                     InteractionParameters *parameters, saltus_error *error) {
  static const char letters[] = "rdljxnm";
  const double bounds[][2] = {{-MAX_REAL, MAX_REAL},
                              {0, MAX_CUTOFF},
                              {1e-4, MAX_CUTOFF},
                              {-MAX_LENNARD_JONES, MAX_LENNARD_JONES},
                              {-MAX_COORDINATE, MAX_COORDINATE},
                              {-MAX_MULTIPLICITY, MAX_MULTIPLICITY},
                              {0, map_count - 1}};
  parameters->type = kind->type;
  double *real = parameters->real;
  /* That type has a factor and two charges. */
  for (int i = 0; i < 2 && kind->type == INTERACTION_LJC_14_Q; i++) *real++ = 1;
  for (int i = 0; kind->recipe[i]; i++) {
    const double *range = bounds[strchr(letters, kind->recipe[i]) - letters];
    TRY(demand_range(given[i], range[0], range[1], kind->parameters[i], kind->name, term, error));
    if (!strchr("nm", kind->recipe[i])) {
      *real++ = given[i];
      continue;
    }
    DEMAND(given[i] == rint(given[i]), error, "The %s of %s %d is %.10g, and must be whole.", kind->parameters[i],
           kind->name, term, given[i]);
    parameters->integer[0] = (int)given[i];
  }
  DEMAND(kind->type != INTERACTION_SETTLE || given[1] < 2 * given[0], error,
         "The distances of settle %d make no triangle.", term);
  return SALTUS_OK;
}

static saltus_status check_atoms(const Kind *kind, const int32_t *atoms, int atom_count, int term,
                                 saltus_error *error) {
  for (int k = 0; k < interaction_info[kind->type].atom_count; k++) {
    TRY(demand_range(atoms[k], 0, atom_count - 1, "atom", kind->name, term, error));
    for (int earlier = 0; earlier < k; earlier++)
      DEMAND(atoms[k] != atoms[earlier], error, "The %s %d has atom %d twice.", kind->name, term, atoms[k]);
  }
  return SALTUS_OK;
}

/* A topology has one reference for an atom, in box vectors if it scales. They start as NaN. */
static saltus_status keep_reference(const RunInput *input, int atom, const double *given, saltus_error *error) {
  double x[3] = {given[0], given[1], given[2]};
  for (int row = 2; row >= 0 && input->parameters.refcoord_scaling == REFCOORD_SCALING_ALL; row--) {
    x[row] /= input->state.box.m[row][row];
    for (int axis = 0; axis < row; axis++) x[axis] -= x[row] * input->state.box.m[row][axis];
  }
  float *reference = input->topology.blocks->reference[atom];
  for (int d = 0; d < 3; d++) {
    DEMAND(isnan(reference[d]) || reference[d] == (float)x[d], error, "Atom %d is restrained to two places.", atom);
    reference[d] = (float)x[d];
  }
  return SALTUS_OK;
}

/* Terms of a kind count on from one list to the next. */
static saltus_status read_list(const saltus_terms *given, RunInput *input, saltus_error *error) {
  Topology *topology = &input->topology;
  MoleculeType *all = topology->molecule_types;
  const Kind *kind = NULL;
  TRY(find_kind(given, &kind, error));
  TermList *list = &all->terms[kind->type];
  for (int64_t t = 0; t < given->count; t++, list->count++) {
    const int32_t *atoms = given->atoms + t * given->atoms_each;
    const double *numbers = given->parameters_each ? given->parameters + t * given->parameters_each : &(double){0};
    TRY(check_atoms(kind, atoms, all->atom_count, list->count, error));
    TRY(read_parameters(kind, numbers, topology->cmap_count, list->count,
                        &topology->parameters[topology->parameter_count], error));
    memcpy(list->atoms + list->count * given->atoms_each, atoms, given->atoms_each * sizeof *atoms);
    list->parameter[list->count] = topology->parameter_count++;
    if (kind->type == INTERACTION_POSITION_RESTRAINT) TRY(keep_reference(input, *atoms, numbers, error));
    if (!(interaction_info[kind->type].flags & INTERACTION_IS_VIRTUAL_SITE)) continue;
    DEMAND(all->atoms[*atoms].particle != PARTICLE_VIRTUAL_SITE, error, "Atom %d is built by two sites.", *atoms);
    all->atoms[*atoms].particle = PARTICLE_VIRTUAL_SITE;
  }
  return SALTUS_OK;
}

static saltus_status make_room(const saltus_system *system, Arena *arena, Topology *topology, saltus_error *error) {
  int64_t counts[INTERACTION_COUNT] = {0};
  int64_t total = 0;
  for (int64_t l = 0; l < system->term_list_count; l++) {
    const saltus_terms *list = &system->term_lists[l];
    const Kind *kind = NULL;
    TRY(find_kind(list, &kind, error));
    DEMAND(list->count <= MAX_TERMS - total, error, "There can be at most %d terms.", MAX_TERMS);
    counts[kind->type] += list->count;
    total += list->count;
  }
  ALLOCATE(arena, topology->parameters, total, error);
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    TermList *list = &topology->molecule_types->terms[type];
    ALLOCATE(arena, list->parameter, counts[type], error);
    ALLOCATE(arena, list->atoms, counts[type] * interaction_info[type].atom_count, error);
  }
  if (counts[INTERACTION_POSITION_RESTRAINT] == 0) return SALTUS_OK;
  ALLOCATE(arena, topology->blocks->reference, topology->atom_count, error);
  for (int i = 0; i < 3 * topology->atom_count; i++) topology->blocks->reference[i / 3][i % 3] = NAN;
  return SALTUS_OK;
}

/* The slopes of a periodic cubic spline obey s[i-1] + 4 s[i] + s[i+1] = 3 (y[i+1] - y[i-1]) / spacing. Each sweep of
 * Gauss and Seidel's method at least halves their error. */
static void find_slopes(const double *y, int size, size_t stride, double *slopes) {
  enum { SWEEPS = 53 };
  for (int n = 0; n < SWEEPS * size; n++) {
    const size_t before = (n + size - 1) % size * stride;
    const size_t after = (n + 1) % size * stride;
    slopes[n % size * stride] = (3 * (y[after] - y[before]) * size / 360 - slopes[before] - slopes[after]) / 4;
  }
}

static saltus_status read_maps(const saltus_system *system, Arena *arena, Topology *topology, saltus_error *error) {
  enum { MAX_POINTS = 1 << 24 };
  if (system->map_count == 0) return SALTUS_OK;
  DEMAND(system->maps && system->map_size >= 2 && system->map_size <= MAX_CMAP_SIZE && system->map_count > 0 &&
             system->map_count <= MAX_POINTS / (system->map_size * system->map_size),
         error, "Maps need their array, a size from 2 to %d, and at most %d points in all.", MAX_CMAP_SIZE, MAX_POINTS);
  const int size = topology->cmap_size = (int)system->map_size;
  const size_t area = (size_t)size * size;
  const size_t points = system->map_count * area;
  topology->cmap_count = (int)system->map_count;
  for (size_t i = 0; i < points; i++)
    TRY(demand_range(system->maps[i], -MAX_REAL, MAX_REAL, "energy", "map", (int64_t)(i / area), error));
  SCRATCH_ARENA(scratch);
  NEW(scratch, double, by_phi, 3 * points, error);
  double *by_psi = by_phi + points;
  double *by_both = by_psi + points;
  for (size_t row = 0; row < points; row += size) find_slopes(system->maps + row, size, 1, by_psi + row);
  for (size_t line = 0; line < points / size; line++) {
    const size_t column = line / size * area + line % size;
    find_slopes(system->maps + column, size, size, by_phi + column);
    find_slopes(by_psi + column, size, size, by_both + column);
  }
  ALLOCATE(arena, topology->cmap, points, error);
  for (size_t i = 0; i < points; i++)
    topology->cmap[i] = (CmapPoint){system->maps[i], by_phi[i], by_psi[i], by_both[i]};
  return SALTUS_OK;
}

saltus_status system_terms_read(const saltus_system *system, Arena *arena, RunInput *input, saltus_error *error) {
  DEMAND(system->term_list_count == 0 || (system->term_list_count > 0 && system->term_lists), error,
         "The lists of terms lack their array, or have a negative count.");
  TRY(read_maps(system, arena, &input->topology, error));
  TRY(make_room(system, arena, &input->topology, error));
  for (int64_t l = 0; l < system->term_list_count; l++) TRY(read_list(&system->term_lists[l], input, error));
  return SALTUS_OK;
}
