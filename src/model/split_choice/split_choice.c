#include "model/split_choice/split_choice.h"

#include <math.h>

#include "model/nonbonded.h"
#include "model/split_choice/fit.h"
#include "model/split_choice/surroundings.h"

/* In nm. A splitting is fitted for water on a cubic grid, with both lengths in these steps, so that similar inputs
 * share their compiled kernels. */
#define CUTOFF_STEP 0.02
#define SPACING_STEP 0.005

#define LONGEST_INPUT_CUTOFF 5.0 /* beyond, the particles are no atoms, and the estimates know nothing of them */

/* In grid spacings. Below, the true errors outgrow the estimates; above, five terms gain no more. */
enum { SHORTEST_CUTOFF = 4, LONGEST_CUTOFF = 12 };

/* In nm, on any grid. Nearer lie an atom's first neighbours, whose order the estimates of the forces leave out. */
static const double FIRST_SHELL = 0.4;

/* The estimates take the charges for a liquid's. A crystal's waves gather in Bragg peaks, and its errors go by where
 * those fall on the grid. See Surroundings. */
static const double MOST_LIQUID_ORDER = 8;

/* In K. Below, water may become a crystal during the run, and the choice must serve to its end. A salt that freezes
 * from its melt needs no such care, since its errors fall as it does. */
static const double FREEZING_POINT = 273;

static const double MOST_BULK_CROWDING = 2; /* above, there is a droplet or a slab, in vacuum or in oil */

/* Nothing screens the long waves of a surface, and for those the quartic window is worse than the B-spline. They come
 * to decide its error beyond either of these cut-offs. */
static const double SURFACE_CUTOFF = 1.1, SURFACE_CUTOFF_IN_SPACINGS = 6.75;

/* On a coarser grid than this, the quartic window needs a longer cut-off than this. Otherwise water's pressure is twice
 * as far off in single frames as with the input's sum, and its mean moves by 2 bar as the box grows by 3%. */
static const double FINE_SPACING = 0.125 + SPACING_STEP / 2, COARSE_GRID_CUTOFF = 0.73;

/* Of `rcoulomb`. No lower limit is above it: an input that is so short or coarse has large errors of its own. */
static const double LONG_ENOUGH_SHARE = 0.75;

/* Of the grid's spacing. */
static const double COARSENING_STEP = 0.05, LEAST_COARSENING = 1.2, MOST_COARSENING = 2;
enum { MANY_POINTS_AN_ATOM = 8 }; /* water has 6 */

typedef struct Workspace {
  ChargeStructure structure;
  ForceErrors allowed;
  GridWaves waves;
  ErrorWeights weights;
  FitWeights for_fit;
} Workspace;

static bool may_change(const RunInput *input) {
  const Parameters *p = &input->parameters;
  bool has_grid = p->pme_order >= PME_MIN_ORDER && p->pme_order <= PME_MAX_ORDER;
  for (int d = 0; d < 3; d++) has_grid = has_grid && p->fourier_n[d] >= p->pme_order && input->state.box.m[d][d] > 0;
  const bool is_stretched = p->deform[0][0] != 0 || p->deform[1][1] != 0 || p->deform[2][2] != 0;
  return parameters_use_pme(p) && has_grid && coulomb_shape(p).factor > 0 && !p->mts && !is_stretched &&
         p->rcoulomb <= LONGEST_INPUT_CUTOFF && input->topology.groups[GROUP_ENERGY].count <= 1 + p->nwall;
}

/* By how much a barostat may lengthen an edge. With all edges, that takes nearly a fifth off a liquid's density. A box
 * that changes its shape keeps the density, as when a bilayer forms or freezes. */
static double most_stretch(const Parameters *parameters) {
  if (parameters->pcoupl == PCOUPL_NO) return 1;
  return parameters->pcoupltype == PCOUPLTYPE_ISOTROPIC ? 1.07 : 1.4;
}

static Box grid_cell_of(const RunInput *input, double coarsening) {
  const Parameters *p = &input->parameters;
  const GridSize grid = splitting_grid(&(Splitting){.coarsening = coarsening}, p);
  Box cell = input->state.box;
  for (int d = 0; d < 3; d++) {
    const double stretch = d == 2 && p->nwall == 2 ? p->wall_ewald_zfac : 1;
    for (int axis = 0; axis < 3; axis++) cell.m[d][axis] *= stretch / grid.n[d];
  }
  return cell;
}

/* The coarsest axis decides the error, which goes about as the fourth power of the spacing. */
static double typical_spacing(const Box *cell) {
  double sum = 0;
  for (int d = 0; d < 3; d++) sum += pow(hypot(hypot(cell->m[d][0], cell->m[d][1]), cell->m[d][2]), 8);
  return SPACING_STEP * fmax(rint(pow(sum / 3, 0.125) / SPACING_STEP), 1);
}

static ForceErrors errors_of(const ErrorWeights *weights, const Splitting *splitting, const Parameters *parameters) {
  ForceErrors errors = split_errors(weights, splitting);
  for (int probe = 0; probe < PROBE_COUNT; probe++) errors.on[probe] *= coulomb_shape(parameters).factor;
  return errors;
}

/* The margin is for the estimates' own errors. The true ratio of the two splittings' errors has been up to 1.26 times
 * the estimated one in water, and 1.4 times in an ionic crystal. */
static bool is_as_exact(ForceErrors errors, ForceErrors input_errors, const ChargeStructure *structure) {
  const double share = 0.8 - 0.15 * structure->ionic_share;
  return errors.on[PROBE_ATOM] <= share * input_errors.on[PROBE_ATOM] &&
         errors.on[PROBE_RESIDUE] <= share * input_errors.on[PROBE_RESIDUE];
}

static GridWindow polynomial_window(const Parameters *parameters) {
  return splitting_window(&(Splitting){.is_polynomial = true}, parameters->pme_order);
}

static void find_weights(const Box *cell, GridWindow window, Workspace *work) {
  grid_waves_init(cell, window, &work->waves);
  error_weights_find(&work->structure, &work->waves, &work->weights);
}

/* Returns the grid's spacing. */
static double prepare_trials(const RunInput *input, double coarsening, Workspace *work) {
  const Box cell = grid_cell_of(input, coarsening);
  const double spacing = typical_spacing(&cell);
  const GridWindow window = polynomial_window(&input->parameters);
  fit_weights_find(spacing, most_stretch(&input->parameters), window, &work->for_fit);
  find_weights(&cell, window, work);
  return spacing;
}

/* Makes it the choice if it is as exact as the input's splitting. */
static bool try_cutoff(const Parameters *parameters, const Workspace *work, double cutoff, double coarsening,
                       SplitChoice *choice) {
  Splitting trial;
  if (!split_fit(&work->for_fit, cutoff, &trial)) return false;
  trial.coarsening = coarsening;
  const ForceErrors errors = errors_of(&work->weights, &trial, parameters);
  if (!is_as_exact(errors, work->allowed, &work->structure)) return false;
  choice->splitting = trial;
  choice->errors = errors;
  return true;
}

/* Every ion has Lennard-Jones, so a short Coulomb cut-off saves no pair, and the grid has many points for each. */
static bool mesh_is_dearer(const RunInput *input, const ChargeStructure *structure) {
  const Parameters *p = &input->parameters;
  const double points = (double)p->fourier_n[0] * p->fourier_n[1] * p->fourier_n[2];
  return structure->ionic_share > 0.9 && structure->residue_atoms < 1.1 && p->vdwtype != VDW_PME &&
         points > MANY_POINTS_AN_ATOM * (double)input->topology.atom_count;
}

/* Takes Coulomb as far as Lennard-Jones, on the coarsest grid that will do. */
static void coarsen(const RunInput *input, Workspace *work, SplitChoice *choice) {
  const Parameters *p = &input->parameters;
  const double cutoff = fmin(p->rcoulomb, p->rvdw);
  const double most = fmin(cutoff / choice->splitting.cutoff, MOST_COARSENING);
  for (int steps = (int)(most / COARSENING_STEP) + 1; steps * COARSENING_STEP >= LEAST_COARSENING; steps--) {
    prepare_trials(input, steps * COARSENING_STEP, work);
    if (try_cutoff(p, work, cutoff, steps * COARSENING_STEP, choice)) return;
  }
}

static void choose(const RunInput *input, bool has_surfaces, Workspace *work, SplitChoice *choice) {
  const Parameters *p = &input->parameters;
  const Box cell = grid_cell_of(input, 0);
  Splitting own = splitting_of_input(p);
  GridWindow window = splitting_window(&own, p->pme_order);
  /* At an odd order the input's gain has a pole at the Nyquist wave. An integral over the waves would be all that pole,
   * which a grid's own waves never come near. The gain without it errs on the safe side. */
  window.is_unbiased = p->pme_order % 2;
  find_weights(&cell, window, work);
  choice->errors = choice->input_errors = errors_of(&work->weights, &own, p);
  /* Beyond a surface there are no pairs for the input's cut-off to drop, so only its mesh's error is certain. */
  if (has_surfaces) own.cutoff *= 2;
  work->allowed = errors_of(&work->weights, &own, p);

  const double spacing = prepare_trials(input, 0, work);
  double longest = fmin(p->rcoulomb - CUTOFF_STEP / 2, LONGEST_CUTOFF * spacing);
  double shortest = fmax(SHORTEST_CUTOFF * spacing, FIRST_SHELL);
  if (polynomial_window(p).is_quartic) {
    if (has_surfaces) longest = fmin(longest, fmin(SURFACE_CUTOFF, SURFACE_CUTOFF_IN_SPACINGS * spacing));
    if (spacing > FINE_SPACING) shortest = fmax(shortest, COARSE_GRID_CUTOFF);
  }
  shortest = fmin(shortest, LONG_ENOUGH_SHARE * p->rcoulomb);
  for (int steps = (int)(shortest / CUTOFF_STEP) + 1; steps * CUTOFF_STEP < longest; steps++) {
    if (try_cutoff(p, work, steps * CUTOFF_STEP, 0, choice)) break;
  }
  if (choice->splitting.is_polynomial && mesh_is_dearer(input, &work->structure)) coarsen(input, work, choice);
}

bool split_may_freeze(double temperature) {
  return temperature < FREEZING_POINT;
}

SplitChoice split_for_crystal(const Parameters *parameters) {
  SplitChoice choice = {.splitting = splitting_of_input(parameters)};
  choice.splitting.is_for_crystal = true;
  return choice;
}

saltus_status split_choose(const RunInput *input, SplitChoice *choice, saltus_error *error) {
  *choice = (SplitChoice){0};
  if (!may_change(input)) return SALTUS_OK;
  Surroundings surroundings;
  TRY(surroundings_of_input(input, &surroundings, error));
  if (surroundings.order > MOST_LIQUID_ORDER || split_may_freeze(parameters_bath_range(&input->parameters).lowest)) {
    *choice = split_for_crystal(&input->parameters);
    return SALTUS_OK;
  }
  SCRATCH_ARENA(scratch);
  NEW(scratch, Workspace, work, 1, error);
  const bool has_surfaces = input->parameters.nwall > 0 || surroundings.crowding > MOST_BULK_CROWDING;
  TRY(charge_structure_of_input(input, &work->structure, error));
  if (work->structure.mean_square > 0) choose(input, has_surfaces, work, choice);
  return SALTUS_OK;
}

const SplitChoice *split_safer(const SplitChoice *a, const SplitChoice *b) {
  const bool is_longer =
      !b->splitting.is_polynomial || b->splitting.cutoff > a->splitting.cutoff ||
      (b->splitting.cutoff == a->splitting.cutoff && b->splitting.coarsening < a->splitting.coarsening);
  return a->splitting.is_polynomial && is_longer ? b : a;
}
