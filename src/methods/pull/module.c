/* What pulling declares. The legends of its files are GROMACS's, from which gmx wham reads the columns' meaning. */
#include <ctype.h>

#include "base/paths.h"
#include "methods/pull/groups.h"
#include "methods/pull/layout.h"
#include "methods/pull/pull.h"
#include "methods/pull/references.h"
#include "model/perturbation.h"

static bool is_on(const RunInput *input) {
  return pull_input(&input->parameters)->ncoords > 0;
}

static int centre_count(const RunInput *input) {
  const Pull *pull = pull_input(&input->parameters);
  return pull->pbc_ref_prev_step_com ? 3 * pull->ngroups : 0;
}

/* GROMACS has NaN for each group whose centre it does not need, and the absolute reference, group 0, is always one. */
static saltus_status restore_centres(const RunInput *input, ModuleState *centres, saltus_error *error) {
  const Pull *pull = pull_input(&input->parameters);
  for (int i = 0; i < centres->count; i++) {
    if (!isnan(centres->values[i])) continue;
    centres->values[i] = 0;
    for (const PullCoord *c = pull->coords; i >= 3 && c < pull->coords + pull->ncoords; c++) {
      for (int slot = 0; slot < c->group_count; slot++) {
        if (c->groups[slot] != i / 3 || pull_slot_is_cylinder(c, slot)) continue;
        return FAIL(error, SALTUS_ERROR_ARGUMENT, "The checkpoint has no centre for pull group %d.", i / 3);
      }
    }
  }
  return SALTUS_OK;
}

/* A centre that stayed behind would pick the wrong images of its group's atoms. */
static void move_centres(const RunInput *input, const float (*from)[3], const float (*to)[3], double *centres) {
  for (int i = 0; i < centre_count(input); i++) {
    const int anchor = pull_group_anchor(&pull_input(&input->parameters)->groups[i / 3]);
    if (anchor >= 0) centres[i] += (double)to[anchor][i % 3] - from[anchor][i % 3];
  }
}

static bool has_energy(const Parameters *p, InteractionType type) {
  bool found = false;
  for (int c = 0; c < pull_input(p)->ncoords; c++) found |= pull_input(p)->coords[c].type != PULL_TYPE_CONSTRAINT;
  return found && type == INTERACTION_BIAS;
}

static int reading_count(const RunInput *input) {
  const Parameters *p = &input->parameters;
  return pull_input(p)->ncoords * PULL_READING_COUNT;
}

static double pull_reading(const Columns *columns, int coordinate, int index) {
  return columns->readings[coordinate * PULL_READING_COUNT + index];
}

static void list_pull_components(Columns *columns, int c) {
  const Pull *pull = pull_input(&columns->input->parameters);
  const PullCoord *coordinate = &pull->coords[c];
  for (int i = 0; pull->print_components && i < 3 * (coordinate->group_count / 2); i++) {
    if (!coordinate->dim[i % 3]) continue;
    const Path groups =
        coordinate->group_count > 2 ? path_format("g %d-%d ", i / 3 * 2 + 1, i / 3 * 2 + 2) : (Path){{0}};
    COLUMN(columns, pull_reading(columns, c, PULL_READING_LINKS + i), "%d %sd%c", c + 1, groups.text, 'X' + i % 3);
  }
  for (int i = 0; pull->print_com && i < 3 * coordinate->group_count; i++) {
    if (!coordinate->dim[i % 3]) continue;
    COLUMN(columns, pull_reading(columns, c, PULL_READING_CENTRES + i), "%d g %d %c", c + 1, i / 3 + 1, 'X' + i % 3);
  }
}

static void list_pull_values(Columns *columns) {
  const Pull *pull = pull_input(&columns->input->parameters);
  for (int c = 0; c < pull->ncoords; c++) {
    COLUMN(columns, pull_reading(columns, c, PULL_READING_VALUE), "%d", c + 1);
    if (pull->print_ref_value && pull->coords[c].type != PULL_TYPE_EXTERNAL_POTENTIAL)
      COLUMN(columns, pull_reading(columns, c, PULL_READING_REFERENCE), "%d ref", c + 1);
    list_pull_components(columns, c);
  }
}

static void list_pull_forces(Columns *columns) {
  for (int c = 0; c < pull_input(&columns->input->parameters)->ncoords; c++) {
    COLUMN(columns, pull_reading(columns, c, PULL_READING_FORCE), "%d", c + 1);
  }
}

static int value_interval(const Parameters *p, bool rerun) {
  (void)rerun;
  return pull_input(p)->nstxout;
}

static int force_interval(const Parameters *p, bool rerun) {
  (void)rerun;
  return pull_input(p)->nstfout;
}

static bool averages_values(const Parameters *p) {
  return pull_input(p)->xout_average;
}

static bool averages_forces(const Parameters *p) {
  return pull_input(p)->fout_average;
}

static bool names_time(const PullCoord *coordinate) {
  const char *text = coordinate->geometry == PULL_GEOMETRY_TRANSFORMATION ? coordinate->expression : "";
  for (const char *t = strchr(text, 't'); t; t = strchr(t + 1, 't')) {
    if (!isalpha((unsigned char)t[1]) && (t == text || !isalpha((unsigned char)t[-1]))) return true;
  }
  return false;
}

static bool depends_on_time(const PullCoord *coordinate) {
  return coordinate->rate != 0 || names_time(coordinate);
}

/* Or need not. */
static bool can_weigh_by_cosines(const RunInput *input, int group) {
  const Pull *pull = pull_input(&input->parameters);
  const int dimensions = pull_cosine_dimensions(pull, group);
  if (dimensions == 0) return true;
  const int axis = lowest_bit(dimensions);
  bool can = dimensions == 1 << axis && axis < parameters_periodic_dimensions(&input->parameters);
  for (int later = axis + 1; later < 3; later++)
    can &= input->state.box.m[later][axis] == 0 && input->parameters.deform[later][axis] == 0;
  for (const PullCoord *c = pull->coords; c < pull->coords + pull->ncoords; c++)
    can &= c->type != PULL_TYPE_CONSTRAINT || (c->groups[0] != group && c->groups[1] != group);
  return can;
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Parameters *p = &input->parameters;
  const Pull *pull = pull_input(p);
  bool moves = false;
  unsigned types = 0;
  unsigned geometries = 0;
  unsigned constrained = 0; /* geometries */
  bool bad_cosine = false;
  bool unserved = false;
  bool biased_periodic = false;
  for (int g = 0; g < pull->ngroups; g++) bad_cosine |= !can_weigh_by_cosines(input, g);
  for (int c = 0; c < pull->ncoords; c++) {
    types |= ONE(pull->coords[c].type);
    geometries |= ONE(pull->coords[c].geometry);
    const int uses = parameters_variable(p, c).uses;
    unserved |= pull->coords[c].type == PULL_TYPE_EXTERNAL_POTENTIAL && uses != 1;
    biased_periodic |= pull->coords[c].geometry == PULL_GEOMETRY_DIRECTION_PERIODIC && uses > 0;
    moves |= depends_on_time(&pull->coords[c]);
    constrained |= ONE_IF(pull->coords[c].type == PULL_TYPE_CONSTRAINT && !evaluate_only, pull->coords[c].geometry);
  }
  const unsigned straight =
      ONE(PULL_GEOMETRY_DISTANCE) | ONE(PULL_GEOMETRY_DIRECTION) | ONE(PULL_GEOMETRY_DIRECTION_PERIODIC);
  const Limit limits[] = {
      {"pull-group-pbcatom = -1 with a pull constraint, or except along one periodic axis that no other box vector has "
       "a part in",
       bad_cosine},
      {"pull-xout-average or pull-fout-average, with mts = yes", (pull->xout_average || pull->fout_average) && p->mts},
      {"pull-coord-rate, or t in a pull-coord-expression, with -rerun", moves && evaluate_only},
      {"pulling with integrator = tpi or tpic", p->integrator == INTEGRATOR_TPI || p->integrator == INTEGRATOR_TPIC},
      {"pull constraints, except with integrator = md", constrained && p->integrator != INTEGRATOR_MD},
      {"pull constraints with mts = yes", constrained && p->mts},
      {"pull constraints, except on a distance, direction or direction-periodic", constrained & ~straight},
      {"pull constraints with freezegrps", constrained && parameters_freeze(p)},
      {"pull constraints with delta-lambda that changes masses", constrained && pull_masses_move(input)},
      {"pull-coord-type = external-potential, except for one dimension of AWH", unserved},
      {"an AWH dimension with pull-coord-geometry = direction-periodic", biased_periodic},
      /* pull_check finds these. */
      {"a pull group without mass, unless it is one atom that no pull constraint moves", false},
      {"an atom in two groups of pull constraints", false},
      {"a pull-coord-expression that cannot be read, or names a constraint", false},
  };
  VISIT_LIMITS(visitor, "Pulling", limits, p->method_inputs[PULL_INPUT]);
  VISIT(visitor, choice, (Choice)CHOICE("pull-coord-type", pull_type_names, ~0U, types));
  VISIT(visitor, choice, (Choice)CHOICE("pull-coord-geometry", pull_geometry_names, ~0U, geometries));
}

static Hash add_pulling(Hash hash, const RunInput *input) {
  const Pull *pull = pull_input(&input->parameters);
  if (!input->parameters.method_inputs[PULL_INPUT]) return hash;
  hash = HASH_ADD(HASH_ADD(hash, pull->cylinder_r), pull->pbc_ref_prev_step_com);
  for (const PullGroup *group = pull->groups; group < pull->groups + pull->ngroups; group++) {
    hash = HASH_ADD(HASH_ADD(hash, group->atom_count), group->pbcatom);
    hash = hash_add(hash, group->atoms, group->atom_count * sizeof *group->atoms);
    if (group->weights) hash = hash_add(hash, group->weights, group->atom_count * sizeof *group->weights);
  }
  for (const PullCoord *c = pull->coords; c < pull->coords + pull->ncoords; c++) {
    if (depends_on_time(c)) hash = HASH_ADD(hash, input->parameters.tinit);
    hash = HASH_ADD(
        HASH_ADD(HASH_ADD(HASH_ADD(HASH_ADD(HASH_ADD(hash, c->type), c->geometry), c->groups), c->dim), c->origin),
        c->vec);
    hash = hash_text(HASH_ADD(HASH_ADD(HASH_ADD(HASH_ADD(hash, c->init), c->rate), c->k), c->kb),
                     c->expression ? c->expression : "");
  }
  return hash;
}

/* The masses' lambda moves a group's centre, and no foreign energy counts that. */
static Hash add_mass_lambda(Hash hash, const RunInput *input) {
  const Parameters *p = &input->parameters;
  const Pull *pull = pull_input(p);
  AtomLabel label = {0};
  for (int g = 0; g < pull->ngroups && p->free_energy != FREE_ENERGY_NO; g++) {
    const PullGroup *group = &pull->groups[g];
    for (int m = 0; m < group->atom_count && group->atom_count > 1; m++) {
      topology_seek_atom(&input->topology, group->atoms[m], &label);
      if (label.atom->mass == label.atom->mass_b) continue;
      const double lambda = lambda_at(p, LAMBDA_MASS, p->init_step);
      return HASH_ADD(hash, lambda);
    }
  }
  return hash;
}

const Module pull_module = {
    .name = "pulling",
    .is_on = is_on,
    .spans_ranks = true,
    .terms = {{pull_create, .own_stream = true}},
    .is_bias = true,
    .state = {PULL_CENTRES, PULL_CENTRES_VERSION, centre_count, restore_centres, move_centres},
    .setting = &pull_references,
    .has_energy = has_energy,
    .reading_count = reading_count,
    .files = {{.option = SALTUS_RUN_PULL_X,
               .suffix = "_pullx",
               .title = "Pull COM",
               .quantity = "Position (nm or deg)",
               .format = "\t%g",
               .interval = value_interval,
               .list = list_pull_values,
               .is_averaged = averages_values,
               .averaged_title = "Pull Average COM"},
              {.option = SALTUS_RUN_PULL_F,
               .suffix = "_pullf",
               .title = "Pull force",
               .quantity = "Force (kJ/mol/nm or kJ/mol/rad)",
               .format = "\t%g",
               .interval = force_interval,
               .list = list_pull_forces,
               .is_averaged = averages_forces,
               .averaged_title = "Pull Average force"}},
    .visit_rules = visit_rules,
    .options =
        "pull, pull-ngroups, pull-ncoords, pull-cylinder-r, pull-constr-tol, pull-print-com, pull-print-ref-value, "
        "pull-print-components, pull-nstxout, pull-nstfout, pull-xout-average, pull-fout-average, "
        "pull-pbc-ref-prev-step-com; each group's name, weights and "
        "pbcatom; each coordinate's groups, dim, origin, vec, expression, potential-provider, start, init, rate, k and "
        "kB",
    .without_effect = {"pull-coord1-dx", "derivatives are exact"},
    .check_atoms = pull_check,
    .atom_groups = "pull groups",
    .fault = {"a pull coordinate left its range",
              "Its groups must stay within 0.49 of the box, or use direction-periodic; a reference distance or angle "
              "must be one that exists, a cylinder must hold atoms, and an expression must be finite."},
    .shared = (const SharedSetting[]){
        SHARED_DIGEST("pulling", add_pulling),
        SHARED_DIGEST("the masses within a pull group (give all states one value of mass-lambdas)", add_mass_lambda),
        {0}}};
