#include "dynamics/tiles.h"

/* Atoms that constraints join, or a free atom. */
typedef struct Set {
  int *atoms;
  int atom_count, constraint_count;
  int unit_kind;
} Set;

/* Packing runs twice: once to count, while `tiles` has no arrays, and once to fill them. */
typedef struct Packer {
  const ConstraintGraph *graph;
  const SiteList *sites;
  const Locals *locals;
  Tiles *tiles;
  bool *seen; /* by place */
  int *set_atoms;
  int *name_of;                                 /* what a Coupled calls the atom at each place */
  int *index_of;                                /* what a link calls each constraint */
  int first_large;                              /* in tiles->coupled */
  int used_slots, used_units, used_constraints; /* of the last tile */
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
    const Site *rider = site_list_rider(packer->sites, set.atoms[0]);
    if (rider) add_atom(packer, &set, rider->atom);
    set.unit_kind = rider ? UNIT_WATER_WITH_SITE : UNIT_WATER;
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

/* Starts a new tile unless the last has this much room. */
static void make_room(Packer *packer, int slots, int units, int constraints) {
  Tiles *tiles = packer->tiles;
  if (tiles->count > 0 && packer->used_slots + slots <= TILE_ATOMS && packer->used_units + units <= TILE_UNITS &&
      packer->used_constraints + constraints <= TILE_COUPLED) {
    return;
  }
  if (tiles->slots) tiles->first_coupled[tiles->count] = tiles->tile_coupled_count;
  tiles->count++;
  packer->used_slots = packer->used_units = packer->used_constraints = 0;
}

static void place_atom(Packer *packer, int atom, bool is_large) {
  const int at = packer->used_slots++;
  const int place = local_place(packer->locals, atom);
  packer->name_of[place] = is_large ? place : at;
  if (!packer->tiles->slots) return;
  int *slots = packer->tiles->slots + (size_t)(packer->tiles->count - 1) * TILE_ATOMS;
  for (int i = 0; at == 0 && i < TILE_ATOMS; i++) slots[i] = INT32_MIN + place;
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
  Tiles *tiles = packer->tiles;
  const size_t at = (size_t)(tiles->count - 1) * TILE_UNITS + (size_t)packer->used_units++;
  const int code = packer->name_of[local_place(packer->locals, set->atoms[0])] + set->unit_kind * TILE_ATOMS;
  if (tiles->slots) tiles->units[at] = vec_with(unit_parameters(packer->graph, set), (float)code);
  if (tiles->slots && set->unit_kind == UNIT_WATER_WITH_SITE) {
    const Parent *parents = packer->sites->parents + site_list_rider(packer->sites, set->atoms[0])->first_parent;
    tiles->site_weights[at] = make_float2(parents[1].p, parents[2].p);
  }
  tiles->star_count += set->unit_kind < UNIT_WATER;
}

/* Links a constraint to the others at one of its ends. */
static void link_end(Packer *packer, int end) {
  const ConstraintGraph *graph = packer->graph;
  const int atom = graph->atoms[end];
  for (int at = graph->first_end[atom]; at < graph->first_end[atom + 1]; at++) {
    const int other = graph->ends[at];
    if (other == end) continue;
    if (packer->tiles->slots) {
      const bool in_triangle = constraint_graph_joins(graph, graph->atoms[end ^ 1], graph->atoms[other ^ 1]);
      packer->tiles->has_triangles |= in_triangle;
      packer->tiles->links[packer->link_count] =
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
  if (!packer->tiles->slots) return;
  packer->tiles->coupled[first_coupled + packer->index_of[constraint]] = coupled;
  packer->tiles->constraint_of[first_coupled + packer->index_of[constraint]] = constraint;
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
  Tiles *tiles = packer->tiles;
  if (set->atom_count > TILE_ATOMS || set->constraint_count > TILE_COUPLED) {
    for (int i = 0; i < set->atom_count; i++) {
      make_room(packer, 1, 0, 0);
      place_atom(packer, set->atoms[i], true);
    }
    place_coupled(packer, set, packer->first_large, &tiles->large_count);
    return;
  }
  const bool is_unit = set->unit_kind != UNIT_NONE;
  make_room(packer, set->atom_count, is_unit, is_unit ? 0 : set->constraint_count);
  for (int i = 0; i < set->atom_count; i++) place_atom(packer, set->atoms[i], false);
  if (is_unit) {
    place_unit(packer, set);
    return;
  }
  place_coupled(packer, set, tiles->tile_coupled_count - packer->used_constraints, &packer->used_constraints);
  if (tiles->slots && set->constraint_count > 0)
    tiles->coupled[tiles->tile_coupled_count].moves += COUPLED_SET_UNIT * set->constraint_count;
  tiles->tile_coupled_count += set->constraint_count;
  tiles->most_coupled = max_int(tiles->most_coupled, packer->used_constraints);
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

static saltus_status allocate_tiles(const Tiles *sizes, Arena *arena, Tiles *tiles, saltus_error *error) {
  *tiles = (Tiles){.link_count = sizes->link_count};
  ALLOCATE(arena, tiles->slots, (size_t)sizes->count * TILE_ATOMS, error);
  ALLOCATE(arena, tiles->units, (size_t)sizes->count * TILE_UNITS, error);
  ALLOCATE(arena, tiles->site_weights, (size_t)sizes->count * TILE_UNITS, error);
  ALLOCATE(arena, tiles->first_coupled, (size_t)sizes->count + 1, error);
  ALLOCATE(arena, tiles->coupled, (size_t)sizes->tile_coupled_count + (size_t)sizes->large_count, error);
  ALLOCATE(arena, tiles->constraint_of, (size_t)sizes->tile_coupled_count + (size_t)sizes->large_count, error);
  ALLOCATE(arena, tiles->links, (size_t)sizes->link_count, error);
  tiles->first_coupled[sizes->count] = sizes->tile_coupled_count;
  return SALTUS_OK;
}

saltus_status move_tiles_create(const ConstraintGraph *graph, const SiteList *sites, const Locals *locals, Arena *arena,
                                Tiles *tiles, saltus_error *error) {
  Tiles sizes = {0};
  Packer packer = {.graph = graph, .sites = sites, .locals = locals, .tiles = &sizes};
  ALLOCATE(arena, packer.seen, (size_t)locals->home, error);
  ALLOCATE_UNSET(arena, packer.set_atoms, (size_t)locals->home, error);
  ALLOCATE(arena, packer.name_of, (size_t)locals->home, error);
  ALLOCATE_UNSET(arena, packer.index_of, (size_t)graph->count, error);
  pack(&packer);
  if (graph->atom_count > SLOT_ATOM || packer.link_count > INT32_MAX) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The system has too many atoms or coupled constraints.");
  }
  sizes.link_count = (int)packer.link_count;
  TRY(allocate_tiles(&sizes, arena, tiles, error));
  packer.tiles = tiles;
  packer.first_large = sizes.tile_coupled_count;
  pack(&packer);
  return SALTUS_OK;
}
