/* What must hold between the parts of a .tpr, and of options that are in use. */
#include <math.h>

#include "base/integers.h"
#include "formats/tpr_parts.h"
#include "model/flat.h"

#define SMALL 1e-20 /* for a value that must be positive */

static double size_limit(const Topology *topology) {
  return SIZE_ALLOWANCE + (double)SIZE_PER_ATOM * topology->atom_count;
}

static void check_term_counts(Reader *reader, const Topology *topology) {
  double total = 0;
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    const InteractionInfo *info = &interaction_info[type];
    if (info->atom_count == 0) continue;
    total += reader_check(reader, (double)topology_term_count(topology, type), 0, MAX_TERMS,
                          "the number of terms of one type");
    const bool may_span_molecules = (info->flags & INTERACTION_IS_POTENTIAL) && info->atom_count > 1;
    if (topology->intermolecular[type].count > 0 && !may_span_molecules)
      reader_fail(reader, "it has %s between molecules", info->topology_name);
  }
  for (int b = 0; b < topology->block_count; b++) {
    const MoleculeType *type = &topology->molecule_types[topology->blocks[b].type];
    total += (double)topology->blocks[b].molecule_count * (double)type->exclusions.start[type->atom_count];
  }
  reader_check(reader, total, 0, size_limit(topology), "the number of terms and exclusions");
}

static void check_mesh(Reader *reader, const Parameters *p, const Topology *topology, const Box *box) {
  const bool on_grid = parameters_use_pme_grid(p);
  if (!on_grid && p->coulombtype != COULOMB_EWALD) return;
  double points = 1;
  for (int d = 0; d < 3; d++) {
    const double most = fmin(MAX_GRID_SIDE, MAX_GRID_POINTS_PER_NM * fmax(ceil(box->m[d][d]), 1));
    points *= reader_check(reader, p->fourier_n[d], 1, most, "fourier-nx, -ny or -nz");
  }
  reader_check(reader, points, 1, size_limit(topology) < MAX_GRID_POINTS ? size_limit(topology) : MAX_GRID_POINTS,
               "the number of grid points");
  if (on_grid) reader_check(reader, p->pme_order, 3, 12, "pme-order");
  reader_check(reader, p->ewald_rtol, SMALL, 1, "ewald-rtol");
  if (p->vdwtype == VDW_PME) reader_check(reader, p->ewald_rtol_lj, SMALL, 1, "ewald-rtol-lj");
  if (p->nwall == 2) reader_check(reader, p->wall_ewald_zfac, 1, 1000, "wall-ewald-zfac");
}

static void check_cutoffs(Reader *reader, const Parameters *p) {
  if (p->cutoff_scheme != CUTOFF_SCHEME_VERLET) return;
  reader_check(reader, p->nstlist, 1, INT32_MAX, "nstlist");
  reader_check(reader, p->rcoulomb, 1e-3, MAX_CUTOFF, "rcoulomb");
  reader_check(reader, p->rvdw, 1e-3, MAX_CUTOFF, "rvdw");
  if (p->coulombtype == COULOMB_REACTION_FIELD) reader_check(reader, p->epsilon_rf, NOT_NEGATIVE, "epsilon-rf");
  if (p->vdw_modifier == MODIFIER_FORCE_SWITCH || p->vdw_modifier == MODIFIER_POTENTIAL_SWITCH) {
    reader_check(reader, p->rvdw_switch, 0, p->rvdw * (1 - 1e-7), "rvdw-switch");
  }
}

static void check_dynamics(Reader *reader, const Parameters *p) {
  if (p->nstxout_compressed > 0)
    reader_check(reader, p->compressed_x_precision, SMALL, MAX_REAL, "compressed-x-precision");
  if (p->integrator == INTEGRATOR_LBFGS) reader_check(reader, p->nbfgscorr, 1, 1000, "nbfgscorr");
  if (!parameters_are_dynamical(p)) return;
  reader_check(reader, p->dt, MIN_TIME_STEP, MAX_TIME_STEP, "dt");
  reader_check(reader, p->nstcalcenergy, 0, INT32_MAX, "nstcalcenergy");
  if (p->tcoupl != TCOUPL_NO) reader_check(reader, p->nsttcouple, 1, INT32_MAX, "nsttcouple");
  if (p->tcoupl == TCOUPL_NOSE_HOOVER) reader_check(reader, p->nh_chain_length, 1, MAX_CHAIN_LENGTH, "nh-chain-length");
  if (p->pcoupl != PCOUPL_NO) {
    reader_check(reader, p->nstpcouple, 1, INT32_MAX, "nstpcouple");
    reader_check(reader, p->tau_p, SMALL, MAX_REAL, "tau-p");
  }
}

static void check_free_energy(Reader *reader, const Parameters *p) {
  if (p->free_energy == FREE_ENERGY_NO && !p->expanded_ensemble) return;
  const FreeEnergy *fep = &p->fep;
  reader_check(reader, fep->init_lambda_state, fep->init_lambda >= 0 ? -1 : 0, fep->state_count - 1,
               "init-lambda-state");
  reader_check(reader, fep->nstdhdl, 0, INT32_MAX, "nstdhdl");
}

/* With several centres, each restrained atom's is that of its centre-of-mass removal group. grompp stores none for the
 * groups after the last that has such an atom. */
static saltus_status check_restraint_centres(Reader *reader, const Parameters *p, const Topology *topology) {
  static const InteractionType types[] = {INTERACTION_POSITION_RESTRAINT, INTERACTION_FLAT_BOTTOM_RESTRAINT};
  TRY(reader->status);
  if (p->refcoord_scaling != REFCOORD_SCALING_COM || p->posres_com_count == 1) return SALTUS_OK;
  SCRATCH_ARENA(scratch);
  int needed = 0;
  for (size_t t = 0; t < COUNT_OF(types); t++) {
    TermList terms;
    TRY(topology_expand_terms(topology, types[t], scratch, &terms, reader->error));
    for (int n = 0; n < terms.count; n++)
      needed = max_int(needed, topology_group_of(topology, GROUP_COM_REMOVAL, terms.atoms[n]) + 1);
  }
  reader_check(reader, p->posres_com_count, needed, MAX_GROUPS + 1, "the number of restraint centres");
  return reader->status;
}

saltus_status tpr_check(Reader *reader, const RunInput *input) {
  const Parameters *p = &input->parameters;
  const Topology *topology = &input->topology;
  check_term_counts(reader, topology);
  check_mesh(reader, p, topology, &input->state.box);
  check_cutoffs(reader, p);
  check_dynamics(reader, p);
  check_free_energy(reader, p);
  TRY(check_restraint_centres(reader, p, topology));
  reader_check(reader, topology->groups[GROUP_COM_REMOVAL].count, 1, MAX_GROUPS, "the number of comm-grps");
  for (int w = 0; w < p->nwall && p->wall_type != WALL_TABLE; w++) {
    reader_check(reader, p->wall_atomtype[w], 0, topology->type_count - 1, "wall-atomtype");
  }
  TRY(reader->status);
  if (input->file_version < TPR_DEFORM_FLOW && parameters_deform(p)) {
    return FAIL(reader->error, SALTUS_ERROR_UNSUPPORTED,
                "The option deform changed its meaning in GROMACS 2024. Make the file again with a newer grompp.");
  }
  return box_check(&input->state.box, parameters_periodic_dimensions(p), reader->error);
}
