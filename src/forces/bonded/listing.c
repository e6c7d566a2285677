#include "forces/bonded/listing.h"

#include <stdlib.h>

#include "base/units.h"
#include "forces/bonded/distance_restraints.h"
#include "model/nonbonded.h"
#include "model/perturbation.h"

enum { MAX_MULTIPLICITY = 360, MAX_POINTS = 1 << 24, MAX_TERMS = 2000000000 };

/* A packer's place in the terms of one type. */
typedef struct Packing {
  const System *system;
  ListingKind kind;
  Listing *listing;
  TermList terms;
  int form, atom_count;
  const char *recipe;
  int next;
} Packing;

/* Lists the next term, or several that belong together. */
typedef saltus_status Packer(Packing *packing, saltus_error *error);

static const InteractionParameters *parameters_of(const Packing *packing, int term) {
  return &packing->system->input->topology.parameters[packing->terms.parameter[term]];
}

static const int32_t *atoms_of(const Packing *packing, int term) {
  return packing->terms.atoms + (size_t)term * (size_t)packing->atom_count;
}

static void list_next(Packing *packing, uint32_t parameters) {
  ListedTerm *term = &packing->listing->terms[packing->listing->count++];
  *term = (ListedTerm){
      .parameters = parameters, .form = (uint8_t)packing->form, .atom_count = (uint8_t)packing->atom_count};
  memcpy(term->atoms, atoms_of(packing, packing->next++), (size_t)packing->atom_count * sizeof *term->atoms);
}

/* Returns how many words it made, at most INTERACTION_MAX_REALS. */
static size_t follow_recipe(const Packing *packing, float *words) {
  const InteractionParameters *parameters = parameters_of(packing, packing->next);
  const double *real =
      parameters->real + (packing->kind == LISTING_STATE_B ? interaction_info[parameters->type].state_size : 0);
  size_t count = 0;
  for (const char *letter = packing->recipe; *letter; letter++) {
    double value = *letter == 'i' ? parameters->integer[0] : *real++;
    if (*letter == 'a' || *letter == 'c') value *= PI / 180;
    if (*letter != '-') words[count++] = (float)(*letter == 'c' ? cos(value) : value);
  }
  return count;
}

static saltus_status pack_plain(Packing *packing, saltus_error *error) {
  ParameterTable *sets = &packing->listing->parameters;
  float *words = NULL;
  TRY(parameter_table_draft(sets, INTERACTION_MAX_REALS, &words, error));
  list_next(packing, parameter_table_keep(sets, follow_recipe(packing, words)));
  return SALTUS_OK;
}

/* Consecutive terms k (1 + cos(n phi - phi0)) on the same atoms become one Fourier series. */
static saltus_status pack_series(Packing *packing, saltus_error *error) {
  if (packing->kind != LISTING_FIXED) return pack_plain(packing, error);
  const int first = packing->next;
  const size_t atom_bytes = (size_t)packing->atom_count * sizeof(int32_t);
  int end = first;
  int order = 0;
  for (; end < packing->terms.count && !memcmp(atoms_of(packing, first), atoms_of(packing, end), atom_bytes); end++) {
    const int n = parameters_of(packing, end)->multiplicity;
    if (n < -MAX_MULTIPLICITY || n > MAX_MULTIPLICITY) {
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "a dihedral has multiplicity %d; the most is %d", n,
                  MAX_MULTIPLICITY);
    }
    order = max_int(order, abs(n));
  }

  ParameterTable *sets = &packing->listing->parameters;
  const size_t count = 2 + 2 * (size_t)order;
  float *words = NULL;
  TRY(parameter_table_draft(sets, count, &words, error));
  words[0] = (float)order;
  for (int term = first; term < end; term++) {
    const InteractionParameters *parameters = parameters_of(packing, term);
    const int n = parameters->multiplicity;
    const double k = parameters->periodic.k;
    const double phase = parameters->periodic.phi0 * PI / 180;
    words[1] += (float)(n == 0 ? k + k * cos(phase) : k);
    if (n == 0) continue;
    float *wave = words + 2 * (size_t)abs(n);
    wave[0] += (float)(k * cos(phase));
    wave[1] += (float)(k * sin(n > 0 ? phase : -phase));
  }
  list_next(packing, parameter_table_keep(sets, count));
  packing->next = end;
  return SALTUS_OK;
}

/* Each refcoord-scaling comes down to an anchor in box vectors and a fixed offset from it. */
static saltus_status pack_anchored(Packing *packing, saltus_error *error) {
  const Parameters *run = &packing->system->input->parameters;
  ParameterTable *sets = &packing->listing->parameters;
  float *words = NULL;
  TRY(parameter_table_draft(sets, 6 + INTERACTION_MAX_REALS, &words, error));
  const bool in_b = packing->kind == LISTING_STATE_B;
  const float *reference = (in_b ? packing->terms.reference_b : packing->terms.reference)[packing->next];
  memcpy(words + (run->refcoord_scaling == REFCOORD_SCALING_ALL ? 0 : 3), reference, 3 * sizeof *words);
  if (run->refcoord_scaling == REFCOORD_SCALING_COM) {
    const int atom = *atoms_of(packing, packing->next);
    const int group = run->posres_com_count > 1 ? packing->system->atoms.group[GROUP_COM_REMOVAL][atom] : 0;
    if (group >= run->posres_com_count) {
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                  "with refcoord-scaling = com, restrained atom %d must be in one of comm-grps", atom + 1);
    }
    for (int axis = 0; axis < 3; axis++) words[axis] = (float)(in_b ? run->posres_com_b : run->posres_com)[group][axis];
  }
  if (run->pbc == PBC_XY) { /* z is never scaled */
    words[2] = 0;
    words[5] = reference[2];
  }
  list_next(packing, parameter_table_keep(sets, 6 + follow_recipe(packing, words + 6)));
  return SALTUS_OK;
}

static saltus_status pack_averaged(Packing *packing, saltus_error *error) {
  const RunInput *input = packing->system->input;
  if (input->parameters.disre == DISRE_ENSEMBLE)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "distance restraints need disre = simple");
  const int first = packing->next;
  const DistanceRestraint restraint = distance_restraint_at(input, &packing->terms, first);
  ParameterTable *sets = &packing->listing->parameters;
  const size_t atoms = 2 * (size_t)(restraint.end - first);
  float *words = NULL;
  TRY(parameter_table_draft(sets, RESTRAINT_ATOMS + atoms, &words, error));
  memcpy(words, restraint.well, sizeof restraint.well);
  words[4] = restraint.is_conservative;
  words[RESTRAINT_PAIR_COUNT] = (float)(restraint.end - first);
  memcpy(words + RESTRAINT_ATOMS, atoms_of(packing, first), atoms * sizeof *words);
  const uint32_t place = parameter_table_keep(sets, RESTRAINT_ATOMS + atoms);
  while (packing->next < restraint.end) list_next(packing, place);
  return SALTUS_OK;
}

/* Where the points of a table start, after the CMAP grids; or, for one past the last, where they end. */
static size_t first_point(const Topology *topology, int table) {
  size_t first = (size_t)topology->cmap_count * (size_t)topology->cmap_size * (size_t)topology->cmap_size;
  for (int t = 0; t < table; t++) first += (size_t)topology->tables[t].count - 1;
  return first;
}

static saltus_status pack_tabled(Packing *packing, saltus_error *error) {
  const Topology *topology = &packing->system->input->topology;
  const InteractionParameters *parameters = parameters_of(packing, packing->next);
  const BondedTable *table = topology_find_table(topology, parameters);
  if (!table) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "the topology's %s needs table %d, which was not read",
                interaction_info[parameters->type].topology_name, parameters->table);
  }
  const size_t first = first_point(topology, (int)(table - topology->tables));
  if (first > MAX_POINTS) return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "the tables have over %d points", MAX_POINTS);
  ParameterTable *sets = &packing->listing->parameters;
  float *words = NULL;
  TRY(parameter_table_draft(sets, INTERACTION_MAX_REALS, &words, error));
  follow_recipe(packing, words);
  words[1] = (float)first;
  words[2] = (float)(table->count - 1);
  words[3] = (float)((table->atom_count == 2 ? 1 : 180 / PI) / table->spacing);
  list_next(packing, parameter_table_keep(sets, 4));
  return SALTUS_OK;
}

#define PACKER_ROW(type, atoms, formula, packer, recipe, ...) {pack_##packer, recipe, INTERACTION_##type},
static const struct {
  Packer *pack;
  const char *recipe;
  InteractionType type;
} packers[FORM_COUNT] = {BONDED_FORMS(PACKER_ROW)};

/* With LJ-PME. An atom with itself has half of that, and no force. */
static saltus_status list_mesh_shares(const System *system, ListingKind kind, const int *water, Listing *listing,
                                      saltus_error *error) {
  const RunInput *input = system->input;
  const FlatAtoms *atoms = &system->atoms;
  for (int i = 0; i < atoms->count; i++) {
    for (int64_t e = system->exclusions.start[i]; e <= system->exclusions.start[i + 1]; e++) {
      const int j = e < system->exclusions.start[i + 1] ? system->exclusions.atoms[e] : i;
      const bool perturbed = atoms->detached && (atoms->detached[i] || atoms->detached[j]);
      if (j < i || perturbed == (kind == LISTING_FIXED)) continue;
      const double in_a = mesh_c6(&input->parameters, &input->topology, atoms->type[i], atoms->type[j]);
      const double in_b =
          perturbed ? mesh_c6(&input->parameters, &input->topology, atoms->type_b[i], atoms->type_b[j]) : 0;
      if (in_a == 0 && in_b == 0) continue;
      const double c6 = kind == LISTING_STATE_B ? in_b : in_a;
      float *words = NULL;
      TRY(parameter_table_draft(&listing->parameters, 1, &words, error));
      words[0] = (float)(i == j ? c6 / 2 : c6);
      listing->terms[listing->count++] = (ListedTerm){.atoms = {i, j},
                                                      .parameters = parameter_table_keep(&listing->parameters, 1),
                                                      .form = FORM_LJ,
                                                      .atom_count = 2,
                                                      .cancelled = i == j || (water[i] && water[i] == water[j])};
    }
  }
  return SALTUS_OK;
}

static bool is_frozen(const System *system, int atom) {
  return parameters_frozen_axes(&system->input->parameters, system->atoms.group[GROUP_FREEZE][atom]) != 0;
}

static saltus_status list_exclusions(const System *system, ListingKind kind, Arena *arena, Listing *listing,
                                     saltus_error *error) {
  TermList settles;
  TRY(topology_expand_terms(&system->input->topology, INTERACTION_SETTLE, arena, &settles, error));
  NEW(arena, int, water, (size_t)system->atoms.count, error);
  for (int w = 0; w < settles.count; w++) {
    const int32_t *own = settles.atoms + 3 * (int64_t)w;
    /* The forces within a water that is held along some axis count in the pressure, and move it. */
    if (is_frozen(system, own[0]) || is_frozen(system, own[1]) || is_frozen(system, own[2])) continue;
    for (int i = 0; i < 3; i++) water[own[i]] = w + 1;
  }

  const float *charge = system->atoms.charge;
  for (int i = 0; kind == LISTING_FIXED && i < system->atoms.count; i++) {
    for (int64_t e = system->exclusions.start[i]; e < system->exclusions.start[i + 1]; e++) {
      const int j = system->exclusions.atoms[e];
      if (j < i || charge[i] == 0 || charge[j] == 0) continue;
      listing->terms[listing->count++] = (ListedTerm){
          .atoms = {i, j}, .form = FORM_COULOMB, .atom_count = 2, .cancelled = water[i] && water[i] == water[j]};
    }
  }
  return system->input->parameters.vdwtype == VDW_PME ? list_mesh_shares(system, kind, water, listing, error)
                                                      : SALTUS_OK;
}

static void list_perturbed_exclusions(const System *system, Listing *listing) {
  const FlatAtoms *atoms = &system->atoms;
  for (int i = 0; atoms->detached && i < atoms->count; i++) {
    if (!atoms->detached[i]) continue;
    for (int64_t e = system->exclusions.start[i]; e <= system->exclusions.start[i + 1]; e++) {
      const int j = e < system->exclusions.start[i + 1] ? system->exclusions.atoms[e] : i;
      const bool charged = atoms->charge_a[i] * atoms->charge_a[j] != 0 || atoms->charge_b[i] * atoms->charge_b[j] != 0;
      if (!charged || (atoms->detached[j] && j < i)) continue;
      listing->terms[listing->count++] = (ListedTerm){.atoms = {i, j}, .form = FORM_COULOMB, .atom_count = 2};
    }
  }
}

static bool is_perturbed(const Packing *packing, int term) {
  const Parameters *run = &packing->system->input->parameters;
  const InteractionParameters *parameters = parameters_of(packing, term);
  const bool *detached = packing->system->atoms.detached;
  const int32_t *atoms = atoms_of(packing, term);
  if (run->free_energy == FREE_ENERGY_NO) return false;
  bool differs = interaction_is_perturbed(parameters);
  if (parameters->type == INTERACTION_LJ_14 && detached) differs |= detached[atoms[0]] || detached[atoms[1]];
  if (parameters->type != INTERACTION_POSITION_RESTRAINT || !packing->terms.reference) return differs;
  for (int d = 0; d < 3; d++) {
    differs |= packing->terms.reference[term][d] != packing->terms.reference_b[term][d];
    for (int g = 0; run->refcoord_scaling == REFCOORD_SCALING_COM && g < run->posres_com_count; g++) {
      differs |= run->posres_com[g][d] != run->posres_com_b[g][d];
    }
  }
  return differs;
}

/* Drops the terms that belong to another kind of listing. */
static void select_terms(Packing *packing) {
  TermList *terms = &packing->terms;
  const size_t width = (size_t)packing->atom_count;
  int kept = 0;
  for (int t = 0; t < terms->count; t++) {
    if (is_perturbed(packing, t) == (packing->kind == LISTING_FIXED)) continue;
    terms->parameter[kept] = terms->parameter[t];
    memmove(terms->atoms + kept * width, terms->atoms + t * width, width * sizeof *terms->atoms);
    if (terms->reference) {
      memmove(terms->reference[kept], terms->reference[t], sizeof *terms->reference);
      memmove(terms->reference_b[kept], terms->reference_b[t], sizeof *terms->reference);
    }
    kept++;
  }
  terms->count = kept;
}

static BondedModel make_model(const Topology *topology, const CoulombShape *coulomb, const Listing *listing) {
  BondedModel model = {.header_size = HEADER_ENDS,
                       .cmap_size = topology->cmap_size,
                       .ewald = coulomb->ewald,
                       .coulomb_factor = (float)coulomb->factor,
                       .fudge_qq = (float)topology->fudge_qq,
                       .cutoff = (float)coulomb->cutoff,
                       .beta = (float)coulomb->beta,
                       .k_rf = (float)coulomb->k_rf,
                       .shift = (float)coulomb->shift};
  for (int t = 0; t < listing->count; t++) model.present[listing->terms[t].form] = 1;
  for (int form = 0; form < FORM_COUNT; form++) model.header_size += model.present[form];
  return model;
}

static saltus_status scale_points(const Topology *topology, Arena *arena, Listing *listing, saltus_error *error) {
  listing->cmap_points = first_point(topology, topology->table_count);
  ALLOCATE(arena, listing->cmap, listing->cmap_points, error);
  for (int t = 0; t < topology->table_count; t++) {
    const BondedTable *table = &topology->tables[t];
    float4 *points = listing->cmap + first_point(topology, t);
    for (int i = 0; i + 1 < table->count; i++) {
      points[i] =
          make_float4((float)table->energy[i], (float)(-table->force[i] * table->spacing),
                      (float)(table->energy[i + 1] - table->energy[i]), (float)(-table->force[i + 1] * table->spacing));
    }
  }
  for (size_t i = 0; i < first_point(topology, 0); i++) {
    const CmapPoint *point = &topology->cmap[i];
    const double spacing = 360.0 / topology->cmap_size;
    listing->cmap[i] =
        make_float4((float)point->v, (float)(point->dv_dphi * spacing), (float)(point->dv_dpsi * spacing),
                    (float)(point->d2v_dphi_dpsi * spacing * spacing));
  }
  return SALTUS_OK;
}

saltus_status listing_create(const System *system, const Device *device, ListingKind kind, Arena *arena,
                             Listing *listing, saltus_error *error) {
  const Topology *topology = &system->input->topology;
  int64_t most = system->exclusions.start[system->atoms.count] / 2 + (kind == LISTING_FIXED ? 0 : system->atoms.count);
  if (system->input->parameters.vdwtype == VDW_PME) most += most + system->atoms.count;
  for (int form = 0; form < FORM_COUNT; form++) most += topology_term_count(topology, packers[form].type);
  if (most > MAX_TERMS) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "there are over %d bonded terms and excluded pairs", MAX_TERMS);
  }
  ALLOCATE(arena, listing->terms, (size_t)most, error);
  listing->parameters.arena = arena;

  for (int form = 0; form < FORM_COUNT; form++) {
    const InteractionType type = packers[form].type;
    if (topology_term_count(topology, type) == 0) continue;
    if (type == INTERACTION_DISTANCE_RESTRAINT && distances_are_averaged(&system->input->parameters)) continue;
    Packing packing = {.system = system,
                       .kind = kind,
                       .listing = listing,
                       .form = form,
                       .atom_count = interaction_info[type].atom_count,
                       .recipe = packers[form].recipe};
    TRY(topology_expand_terms(topology, type, arena, &packing.terms, error));
    select_terms(&packing);
    while (packing.next < packing.terms.count) TRY(packers[form].pack(&packing, error));
  }
  TRY(list_exclusions(system, kind, arena, listing, error));
  if (kind != LISTING_FIXED) list_perturbed_exclusions(system, listing);
  const CoulombShape coulomb = coulomb_shape(&system->input->parameters);
  listing->model = make_model(topology, &coulomb, listing);
  listing->model.split = splitting_polynomial(&system->splitting);
  listing->model.in_vectors = device->simd != SIMD_NONE;
  float *padding = NULL;
  TRY(parameter_table_draft(&listing->parameters, PARAMETERS_AHEAD, &padding, error));
  listing->parameters.count += PARAMETERS_AHEAD;
  listing->model.mesh_share = mesh_share(&system->input->parameters);
  return scale_points(topology, arena, listing, error);
}
