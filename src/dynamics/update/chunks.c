#include "dynamics/update/chunks.h"

/* Atoms that constraints join, or a free atom. */
typedef struct Set {
  int *atoms;
  int atom_count, constraint_count;
  int unit_kind;
} Set;

/* Packing runs twice: once to count, while `chunks` has no arrays, and once to fill them. */
typedef struct Packer {
  const ConstraintGraph *graph;
  const SiteList *sites;
  const Locals *locals;
  Chunks *chunks;
  bool *seen; /* by place */
  int *set_atoms;
  int *name_of;                                 /* what a Coupled calls the atom at each place */
  int *index_of;                                /* what a link calls each constraint */
  int shared_constraints;                       /* the most in a chunk with several sets */
  int first_large;                              /* in chunks->coupled */
  int used_slots, used_units, used_constraints; /* of the last chunk */
  int64_t link_count;
} Packer;

static void add_atom(Packer *packer, Set *set, int atom) {
  bool *seen = &packer->seen[local_place(packer->locals, atom)];
  if (*seen) return;
  *seen = true;
  set->atoms[set->atom_count++] = atom;
}

/* If the set is a star, puts its centre first. A perturbed constraint needs a Stress of its own, so is in none. */
static bool arrange_star(const ConstraintGraph *graph, Set *set) {
  if (set->constraint_count > STAR_MAX_BONDS || set->atom_count != set->constraint_count + 1) return false;
  for (int i = 0; i < set->atom_count; i++) {
    const int centre = set->atoms[i];
    if (constraint_graph_degree(graph, centre) != set->constraint_count) continue;
    for (int at = graph->first_end[centre]; at < graph->first_end[centre + 1]; at++) {
      if (graph->lengths[graph->ends[at] / 2][0] != graph->lengths[graph->ends[at] / 2][1]) return false;
    }
    set->atoms[0] = centre;
    for (int bond = 0; bond < set->constraint_count; bond++) {
      set->atoms[bond + 1] = graph->atoms[graph->ends[graph->first_end[centre] + bond] ^ 1];
    }
    return true;
  }
  return false;
}

static Set gather_set(Packer *packer, int seed) {
  const ConstraintGraph *graph = packer->graph;
  Set set = {.atoms = packer->set_atoms};
  if (graph->water_of[seed] >= 0) {
    for (int i = 0; i < 3; i++) add_atom(packer, &set, graph->waters.atoms[3 * graph->water_of[seed] + i]);
    const Site *fused = site_list_fused(packer->sites, set.atoms[0]);
    if (fused) add_atom(packer, &set, fused->atom);
    set.unit_kind = fused ? UNIT_WATER_WITH_SITE : UNIT_WATER;
    return set;
  }
  add_atom(packer, &set, seed);
  for (int i = 0; i < set.atom_count; i++) {
    for (int at = graph->first_end[set.atoms[i]]; at < graph->first_end[set.atoms[i] + 1]; at++) {
      add_atom(packer, &set, graph->atoms[graph->ends[at] ^ 1]);
      set.constraint_count += graph->ends[at] & 1;
    }
  }
  if (arrange_star(graph, &set)) set.unit_kind = set.constraint_count;
  return set;
}

/* Starts a new chunk unless the last has this much room. */
static void make_room(Packer *packer, int slots, int units, int constraints) {
  Chunks *chunks = packer->chunks;
  if (chunks->count > 0 && packer->used_slots + slots <= CHUNK_ATOMS && packer->used_units + units <= CHUNK_UNITS &&
      (constraints == 0 ||
       packer->used_constraints + constraints <= max_int(packer->shared_constraints, constraints))) {
    return;
  }
  if (chunks->slots) chunks->first_coupled[chunks->count] = chunks->chunk_coupled_count;
  chunks->count++;
  packer->used_slots = packer->used_units = packer->used_constraints = 0;
}

static void place_atom(Packer *packer, int atom, bool is_large) {
  const int at = packer->used_slots++;
  const int place = local_place(packer->locals, atom);
  packer->name_of[place] = is_large ? place : at;
  if (!packer->chunks->slots) return;
  int *slots = packer->chunks->slots + (size_t)(packer->chunks->count - 1) * CHUNK_ATOMS;
  for (int i = 0; at == 0 && i < CHUNK_ATOMS; i++) slots[i] = INT32_MIN + place;
  slots[at] = is_large ? place + SLOT_DRIFTS_LATER : place;
}

static Vec unit_parameters(const ConstraintGraph *graph, const Set *set) {
  const int first = set->atoms[0];
  if (set->unit_kind >= UNIT_WATER) {
    const InteractionParameters *shape = &graph->parameters[graph->waters.parameter[graph->water_of[first]]];
    const double half_width = shape->settle.d_hh / 2;
    const double height = sqrt(shape->settle.d_oh * shape->settle.d_oh - half_width * half_width);
    return vec((float)height, (float)half_width, graph->mass[set->atoms[1]] / graph->mass[first]);
  }
  const int *ends = graph->ends + graph->first_end[first];
  const int last = set->constraint_count - 1;
  return vec(graph->target[ends[0] / 2], graph->target[ends[min_int(1, last)] / 2], graph->target[ends[last] / 2]);
}

static void place_unit(Packer *packer, const Set *set) {
  Chunks *chunks = packer->chunks;
  const size_t at = (size_t)(chunks->count - 1) * CHUNK_UNITS + (size_t)packer->used_units++;
  const int code = packer->name_of[local_place(packer->locals, set->atoms[0])] + set->unit_kind * CHUNK_ATOMS;
  if (chunks->slots) chunks->units[at] = vec_with(unit_parameters(packer->graph, set), (float)code);
  if (chunks->slots && set->unit_kind == UNIT_WATER_WITH_SITE) {
    const Parent *parents = packer->sites->parents + site_list_fused(packer->sites, set->atoms[0])->first_parent;
    chunks->site_weights[at] = make_float2(parents[1].p, parents[2].p);
  }
  chunks->star_count += set->unit_kind < UNIT_WATER;
}

/* Links a constraint to the others at one of its ends. */
static void link_end(Packer *packer, int end) {
  const ConstraintGraph *graph = packer->graph;
  const int atom = graph->atoms[end];
  for (int at = graph->first_end[atom]; at < graph->first_end[atom + 1]; at++) {
    const int other = graph->ends[at];
    if (other == end) continue;
    if (packer->chunks->slots) {
      const bool in_triangle = constraint_graph_joins(graph, graph->atoms[end ^ 1], graph->atoms[other ^ 1]);
      packer->chunks->has_triangles |= in_triangle;
      packer->chunks->links[packer->link_count] =
          packer->index_of[other / 2] * LINK_UNIT + (other & 1) * LINK_SECOND_ATOM + (in_triangle ? LINK_TRIANGLE : 0);
    }
    packer->link_count++;
  }
}

static void place_constraint(Packer *packer, int constraint, int first_coupled) {
  const ConstraintGraph *graph = packer->graph;
  Coupled coupled = {.target = graph->target[constraint], .link = {(int)packer->link_count}};
  double inverse_mass = 0;
  for (int side = 0; side < 2; side++) {
    const int end = 2 * constraint + side;
    const int atom = graph->atoms[end];
    coupled.atom[side] = packer->name_of[local_place(packer->locals, atom)];
    inverse_mass += 1.0 / graph->mass[atom];
    if (graph->ends[graph->first_end[atom]] == end) coupled.moves |= 1 << side;
    link_end(packer, end);
    coupled.link[side + 1] = (int)packer->link_count;
  }
  coupled.reduced_mass = (float)(1 / inverse_mass);
  if (!packer->chunks->slots) return;
  packer->chunks->coupled[first_coupled + packer->index_of[constraint]] = coupled;
  packer->chunks->constraint_of[first_coupled + packer->index_of[constraint]] = constraint;
}

/* Numbers the set's constraints from `*used` on, which is an index relative to `first_coupled`, then describes them. */
static void place_coupled(Packer *packer, const Set *set, int first_coupled, int *used) {
  const ConstraintGraph *graph = packer->graph;
  for (int pass = 0; pass < 2; pass++) {
    for (int i = 0; i < set->atom_count; i++) {
      for (int at = graph->first_end[set->atoms[i]]; at < graph->first_end[set->atoms[i] + 1]; at++) {
        if (graph->ends[at] & 1) continue;
        if (pass == 0) packer->index_of[graph->ends[at] / 2] = (*used)++;
        if (pass == 1) place_constraint(packer, graph->ends[at] / 2, first_coupled);
      }
    }
  }
}

static void place_set(Packer *packer, const Set *set) {
  Chunks *chunks = packer->chunks;
  if (set->atom_count > CHUNK_ATOMS || set->constraint_count > CHUNK_COUPLED) {
    for (int i = 0; i < set->atom_count; i++) {
      make_room(packer, 1, 0, 0);
      place_atom(packer, set->atoms[i], true);
    }
    place_coupled(packer, set, packer->first_large, &chunks->large_count);
    return;
  }
  const bool is_unit = set->unit_kind != UNIT_NONE;
  make_room(packer, set->atom_count, is_unit, is_unit ? 0 : set->constraint_count);
  for (int i = 0; i < set->atom_count; i++) place_atom(packer, set->atoms[i], false);
  if (is_unit) {
    place_unit(packer, set);
    return;
  }
  place_coupled(packer, set, chunks->chunk_coupled_count - packer->used_constraints, &packer->used_constraints);
  if (chunks->slots && set->constraint_count > 0)
    chunks->coupled[chunks->chunk_coupled_count].moves += COUPLED_SET_UNIT * set->constraint_count;
  chunks->chunk_coupled_count += set->constraint_count;
  chunks->most_coupled = max_int(chunks->most_coupled, packer->used_constraints);
}

static void pack(Packer *packer) {
  const int atom_count = packer->locals->home;
  memset(packer->seen, 0, (size_t)atom_count * sizeof *packer->seen);
  packer->link_count = 0;
  for (int place = 0; place < atom_count; place++) {
    const int atom = local_atom(packer->locals, place);
    if (packer->seen[place] || packer->graph->mass[atom] == 0) continue;
    const Set set = gather_set(packer, atom);
    place_set(packer, &set);
  }
}

static saltus_status allocate_chunks(const Chunks *sizes, Arena *arena, Chunks *chunks, saltus_error *error) {
  *chunks = (Chunks){.link_count = sizes->link_count};
  ALLOCATE(arena, chunks->slots, (size_t)sizes->count * CHUNK_ATOMS, error);
  ALLOCATE(arena, chunks->units, (size_t)sizes->count * CHUNK_UNITS, error);
  ALLOCATE(arena, chunks->site_weights, (size_t)sizes->count * CHUNK_UNITS, error);
  ALLOCATE(arena, chunks->first_coupled, (size_t)sizes->count + 1, error);
  ALLOCATE(arena, chunks->coupled, (size_t)sizes->chunk_coupled_count + (size_t)sizes->large_count, error);
  ALLOCATE(arena, chunks->constraint_of, (size_t)sizes->chunk_coupled_count + (size_t)sizes->large_count, error);
  ALLOCATE(arena, chunks->links, (size_t)sizes->link_count, error);
  chunks->first_coupled[sizes->count] = sizes->chunk_coupled_count;
  return SALTUS_OK;
}

/* On a GPU, each thread of a block then has one. A CPU's threads must share the few sets of a small system too. */
static int shared_constraints(const ConstraintGraph *graph, bool for_cpu) {
  enum { CPU_CHUNKS = 32, CPU_FEWEST = 24 };
  return for_cpu ? min_int(max_int(graph->count / CPU_CHUNKS, CPU_FEWEST), CHUNK_BLOCK) : CHUNK_BLOCK;
}

saltus_status chunks_pack(const ConstraintGraph *graph, const SiteList *sites, const Locals *locals, bool for_cpu,
                          Arena *arena, Chunks *chunks, saltus_error *error) {
  Chunks sizes = {0};
  Packer packer = {.graph = graph,
                   .sites = sites,
                   .locals = locals,
                   .chunks = &sizes,
                   .shared_constraints = shared_constraints(graph, for_cpu)};
  ALLOCATE(arena, packer.seen, (size_t)locals->home, error);
  ALLOCATE_UNSET(arena, packer.set_atoms, (size_t)locals->home, error);
  ALLOCATE(arena, packer.name_of, (size_t)locals->home, error);
  ALLOCATE_UNSET(arena, packer.index_of, (size_t)graph->count, error);
  pack(&packer);
  if (graph->atom_count > SLOT_ATOM || packer.link_count > INT32_MAX) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The system has too many atoms or coupled constraints.");
  }
  sizes.link_count = (int)packer.link_count;
  TRY(allocate_chunks(&sizes, arena, chunks, error));
  packer.chunks = chunks;
  packer.first_large = sizes.chunk_coupled_count;
  pack(&packer);
  return SALTUS_OK;
}
