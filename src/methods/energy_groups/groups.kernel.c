#include "forces/bonded/bonds.h"
#include "forces/bonded/single_term.h"
#include "forces/ewald/mesh/spline.h"
#include "forces/images.h"
#include "forces/own_sums.h"
#include "methods/energy_groups/layout.h"

/* The slot of the bin that lies `away` from that of x. */
FUNCTION int bin_near(const GroupsModel *model, Reciprocal reciprocal, Vec x, const int *away) {
  const Vec u = grid_coordinates(reciprocal, model->bins.cells, x);
  int bin[3];
  UNROLL for (int d = 0; d < 3; d++) bin[d] = grid_cell(vec_at(u, d), 0, model->bins.slots[d]) + away[d];
  return folded_slot(&model->bins, bin);
}

KERNEL(groups_bin, IN(float4, xq), IN(Cell, cells), OUT(int, heads), OUT(int, links)) {
  CONSTANTS(GroupsModel, model);
  const int atom = GLOBAL_THREAD;
  const int here[3] = {0, 0, 0};
  if (atom >= model->atom_count) return;
  links[atom] = atomic_swap_int(heads + bin_near(model, reciprocal_of(*cells), vec_of(xq[atom]), here), atom + 1);
}

typedef struct Atoms {
  GLOBAL const float4 *xq;
  GLOBAL const int *types, *heads, *links, *excluded;
  GLOBAL const int64_t *first_excluded;
  GLOBAL const float4 *table;
} Atoms;

/* An atom's Coulomb and Lennard-Jones energies with its own group, then with the largest. */
typedef struct Shares {
  OwnSum of[4];
} Shares;

FUNCTION void add_pair(const GroupsModel *model, Atoms atoms, int own, int other, float r2, Shares *shares,
                       GroupReadings readings) {
  const PairForms *forms = &model->forms;
  if (atoms.types[own] == TYPE_DETACHED || atoms.types[other] == TYPE_DETACHED) return;
  for (int64_t e = atoms.first_excluded[own]; e < atoms.first_excluded[own + 1]; e++) {
    if (atoms.excluded[e] == other) return;
  }
  const float inverse_r = 1 / sqrtf(r2);
  const float4 entry = atoms.table[(int64_t)atoms.types[own] * model->type_count + atoms.types[other]];
  const float2 lj = make_float2(entry.x, entry.y);
  const float coulomb =
      coulomb_energy(forms, r2, inverse_r, forms->coulomb_factor * atoms.xq[own].w * atoms.xq[other].w);
  float vdw = 0;
  if (r2 < forms->vdw_cutoff_squared && (lj.x != 0 || lj.y != 0)) vdw_force(forms, r2, inverse_r, lj, &vdw);
  if (forms->mesh_share.scale > 0 && r2 < forms->vdw_cutoff_squared) {
    float share = 0;
    mesh_share_at(&forms->mesh_share, r2, &share);
    vdw += entry.z * (share - forms->mesh_share.shift);
  }
  const int group = readings.of_atoms[other];
  GLOBAL Sum *totals = group_pair_readings(readings, group, readings.of_atoms[own]);
  if (group == model->largest || group == readings.of_atoms[own]) {
    OwnSum *sums = shares->of + (group == model->largest ? 2 : 0);
    own_add(sums + GROUPS_COULOMB, totals + GROUPS_COULOMB, model->is_weak, coulomb);
    own_add(sums + GROUPS_LJ, totals + GROUPS_LJ, model->is_weak, vdw);
  } else {
    sum_add(totals + GROUPS_COULOMB, coulomb);
    sum_add(totals + GROUPS_LJ, vdw);
  }
}

/* Takes every LANE_COUNT-th of the bins within reach, from `first`. */
FUNCTION_APART Shares walk_bins(const GroupsModel *model, Atoms atoms, Cell cell, int own, int first,
                                GroupReadings readings) {
  const Reciprocal reciprocal = reciprocal_of(cell);
  const Vec x = vec_of(atoms.xq[own]);
  Shares shares;
  UNROLL for (int i = 0; i < 4; i++) shares.of[i].fine = 0;
  int span[3];
  UNROLL for (int d = 0; d < 3; d++) {
    const Vec normal = reciprocal_combine(reciprocal, vec(d == 0, d == 1, d == 2));
    const float reach = ceilf((model->cutoff * sqrtf(vec_square(normal)) + 1e-6F) * (float)model->bins.cells[d]);
    span[d] = (int)fminf(2 * reach + 1, (float)model->bins.slots[d]);
  }
  for (int n = first; n < span[0] * span[1] * span[2]; n += LANE_COUNT) {
    const int away[3] = {n / span[2] / span[1] - span[0] / 2, n / span[2] % span[1] - span[1] / 2,
                         n % span[2] - span[2] / 2};
    for (int other = atoms.heads[bin_near(model, reciprocal, x, away)] - 1; other >= 0;
         other = atoms.links[other] - 1) {
      if (other <= own && readings.of_atoms[other] != model->largest) continue;
      const float r2 = vec_square(difference_within(&cell, vec_of(atoms.xq[other]), x, model->cutoff));
      if (r2 < model->forms.cutoff_squared) add_pair(model, atoms, own, other, r2 + 1e-12F, &shares, readings);
    }
  }
  return shares;
}

/* A warp for each atom outside the largest group. */
KERNEL(groups_pairs, VALUE(int, count), IN(int, owners), IN(float4, xq), IN(int, types), IN(int, heads), IN(int, links),
       IN(int, excluded), IN(int64_t, first_excluded), IN(float4, table), IN(Cell, cells), OUT(Sum, readings),
       GROUP_PARAMETERS) {
  CONSTANTS(GroupsModel, model);
  const Lanes lanes = LANES();
  const GroupReadings by_groups = GROUP_READINGS;
  const Atoms atoms = {xq, types, heads, links, excluded, first_excluded, table};
  const int own = owners[min_int(GLOBAL_WARP, count - 1)];
  const Shares shares = walk_bins(model, atoms, *cells, own, GLOBAL_WARP < count ? LANE : 1 << 30, by_groups);
  NO_UNROLL for (int i = 0; i < 4; i++) {
    own_commit_lanes(lanes, group_pair_readings(by_groups, groups[own], i < 2 ? groups[own] : model->largest) + i % 2,
                     shares.of[i]);
  }
}

KERNEL(groups_listed, VALUE(int, count), IN(GroupsTerm, terms), IN(float, parameters), IN(float4, xq), IN(Cell, cells),
       OUT(Sum, readings), GROUP_PARAMETERS) {
  CONSTANTS(GroupsModel, model);
  if (GLOBAL_THREAD >= count) return;
  GLOBAL const GroupsTerm *listed = terms + GLOBAL_THREAD;
  GLOBAL const float *p = parameters + listed->parameters;
  const GroupReadings by_groups = GROUP_READINGS;
  const Cell cell = *cells;
  Term term;
  term.model = &model->bonded;
  term.cell = &cell;
  term.xq = xq;
  single_term_load(&term, listed->atoms, 2);
  if (listed->form == FORM_COULOMB) {
    excluded_pair(&term, p);
    term.second_energy = listed->atoms[0] == listed->atoms[1] ? term.energy / 2 : term.energy;
    term.energy = 0;
  }
  if (model->bonded.present[FORM_LJ] && listed->form == FORM_LJ) excluded_dispersion(&term, p);
  if (listed->form == FORM_LJ_14) scaled_pair(&term, p);
  if (listed->form == FORM_LJC_14_Q) scaled_charged_pair(&term, p);
  if (listed->form == FORM_LJC_PAIR_NB) charged_pair(&term, p);
  const bool is_14 = listed->form == FORM_LJ_14 || listed->form == FORM_LJC_14_Q;
  group_energies_add(by_groups, listed->atoms[0], listed->atoms[1], is_14 ? GROUPS_COULOMB_14 : GROUPS_COULOMB,
                     term.second_energy, term.energy);
}

PROGRAM(groups, groups_bin, groups_pairs, groups_listed)
