#include "api/pair_input.h"

#include "api/floats.h"
#include "base/demand.h"
#include "formats/size_limits.h"

enum { MAX_TYPES = 1 << 14, MAX_HOST_THREADS = 4096, IDLE_PRUNE_INTERVAL = 25 };

static double or_else(double value, double otherwise) {
  return value != 0 ? value : otherwise;
}

static saltus_status read_forms(const saltus_nonbonded_model *model, Parameters *p, saltus_error *error) {
  static const CoulombType coulombs[] = {COULOMB_CUTOFF, COULOMB_REACTION_FIELD, COULOMB_PME};
  static const Modifier modifiers[] = {MODIFIER_POTENTIAL_SHIFT, MODIFIER_NONE, MODIFIER_FORCE_SWITCH,
                                       MODIFIER_POTENTIAL_SWITCH};
  DEMAND((size_t)model->coulomb < COUNT_OF(coulombs), error, "There is no kind of Coulomb %d.", model->coulomb);
  DEMAND((size_t)model->vdw_modifier < COUNT_OF(modifiers), error, "There is no vdw_modifier %d.", model->vdw_modifier);
  p->coulombtype = coulombs[model->coulomb];
  p->coulomb_modifier = MODIFIER_POTENTIAL_SHIFT;
  p->vdw_modifier = modifiers[model->vdw_modifier];
  p->rcoulomb = model->cutoff;
  p->rvdw = or_else(model->vdw_cutoff, model->cutoff);
  p->rvdw_switch = model->vdw_switch;
  p->epsilon_r = or_else(model->epsilon_r, 1);
  p->epsilon_rf = model->epsilon_rf;
  p->ewald_rtol = erfc(model->ewald_beta * model->cutoff);
  DEMAND(p->rvdw_switch >= 0 && p->rvdw_switch < p->rvdw && p->rvdw <= p->rcoulomb, error,
         "It must be that 0 <= vdw_switch < vdw_cutoff <= cutoff.");
  DEMAND(p->epsilon_r > 0 && p->epsilon_rf >= 0 && isfinite(p->epsilon_r + p->epsilon_rf), error,
         "epsilon_r and epsilon_rf must be finite and not negative.");
  DEMAND(model->coulomb != SALTUS_COULOMB_EWALD || (p->ewald_rtol >= 1e-10 && p->ewald_rtol <= 0.5), error,
         "erfc(ewald_beta cutoff) must be from 1e-10 to 0.5, not %g.", p->ewald_rtol);
  return SALTUS_OK;
}

static saltus_status read_plan(const saltus_nonbonded_model *model, ListPlan *plan, saltus_error *error) {
  const double outer = or_else(model->list_radius, model->cutoff);
  const double inner = or_else(model->pruned_radius, outer);
  DEMAND(model->cutoff <= inner && inner <= outer && outer <= 2 * model->cutoff, error,
         "It must be that cutoff <= pruned_radius <= list_radius <= 2 cutoff.");
  const int64_t interval = model->prune_interval == 0 && inner == outer ? IDLE_PRUNE_INTERVAL : model->prune_interval;
  DEMAND(interval >= 1 && interval <= LIST_MAX_INTERVAL, error, "prune_interval must be from 1 to %d.",
         LIST_MAX_INTERVAL);
  /* The lists are tested in single precision. */
  const double margin = 1e-4;
  *plan = (ListPlan){.interval = LIST_MAX_INTERVAL,
                     .prune_interval = (int)interval,
                     .cutoff = model->cutoff,
                     .outer_radius = outer + margin,
                     .inner_radius = inner + margin};
  return SALTUS_OK;
}

saltus_status pair_input_make_molecule(int atom_count, Arena *arena, Topology *topology, saltus_error *error) {
  topology->molecule_type_count = topology->block_count = 1;
  ALLOCATE(arena, topology->molecule_types, 1, error);
  ALLOCATE(arena, topology->molecule_types->atoms, atom_count, error);
  ALLOCATE(arena, topology->blocks, 1, error);
  topology->atom_count = topology->molecule_types->atom_count = atom_count;
  topology->blocks->molecule_count = 1;
  return SALTUS_OK;
}

saltus_status pair_input_read_types(int64_t type_count, const double *c6, const double *c12, Arena *arena,
                                    Topology *topology, saltus_error *error) {
  const size_t count = (size_t)type_count;
  DEMAND(count >= 1 && count <= MAX_TYPES && c6 && c12, error, "There must be from 1 to %d types, with c6 and c12.",
         MAX_TYPES);
  topology->type_count = (int)type_count;
  topology->repulsion_power = 12;
  ALLOCATE(arena, topology->lj, count * count, error);
  for (size_t at = 0; at < count * count; at++) {
    const size_t mirrored = at % count * count + at / count;
    DEMAND(c6[at] == c6[mirrored] && c12[at] == c12[mirrored] && fmax(fabs(c6[at]), fabs(c12[at])) <= MAX_LENNARD_JONES,
           error, "c6 and c12 of types %zu and %zu must be finite, and the same both ways.", at / count, at % count);
    topology->lj[at] = (LennardJones){c6[at], c12[at]};
  }
  return SALTUS_OK;
}

static saltus_status read_atoms(const saltus_nonbonded_model *model, MoleculeType *all, saltus_error *error) {
  for (int i = 0; i < model->atom_count; i++) {
    const int type = model->types[i];
    const double charge = model->charges ? model->charges[i] : 0;
    DEMAND(type >= 0 && type < model->type_count && isfinite(charge), error, "Atom %d has type %d and charge %g.", i,
           type, charge);
    all->atoms[i] = (Atom){.charge = charge, .charge_b = charge, .type = type, .type_b = type};
  }
  return SALTUS_OK;
}

saltus_status pair_input_read_exclusions(int64_t count, const int32_t *pairs, Arena *arena, MoleculeType *all,
                                         saltus_error *error) {
  Exclusions *rows = &all->exclusions;
  DEMAND(count >= 0 && count <= INT32_MAX / 2 && (pairs || count == 0), error,
         "There must be from 0 to %d exclusions, with their array.", INT32_MAX / 2);
  const int64_t ends = 2 * count;
  ALLOCATE(arena, rows->start, (size_t)all->atom_count + 1, error);
  ALLOCATE(arena, rows->atoms, ends, error);
  for (int64_t end = 0; end < ends; end++) {
    const int atom = pairs[end];
    DEMAND(atom >= 0 && atom < all->atom_count, error, "Exclusion %d names atom %d.", (int)(end / 2), atom);
    rows->start[atom]++;
  }
  /* Each row is filled from its end. */
  for (int atom = 0; atom < all->atom_count; atom++) rows->start[atom + 1] += rows->start[atom];
  for (int64_t end = 0; end < ends; end++) rows->atoms[--rows->start[pairs[end]]] = pairs[end ^ 1];
  return SALTUS_OK;
}

saltus_status pair_input_check_box(const Box *box, double cutoff, saltus_error *error) {
  for (int row = 0; row < 3; row++) {
    const double *edge = box->m[row];
    DEMAND(hypot(edge[0], hypot(edge[1], edge[2])) >= 2 * cutoff, error, "The box is too small for the cut-off.");
  }
  return SALTUS_OK;
}

saltus_status pair_input_create(const saltus_nonbonded_model *model, Arena *arena, RunInput *input, ListPlan *plan,
                                saltus_error *error) {
  DEMAND(model->atom_count >= 1 && model->atom_count <= INT32_MAX / 4 && model->types, error,
         "There must be from 1 to %d atoms, with types.", INT32_MAX / 4);
  DEMAND(model->halo_count >= 0 && model->halo_count < model->atom_count, error, "halo_count must be from 0 to %d.",
         model->atom_count - 1);
  DEMAND(model->host_threads >= 0 && model->host_threads <= MAX_HOST_THREADS, error,
         "There can be from 0 to %d host threads.", MAX_HOST_THREADS);
  TRY(read_forms(model, &input->parameters, error));
  TRY(read_plan(model, plan, error));
  TRY(floats_check("positions", model->positions, 3 * (size_t)model->atom_count, error));
  TRY(state_create(&input->state, model->atom_count, 0, 0, arena, error));
  TRY(floats_to_box(model->box, 3, &input->state.box, error));
  TRY(pair_input_check_box(&input->state.box, model->cutoff, error));
  memcpy(input->state.x, model->positions, model->atom_count * sizeof *input->state.x);

  Topology *topology = &input->topology;
  TRY(pair_input_make_molecule(model->atom_count, arena, topology, error));
  TRY(pair_input_read_types(model->type_count, model->c6, model->c12, arena, topology, error));
  TRY(read_atoms(model, topology->molecule_types, error));
  return pair_input_read_exclusions(model->exclusion_count, model->exclusions, arena, topology->molecule_types, error);
}
