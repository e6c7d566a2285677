#include "forces/diagnosis/neighbours.h"

#include "pairlist/folded_grid.h"

enum { MAX_REACH = 16 };

typedef struct Placed {
  double x[3]; /* inside the box */
  int atom, bin[3];
} Placed;

/* Bins are slices of the box along its vectors. */
typedef struct Grid {
  const NeighbourSearch *search;
  Box dual; /* row d, times a position, is its share of box vector d */
  FoldedGrid bins;
  int reach[3];
  int *start;       /* of each slot, in `sorted` */
  Placed *sorted;   /* by slot */
  int *excluded_by; /* for each atom, 1 + the atom that last excluded it */
} Grid;

/* Bins are about half a cut-off thick. */
static saltus_status shape_grid(Grid *grid, saltus_error *error) {
  const NeighbourSearch *search = grid->search;
  grid->dual = box_reciprocal(search->box, 1);
  double widths[3];
  for (int d = 0; d < 3; d++) widths[d] = 1 / sqrt(dot3(grid->dual.m[d], grid->dual.m[d]));
  grid->bins = folded_grid(widths, search->cutoff / 2, search->atom_count);
  for (int d = 0; d < 3; d++) {
    if (!(widths[d] * MAX_REACH >= search->cutoff))
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The box is too flat for its cut-off.");
    grid->reach[d] = (int)ceil(search->cutoff * grid->bins.cells[d] / widths[d]);
  }
  return SALTUS_OK;
}

static Placed place(const Grid *grid, int atom) {
  const float *given = grid->search->x[atom];
  const double x[3] = {given[0], given[1], given[2]};
  Placed placed = {.x = {x[0], x[1], x[2]}, .atom = atom};
  for (int d = 0; d < 3; d++) {
    const double share = dot3(grid->dual.m[d], x);
    placed.bin[d] = (int)fmin((share - floor(share)) * grid->bins.cells[d], grid->bins.cells[d] - 1);
    for (int k = 0; k < 3; k++) placed.x[k] -= floor(share) * grid->search->box->m[d][k];
  }
  return placed;
}

static saltus_status sort_atoms(Grid *grid, Arena *scratch, saltus_error *error) {
  const int atoms = grid->search->atom_count;
  const int slots = folded_slot_count(&grid->bins);
  ALLOCATE(scratch, grid->start, (size_t)slots + 1, error);
  ALLOCATE(scratch, grid->sorted, atoms, error);
  ALLOCATE(scratch, grid->excluded_by, atoms, error);
  for (int atom = 0; atom < atoms; atom++) grid->start[folded_slot(&grid->bins, place(grid, atom).bin)]++;
  for (int slot = 0; slot < slots; slot++) grid->start[slot + 1] += grid->start[slot];
  for (int atom = 0; atom < atoms; atom++) {
    const Placed placed = place(grid, atom);
    grid->sorted[--grid->start[folded_slot(&grid->bins, placed.bin)]] = placed;
  }
  return SALTUS_OK;
}

/* The atoms after `own` in the bin that lies `away` from its own, which may be across the box. */
static void visit_bin(const Grid *grid, const Placed *own, const int away[3]) {
  const NeighbourSearch *search = grid->search;
  double x[3] = {own->x[0], own->x[1], own->x[2]};
  int bin[3];
  for (int d = 0; d < 3; d++) {
    const int turns = (own->bin[d] + away[d] + MAX_REACH * grid->bins.cells[d]) / grid->bins.cells[d] - MAX_REACH;
    bin[d] = own->bin[d] + away[d] - turns * grid->bins.cells[d];
    for (int k = 0; k < 3; k++) x[k] -= turns * search->box->m[d][k];
  }
  const int *bounds = grid->start + folded_slot(&grid->bins, bin);
  const Placed *other = grid->sorted + bounds[0];
  for (other = other > own ? other : own + 1; other < grid->sorted + bounds[1]; other++) {
    if (memcmp(other->bin, bin, sizeof bin) != 0) continue;
    const double d[3] = {other->x[0] - x[0], other->x[1] - x[1], other->x[2] - x[2]};
    if (dot3(d, d) >= search->cutoff * search->cutoff || grid->excluded_by[other->atom] == own->atom + 1) continue;
    search->visit(search->self, own->atom, other->atom, dot3(d, d));
  }
}

saltus_status neighbours_visit(const NeighbourSearch *search, Arena *scratch, saltus_error *error) {
  Grid grid = {.search = search};
  TRY(shape_grid(&grid, error));
  TRY(sort_atoms(&grid, scratch, error));
  const Exclusions *exclusions = search->exclusions;
  const int *reach = grid.reach;
  for (const Placed *own = grid.sorted; own < grid.sorted + search->atom_count; own++) {
    for (int64_t e = exclusions->start[own->atom]; e < exclusions->start[own->atom + 1]; e++)
      grid.excluded_by[exclusions->atoms[e]] = own->atom + 1;
    int away[3];
    for (away[0] = -reach[0]; away[0] <= reach[0]; away[0]++) {
      for (away[1] = -reach[1]; away[1] <= reach[1]; away[1]++) {
        for (away[2] = -reach[2]; away[2] <= reach[2]; away[2]++) visit_bin(&grid, own, away);
      }
    }
  }
  return SALTUS_OK;
}
