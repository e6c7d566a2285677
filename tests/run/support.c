/* An input that asks for what Saltus cannot do is refused, with every reason by its name. */
#include <stddef.h>
#include <string.h>

#include "formats/pull_input.h"
#include "formats/samples.h"
#include "run/run.h"

#define SET(member, value, words) \
  { offsetof(Parameters, member), sizeof(((Parameters *)0)->member), &(Parameters){.member = (value)}, words }

TEST(each_unsupported_setting_is_named) {
  const struct {
    size_t offset, size;
    const Parameters *from;
    const char *words;
  } cases[] = {
      SET(integrator, INTEGRATOR_NM, "integrator = nm"),
      SET(pbc, PBC_XY, "pbc = xy without nwall = 2"),
      SET(coulombtype, COULOMB_P3M_AD, "coulombtype = P3M-AD"),
      SET(vdwtype, VDW_USER, "vdwtype = User"),
      SET(rvdw, 0.6, "rvdw longer"),
      SET(epsilon_surface, -1, "epsilon-surface"),
      SET(tcoupl, TCOUPL_ANDERSEN, "tcoupl = Andersen"),
      SET(tcoupl, TCOUPL_NOSE_HOOVER, "nh-chain-length"),
      SET(pcoupl, PCOUPL_MTTK, "pcoupl = MTTK"),
      SET(compressibility[1][0], 4.5e-5, "off the diagonal"),
      SET(ensemble_temperature_setting, ENSEMBLE_TEMPERATURE_NOT_AVAILABLE, "ensemble-temperature"),
      SET(mts, true, "mts"),
      SET(nwall, 2, "nwall"),
      SET(integrator, INTEGRATOR_TPI, "without -rerun"),
      SET(deform[2][0], 0.1, "deform"),
      SET(simulated_tempering, true, "simulated-tempering with"),
      SET(qmmm, true, "QMMM"),
  };
  const RunInput *sound = sample_input(arena, "run/data/md.tpr");
  OK(run_check(sound, false, error));
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    RunInput input = *sound;
    memcpy((char *)&input.parameters + cases[i].offset, (const char *)cases[i].from + cases[i].offset, cases[i].size);
    FAILS(run_check(&input, false, error), UNSUPPORTED, cases[i].words);
  }
}

TEST(all_reasons_come_at_once) {
  static const char *const reasons[] = {"swapcoords", "IMD-group", "density-guided-simulation-active"};
  FAILS(run_check(sample_input(arena, "formats/data/methods-2026.tpr"), false, error), UNSUPPORTED, "does not support");
  for (size_t i = 0; i < COUNT_OF(reasons); i++) CONTAINS(error->message, reasons[i]);
}

TEST(restraints_and_constraints_are_judged_before_any_device_is_opened) {
  RunInput *input = sample_input(arena, "run/data/collapse.tpr");
  TermList *terms = input->topology.molecule_types[0].terms;
  terms[INTERACTION_DISTANCE_RESTRAINT] = terms[INTERACTION_BOND];
  input->parameters.disre = DISRE_ENSEMBLE;
  input->parameters.disre_tau = -10;
  FAILS(run_check(input, false, error), UNSUPPORTED, "disre = ensemble");
  CONTAINS(error->message, "a negative disre-tau");
  terms[INTERACTION_DISTANCE_RESTRAINT].count = 0;
  input->topology.parameters[terms[INTERACTION_CONSTRAINT].parameter[0]].constraint.length = 0;
  FAILS(run_check(input, false, error), UNSUPPORTED, "flexible constraint");
  input->parameters.integrator = INTEGRATOR_SD;
  OK(run_check(input, true, error));
}

TEST(ranges_are_judged_before_any_device_is_opened) {
  RunInput *input = sample_input(arena, "forces/data/slow-meshes.tpr");
  Parameters *p = &input->parameters;
  p->mts_level[1].factor = 101;
  p->coulombtype = COULOMB_EWALD;
  p->fourier_n[1] = 129;
  p->tcoupl = TCOUPL_ANDERSEN_MASSIVE;
  p->temperature_groups[0].tau_t = 0.4 * p->dt;
  FAILS(run_check(input, false, error), UNSUPPORTED, "mts-level2-factor above 100");
  CONTAINS(error->message, "-nz above 128");
  CONTAINS(error->message, "tau-t under half of dt");
}

TEST(pull_groups_are_judged_together_with_the_settings) {
  RunInput *input = sample_input(arena, "forces/data/pulled.tpr");
  Pull *pull = input->parameters.method_inputs[PULL_INPUT];
  OK(run_check(input, false, error));
  PullGroup *first = &pull->groups[pull->coords[0].groups[0]];
  pull->groups[pull->coords[0].groups[1]] = *first;
  pull->coords[0].type = PULL_TYPE_CONSTRAINT;
  input->parameters.imd = true;
  FAILS(run_check(input, false, error), UNSUPPORTED, "in two of their groups");
  CONTAINS(error->message, "IMD-group");
  first->weights = test_memory(arena, first->atom_count, sizeof *first->weights);
  FAILS(run_check(input, false, error), UNSUPPORTED, "has no mass");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_unsupported_setting_is_named), cmocka_unit_test(all_reasons_come_at_once),
      cmocka_unit_test(ranges_are_judged_before_any_device_is_opened),
      cmocka_unit_test(pull_groups_are_judged_together_with_the_settings),
      cmocka_unit_test(restraints_and_constraints_are_judged_before_any_device_is_opened)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
