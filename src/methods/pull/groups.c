#include "methods/pull/groups.h"

#include <string.h>

#include "model/perturbation.h"

/* A lone atom need have no mass. */
static void weigh_group(const FlatAtoms *atoms, const PullGroup *group, PullBody *body, PullMember *members) {
  double total = 0;
  double squares = 0;
  for (int m = 0; m < group->atom_count; m++) {
    const double weight = group->weights ? group->weights[m] : 1;
    total += weight * atoms->mass[group->atoms[m]];
    squares += weight * weight * atoms->mass[group->atoms[m]];
  }
  *body = (PullBody){.inverse_mass = total != 0 ? squares / (total * total) : 0,
                     .anchor = pull_group_anchor(group),
                     .cosine_axis = -1};
  for (int m = 0; m < group->atom_count; m++) {
    const double weight = group->weights ? group->weights[m] : 1;
    members[m] = (PullMember){group->atoms[m], 1, 1, 0};
    if (group->atom_count == 1) continue;
    members[m].share = (float)(weight * atoms->mass[group->atoms[m]] / total);
    members[m].mobility = atoms->mass[group->atoms[m]] > 0 ? (float)(weight * total / squares) : 0;
  }
}

/* For masses that change with lambda. */
static void weigh_states(const FlatAtoms *atoms, const PullGroup *group, PullBody *body, PullMember *members) {
  double total = 0;
  for (int m = 0; m < group->atom_count; m++)
    total += (group->weights ? group->weights[m] : 1) * atoms->mass_a[group->atoms[m]];
  for (int m = 0; m < group->atom_count && group->atom_count > 1; m++) {
    const int atom = group->atoms[m];
    const double weight = (group->weights ? group->weights[m] : 1) / total;
    members[m].share = (float)(weight * atoms->mass_a[atom]);
    members[m].share_slope = (float)(weight * (atoms->mass_b[atom] - atoms->mass_a[atom]));
    body->share_slope += members[m].share_slope;
  }
}

bool pull_masses_move(const RunInput *input) {
  const Parameters *p = &input->parameters;
  return parameters_are_dynamical(p) && p->free_energy != FREE_ENERGY_NO &&
         topology_perturbs_atoms(&input->topology, LAMBDA_MASS) && lambda_moves(p, LAMBDA_MASS);
}

int pull_cosine_dimensions(const Pull *pull, int group) {
  int dimensions = 0;
  if (pull->groups[group].atom_count < 2 || pull->groups[group].pbcatom >= 0) return 0;
  for (const PullCoord *c = pull->coords; c < pull->coords + pull->ncoords; c++) {
    for (int slot = 0; slot < c->group_count; slot++) {
      if (c->groups[slot] == group && !pull_slot_is_cylinder(c, slot))
        dimensions |= c->dim[0] | c->dim[1] << 1 | c->dim[2] << 2;
    }
  }
  return dimensions;
}

/* Goes through the chunks twice: to count them, while `chunks` is NULL, and to fill them in. */
typedef struct Chunker {
  const int *first_member; /* of each group, and the end of the last */
  PullChunk *chunks;
  int count;
} Chunker;

static void add_chunks(Chunker *chunker, int group, int coordinate, int slot) {
  const int end = chunker->first_member[group + 1];
  for (int first = chunker->first_member[group]; first < end; first += PULL_CHUNK_SIZE, chunker->count++) {
    const PullChunk chunk = {first, min_int(first + PULL_CHUNK_SIZE, end), group, coordinate, slot};
    if (chunker->chunks) chunker->chunks[chunker->count] = chunk;
  }
}

static bool has_use(const PullCoord *coordinate, int slot, Use use) {
  const bool is_cylinder = pull_slot_is_cylinder(coordinate, slot);
  const bool is_constraint = coordinate->type == PULL_TYPE_CONSTRAINT;
  const bool uses[USE_COUNT] = {!is_cylinder, is_cylinder, !is_constraint, is_constraint};
  return uses[use];
}

/* Its centre is its anchor, as are those of a torsion's atoms. */
static bool needs_no_sum(const Pull *pull, int group) {
  return pull->groups[group].atom_count == 1 && !pull->pbc_ref_prev_step_com;
}

static void list_chunks(const Pull *pull, Use use, bool *listed, Chunker *chunker) {
  memset(listed, 0, pull->ngroups * sizeof *listed);
  chunker->count = 0;
  for (int c = 0; c < pull->ncoords; c++) {
    for (int slot = 0; slot < pull->coords[c].group_count; slot++) {
      const int group = pull->coords[c].groups[slot];
      if (!has_use(&pull->coords[c], slot, use) || listed[group]) continue;
      if (use == USE_CENTRE && needs_no_sum(pull, group)) continue;
      listed[group] = use == USE_CENTRE || use == USE_CONSTRAINT;
      add_chunks(chunker, group, c, slot);
    }
  }
}

/* The atoms of a group that a constraint moves become `taken`. */
static saltus_status check_group(const FlatAtoms *atoms, const PullGroup *group, bool is_constrained, bool *taken,
                                 Arena *scratch, saltus_error *error) {
  PullBody body;
  NEW(scratch, PullMember, members, group->atom_count, error);
  weigh_group(atoms, group, &body, members);
  if (body.inverse_mass == 0 && group->atom_count > (is_constrained ? 0 : 1))
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The pull group of atom %d has no mass.", group->atoms[0] + 1);
  for (int m = 0; is_constrained && m < group->atom_count; m++) {
    const int atom = group->atoms[m];
    if (taken[atom])
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "With pull constraints, atom %d may not be in two of their groups.",
                  atom + 1);
    taken[atom] = true;
  }
  return SALTUS_OK;
}

saltus_status pull_groups_check(const Pull *pull, const FlatAtoms *atoms, Arena *scratch, saltus_error *error) {
  NEW(scratch, bool, constrained, pull->ngroups, error);
  NEW(scratch, bool, taken, atoms->count, error);
  for (const PullCoord *coordinate = pull->coords; coordinate < pull->coords + pull->ncoords; coordinate++) {
    for (int slot = 0; slot < coordinate->group_count; slot++)
      constrained[coordinate->groups[slot]] |= has_use(coordinate, slot, USE_CONSTRAINT);
  }
  for (int g = 0; g < pull->ngroups; g++)
    TRY(check_group(atoms, &pull->groups[g], constrained[g], taken, scratch, error));
  return SALTUS_OK;
}

saltus_status pull_groups_create(const RunInput *input, const FlatAtoms *atoms, int first_state, Arena *arena,
                                 PullGroups *groups, saltus_error *error) {
  const Pull *pull = pull_input(&input->parameters);
  const bool masses_move = pull_masses_move(input);
  NEW(arena, int, first, (size_t)pull->ngroups + 1, error);
  NEW(arena, bool, listed, pull->ngroups, error);
  for (int g = 0; g < pull->ngroups; g++) first[g + 1] = first[g] + pull->groups[g].atom_count;
  groups->member_count = first[pull->ngroups];
  ALLOCATE(arena, groups->bodies, pull->ngroups, error);
  ALLOCATE(arena, groups->members, groups->member_count, error);
  for (int g = 0; g < pull->ngroups; g++) {
    PullBody *body = groups->bodies + g;
    weigh_group(atoms, &pull->groups[g], body, groups->members + first[g]);
    if (masses_move) weigh_states(atoms, &pull->groups[g], body, groups->members + first[g]);
    if (pull_cosine_dimensions(pull, g)) body->cosine_axis = lowest_bit(pull_cosine_dimensions(pull, g));
    body->previous = first_state + 3 * g;
  }
  for (Use use = 0; use < USE_COUNT; use++) {
    Chunker chunker = {.first_member = first};
    list_chunks(pull, use, listed, &chunker);
    ALLOCATE(arena, chunker.chunks, chunker.count, error);
    list_chunks(pull, use, listed, &chunker);
    groups->chunks[use] = chunker.chunks;
    groups->chunk_count[use] = chunker.count;
  }
  return SALTUS_OK;
}
