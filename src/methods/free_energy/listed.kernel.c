#define ALWAYS_MERGED

#include "methods/free_energy/listed.h"
#include "forces/bonded/single_term.h"
#include "forces/group_readings.h"
#include "forces/lambdas.h"
#include "methods/free_energy/slopes.h"

FUNCTION PairState listed_state(GLOBAL const float *words) {
  PairState state;
  state.lj = make_float2(6 * words[0], 12 * words[1]);
  state.charges = words[2];
  state.mesh_c6 = 0;
  return state;
}

/* What mesh_share_at gives, at any distance: the excluded pairs of a decoupled molecule may lie beyond the cut-off. */
FUNCTION float whole_mesh_share(const PerturbedModel *model, float r2, float *energy) {
  if (model->bonded.mesh_share.scale * r2 < 2) return mesh_share_at(&model->bonded.mesh_share, r2, energy);
  const float x = model->mesh_beta_squared * r2;
  const float gaussian = expf(-x) / (r2 * r2 * r2);
  *energy = 1 / (r2 * r2 * r2) - gaussian * (1 + x + 0.5F * x * x);
  return (6 * *energy - gaussian * x * x * x) / r2;
}

#define RUN_FORM(form, formula, component)                                        \
  if (model->bonded.present[FORM_##form] && listed->type == INTERACTION_##form) { \
    formula(term, p);                                                             \
    slopes.x = formula##_slope(term, p, listed->slope);                           \
  }

/* `lambda` and the result have the term's own component in x, and LAMBDA_COUL in y. `p` is room for its words. */
/* NOLINTNEXTLINE(readability-function-cognitive-complexity): one branch for each form. */
FUNCTION_APART float2 evaluate(const PerturbedModel *model, GLOBAL const PerturbedTerm *listed, float2 lambda,
                               GLOBAL float *p, Term *term) {
  float2 slopes = make_float2(0, 0);
  single_term_load(term, listed->atoms, listed->atom_count);
  for (int w = 0; w < PERTURBED_WORDS; w++) p[w] = listed->a[w] + lambda.x * listed->slope[w];
  PERTURBED_FORMS(RUN_FORM)
  if (listed->type == INTERACTION_COULOMB) {
    term->atom[0].w = term->atom[1].w = 1;
    excluded_pair(term, p);
    slopes.x = listed->slope[0] * term->energy;
    term->energy *= p[0];
    term->gradient[0] = vec_scale(term->gradient[0], p[0]);
  }
  if (model->bonded.present[FORM_LJ] && listed->type == INTERACTION_LJ) {
    add_gradient(term, 0, -p[0] * whole_mesh_share(model, vec_square(term->link[0]), &term->energy), term->link[0]);
    slopes.x = listed->slope[0] * term->energy;
    term->energy *= p[0];
  }
  if (listed->type == INTERACTION_LJ_14) {
    const SoftPair pair = soft_pair(&model->core, listed_state(listed->a), listed_state(listed->b),
                                    vec_square(term->link[0]), lambda.y, lambda.x);
    term->energy = pair.vdw.energy;
    term->second_energy = pair.coulomb.energy;
    add_gradient(term, 0, -(pair.vdw.force + pair.coulomb.force), term->link[0]);
    slopes = make_float2(pair.vdw.slope, pair.coulomb.slope);
  }
  return slopes;
}

FUNCTION void add_to_groups(GroupReadings readings, GLOBAL const PerturbedTerm *listed, const Term *term) {
  const bool is_coulomb = listed->type == INTERACTION_COULOMB;
  if (!is_coulomb && listed->type != INTERACTION_LJ && listed->type != INTERACTION_LJ_14) return;
  group_energies_add(readings, listed->atoms[0], listed->atoms[1],
                     listed->type == INTERACTION_LJ_14 ? GROUPS_COULOMB_14 : GROUPS_COULOMB,
                     is_coulomb ? term->energy : term->second_energy, is_coulomb ? 0 : term->energy);
}

/* Without an Ewald sum, an excluded pair's energy ends at the cut-off with a step, which the forces do not have. One
 * that changes with lambda would enter the free energy. */
FUNCTION bool has_left_field(const BondedModel *model, GLOBAL const PerturbedTerm *listed, const Term *term) {
  return !model->ewald && model->shift != 0 && listed->type == INTERACTION_COULOMB && listed->slope[0] != 0 &&
         vec_square(term->link[0]) >= model->cutoff * model->cutoff;
}

#define LISTED_PARAMETERS                                                                                              \
  VALUE(int, count), VALUE(Step, when), IN(PerturbedTerm, terms), IN(float4, points), IN(float4, xq), IN(Cell, cells), \
      IN(Lambdas, lambdas), OUT(Status, status), OUT(float, words), OUT(Sum, readings)

#define DECLARE_TERM(term)                                                                                \
  CONSTANTS(PerturbedModel, model);                                                                       \
  const Cell cell = *cells;                                                                               \
  GLOBAL const PerturbedTerm *listed = terms + GLOBAL_THREAD % count;                                     \
  const float2 lambda = make_float2(lambda_now(lambdas, listed->component, step_number_of(status, when)), \
                                    lambda_now(lambdas, LAMBDA_COUL, step_number_of(status, when)));      \
  Term term;                                                                                              \
  (term).model = &model->bonded;                                                                          \
  (term).cell = &cell;                                                                                    \
  (term).cmap = points;                                                                                   \
  (term).xq = xq

/* A thread for each term. `first_slope` is a place among the readings. */
KERNEL(perturbed_forces, LISTED_PARAMETERS, VALUE(int, first_slope), VALUE(int, fault), OUT(int64_t, force),
       VALUE(float, force_scale), OUT(Tally, tally), GROUP_PARAMETERS) {
  DECLARE_TERM(term);
  const Lanes lanes = LANES();
  const bool busy = GLOBAL_THREAD < count;
  if (busy) {
    const float2 slopes = evaluate(model, listed, lambda, words + PERTURBED_WORDS * (int64_t)GLOBAL_THREAD, &term);
    single_term_add_forces(&term, listed->atoms, listed->atom_count, force, force_scale);
    if (has_left_field(&model->bonded, listed, &term)) fault_raise(status, (Fault)fault, when.offset, listed->atoms[0]);
    if (when.flags & STEP_ENERGY) {
      sum_add(&tally->energy[listed->type], term.energy);
      sum_add(&tally->energy[INTERACTION_COULOMB_14], term.second_energy);
      sum_add(readings + first_slope + listed->component, slopes.x);
      sum_add(readings + first_slope + LAMBDA_COUL, slopes.y);
      const GroupReadings by_groups = GROUP_READINGS;
      add_to_groups(by_groups, listed, &term);
    }
  }
  NO_UNROLL for (int i = 0; i < (when.flags & STEP_VIRIAL ? 9 : 0); i++) {
    sum_add_lanes(lanes, &tally->virial[i], busy ? single_term_virial(&term, listed->atom_count, i) : 0);
  }
}

/* A thread for each term in each foreign state. Both energies come from one call, so equal lambdas give exactly zero.
 */
KERNEL(perturbed_foreign, LISTED_PARAMETERS, VALUE(int, first_reading), VALUE(int, foreign_count)) {
  DECLARE_TERM(term);
  const int foreign = GLOBAL_THREAD / count;
  if (foreign >= foreign_count) return;
  const float2 to =
      make_float2(lambda_foreign(lambdas, listed->component, foreign), lambda_foreign(lambdas, LAMBDA_COUL, foreign));
  float2 rise = make_float2(0, 0);
  NO_UNROLL for (int side = 0; side < 2; side++) {
    evaluate(model, listed, side ? to : lambda, words + PERTURBED_WORDS * (int64_t)GLOBAL_THREAD, &term);
    rise = make_float2(term.energy - rise.x, term.second_energy - rise.y);
  }
  sum_add(readings + first_reading + foreign, (double)rise.x + rise.y);
}

PROGRAM(perturbed_listed, perturbed_forces, perturbed_foreign)
