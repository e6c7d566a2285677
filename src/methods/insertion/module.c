/* What test-particle insertion declares. The columns of its files are GROMACS's. */

#include "methods/insertion/inserter.h"
#include "methods/insertion/widom.h"
#include "model/nonbonded.h"
#include "model/readings.h"

#define FACTOR "e\\S-\\xb\\f{}U\\N"

static bool is_on(const RunInput *input) {
  return input->parameters.integrator == INTEGRATOR_TPI || input->parameters.integrator == INTEGRATOR_TPIC;
}

static int reading_count(const RunInput *input) {
  return WIDOM_TERMS + insertion_term_count(input->topology.groups[GROUP_ENERGY].count);
}

static int interval(const Parameters *p, bool rerun) {
  (void)p;
  return rerun;
}

static void list_groups(Columns *columns, const char *kind, int first) {
  const AtomGroups *groups = &columns->input->topology.groups[GROUP_ENERGY];
  for (int g = 0; g < groups->count; g++)
    COLUMN(columns, columns->readings[first + g], "f. <U\\s%s %s\\N" FACTOR ">", kind, groups->names[g]);
}

static void list_frame(Columns *columns) {
  const Parameters *p = &columns->input->parameters;
  const int groups = columns->input->topology.groups[GROUP_ENERGY].count;
  COLUMN(columns, columns->readings[WIDOM_POTENTIAL], "-kT log(<V" FACTOR ">/<V>)");
  COLUMN(columns, columns->readings[WIDOM_FRAME_POTENTIAL], "f. -kT log<" FACTOR ">");
  COLUMN(columns, columns->readings[WIDOM_FACTOR], "f. <" FACTOR ">");
  COLUMN(columns, columns->readings[WIDOM_VOLUME], "#f. V");
  COLUMN(columns, columns->readings[WIDOM_ENERGY], "f. <U" FACTOR ">");
  list_groups(columns, "VdW", WIDOM_TERMS);
  if (p->dispcorr != DISPCORR_NO) COLUMN(columns, columns->readings[WIDOM_DISPERSION], "f. <U\\sdisp c\\N" FACTOR ">");
  if (!test_molecule_has_charges(&columns->input->topology)) return;
  list_groups(columns, "Coul", WIDOM_TERMS + groups);
  if (coulomb_shape(p).ewald) {
    COLUMN(columns, columns->readings[WIDOM_TERMS + 2 * groups], "f. <U\\sCoul recip\\N" FACTOR ">");
  } else if (p->coulombtype != COULOMB_CUTOFF) {
    COLUMN(columns, columns->readings[WIDOM_EXCLUDED], "f. <U\\sRF excl\\N" FACTOR ">");
  }
}

static void list_distribution(Columns *columns) {
  COLUMN(columns, columns->readings[WIDOM_COUNT], "direct");
  COLUMN(columns, columns->readings[WIDOM_REWEIGHTED], "reweighted");
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Parameters *p = &input->parameters;
  const MoleculeType *molecule = is_on(input) ? test_molecule(&input->topology) : NULL;
  bool has_sites = false;
  for (int a = 0; molecule && a < molecule->atom_count; a++) has_sites |= molecule->atoms[a].particle != PARTICLE_ATOM;
  const Limit limits[] = {{"integrator = tpi or tpic without -rerun", !evaluate_only},
                          {"insertion without a ref-t above 0", !(p->ensemble_temperature > 0)},
                          {"insertion of a molecule with virtual sites or shells", has_sites},
                          {"insertion with walls, vdwtype = PME, ewald-geometry = 3dc or epsilon-surface",
                           p->pbc != PBC_XYZ || p->vdwtype == VDW_PME || has_dipole_term(p)},
                          {"insertion with free-energy, an electric field or -plumed",
                           p->free_energy != FREE_ENERGY_NO || parameters_have_field(p) || input->plumed_file}};
  VISIT_LIMITS(visitor, "Test-particle insertion", limits, is_on(input));
}

const Module insertion_module = {.name = "test-particle insertion",
                                 .is_on = is_on,
                                 .reading_count = reading_count,
                                 .analysis = &widom_analysis,
                                 .files = {[WIDOM_FRAMES_FILE] = {.option = SALTUS_RUN_INSERTION,
                                                                  .suffix = "_tpi",
                                                                  .keeps_name = true,
                                                                  .title = "TPI energies",
                                                                  .quantity = "(kJ mol\\S-1\\N) / (nm\\S3\\N)",
                                                                  .format = " %12.5e",
                                                                  .interval = interval,
                                                                  .list = list_frame},
                                           [WIDOM_DISTRIBUTION_FILE] = {.option = SALTUS_RUN_DISTRIBUTION,
                                                                        .suffix = "_tpidist",
                                                                        .title = "TPI energy distribution",
                                                                        .abscissa = "\\xb\\f{}U - log(V/<V>)",
                                                                        .quantity = "count",
                                                                        .format = " %.10g",
                                                                        .interval = interval,
                                                                        .list = list_distribution}},
                                 .visit_rules = visit_rules,
                                 .options = "rtpi"};
