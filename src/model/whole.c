#include "model/whole.h"

#include <math.h>

#include "base/union_find.h"

typedef struct Link {
  int32_t from, to;
} Link;

/* In the order to walk them: a link's `from` is a root, or the `to` of an earlier link. */
struct BondTree {
  int count;
  Link *links;
};

/* A forest while it grows. A link makes an edge each way, and the edges from an atom are chained into a list. */
typedef struct Forest {
  int32_t *leader; /* union-find */
  int32_t *first_edge, *next_edge, *edge_target;
  int edge_count;
} Forest;

static void add_edge(Forest *forest, int from, int to) {
  const int edge = forest->edge_count++;
  forest->edge_target[edge] = to;
  forest->next_edge[edge] = forest->first_edge[from];
  forest->first_edge[from] = edge;
}

/* The lowest atom of a connected part leads it. */
static void join(Forest *forest, int a, int b) {
  const int leader_a = find_leader(forest->leader, a);
  const int leader_b = find_leader(forest->leader, b);
  if (leader_a == leader_b) return;
  forest->leader[leader_a > leader_b ? leader_a : leader_b] = leader_a > leader_b ? leader_b : leader_a;
  add_edge(forest, a, b);
  add_edge(forest, b, a);
}

static void join_terms(Forest *forest, const MoleculeType *molecule, bool chemical_bonds) {
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    if (((interaction_info[type].flags & INTERACTION_IS_BOND) != 0) != chemical_bonds) continue;
    const int width = interaction_info[type].atom_count;
    for (int t = 0; t < molecule->terms[type].count; t++) {
      const int32_t *atoms = molecule->terms[type].atoms + (size_t)t * width;
      for (int k = 1; k < width; k++) join(forest, atoms[chemical_bonds ? 0 : k - 1], atoms[k]);
    }
  }
}

static void append_children(const Forest *forest, Link parent, struct BondTree *tree) {
  for (int edge = forest->first_edge[parent.to]; edge >= 0; edge = forest->next_edge[edge]) {
    if (forest->edge_target[edge] != parent.from)
      tree->links[tree->count++] = (Link){parent.to, forest->edge_target[edge]};
  }
}

static saltus_status build_tree(const MoleculeType *molecule, struct BondTree *tree, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const int size = molecule->atom_count;
  Forest forest = {0};
  ALLOCATE(scratch, forest.leader, size, error);
  ALLOCATE(scratch, forest.first_edge, size, error);
  ALLOCATE(scratch, forest.next_edge, 2 * (size_t)size, error);
  ALLOCATE(scratch, forest.edge_target, 2 * (size_t)size, error);
  for (int i = 0; i < size; i++) {
    forest.leader[i] = i;
    forest.first_edge[i] = -1;
  }
  /* Other terms may span half the box, so they only join what bonds leave apart, such as a virtual site. */
  join_terms(&forest, molecule, true);
  join_terms(&forest, molecule, false);
  for (int i = 0; i < size; i++) {
    if (forest.leader[i] == i) append_children(&forest, (Link){-1, i}, tree);
  }
  for (int k = 0; k < tree->count; k++) append_children(&forest, tree->links[k], tree);
  return SALTUS_OK;
}

saltus_status whole_create(const Topology *topology, Arena *arena, BondGraph *graph, saltus_error *error) {
  graph->topology = topology;
  ALLOCATE(arena, graph->trees, topology->molecule_type_count, error);
  for (int t = 0; t < topology->molecule_type_count; t++) {
    ALLOCATE(arena, graph->trees[t].links, topology->molecule_types[t].atom_count, error);
    TRY(build_tree(&topology->molecule_types[t], &graph->trees[t], error));
  }
  return SALTUS_OK;
}

static void move_next_to(const Box *box, int periodic_dimensions, const float anchor[3], float x[3]) {
  double moved[3] = {x[0], x[1], x[2]};
  for (int row = periodic_dimensions - 1; row >= 0; row--) {
    const double distance = moved[row] - anchor[row];
    if (fabs(distance) <= 0.5 * box->m[row][row]) continue;
    const double shifts = rint(distance / box->m[row][row]);
    for (int d = 0; d < 3; d++) moved[d] -= shifts * box->m[row][d];
  }
  for (int d = 0; d < 3; d++) x[d] = (float)moved[d];
}

void whole_apply(const BondGraph *graph, const Box *box, int periodic_dimensions, float (*x)[3]) {
  const Topology *topology = graph->topology;
  for (int b = 0; b < topology->block_count; b++) {
    const MoleculeBlock *block = &topology->blocks[b];
    const struct BondTree *tree = &graph->trees[block->type];
    for (int m = 0; m < block->molecule_count; m++, x += topology->molecule_types[block->type].atom_count) {
      for (int k = 0; k < tree->count; k++)
        move_next_to(box, periodic_dimensions, x[tree->links[k].from], x[tree->links[k].to]);
    }
  }
}

void whole_hang(const BondGraph *graph, int *parents, float *values) {
  const Topology *topology = graph->topology;
  for (int atom = 0; atom < topology->atom_count; atom++) parents[atom] = -1;
  int first = 0;
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const struct BondTree *tree = &graph->trees[block->type];
    for (int m = 0; m < block->molecule_count; m++, first += topology->molecule_types[block->type].atom_count) {
      for (int k = tree->count - 1; k >= 0; k--) {
        parents[first + tree->links[k].to] = first + tree->links[k].from;
        values[first + tree->links[k].from] += values[first + tree->links[k].to];
      }
    }
  }
}
