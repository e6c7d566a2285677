/* The audit, the profile and the timeline: they tell the truth, and change no bit. */
#include <math.h>
#include <stdlib.h>

#include "forces/pairs/audit.h"
#include "formats/tpr.h"
#include "support/all_pairs.h"

typedef struct Watched {
  Arena *arena;
  int atom_count;
  int64_t last_step;
  Shot last;
  char *costs, *timeline;
} Watched;

static int wants(void *self, int64_t step) {
  return step == ((Watched *)self)->last_step ? REPORT_X | REPORT_ENERGIES | REPORT_LAST : 0;
}

static saltus_status take(void *self, const Report *report, saltus_error *error) {
  (void)error;
  Watched *watched = self;
  watched->last = shot_of(watched->arena, report, watched->atom_count);
  return SALTUS_OK;
}

static char *text_of(Arena *arena, Simulation *simulation,
                     saltus_status (*describe)(Simulation *, FILE *, saltus_error *)) {
  enum { ROOM = 1 << 20 };
  saltus_error *error = &(saltus_error){0};
  char *text = test_memory(arena, ROOM, 1);
  FILE *out = fmemopen(text, ROOM - 1, "w");
  assert_non_null(out);
  OK(describe(simulation, out, error));
  assert_int_equal(fclose(out), 0);
  return text;
}

/* The last step is the one that an audit looks at. */
static Watched watch(Arena *arena, const RunInput *input, SimulationOptions options) {
  saltus_error *error = &(saltus_error){0};
  Watched watched = {
      .arena = arena, .atom_count = input->state.atom_count, .last_step = input->state.step + AUDIT_INTERVAL - 1};
  Simulation *simulation = NULL;
  options.device = film_device();
  options.host_threads = 1;
  options.tuning = (Tuning){.list_interval = 50, .prune_interval = 10};
  OK(simulation_create(input, &options, &simulation, error));
  OK(simulation_run(simulation, &input->state, true, &(Observer){.self = &watched, .wants = wants, .report = take},
                    error));
  watched.costs = text_of(arena, simulation, simulation_describe_costs);
  if (options.timeline) watched.timeline = text_of(arena, simulation, simulation_write_timeline);
  simulation_destroy(simulation);
  return watched;
}

static double number_after(const char *text, const char *label) {
  const char *at = strstr(text, label);
  if (!at) fail_msg("There is no '%s' in:\n%s", label, text);
  return at ? strtod(at + strlen(label), NULL) : NAN;
}

static RunInput *hot_water(Arena *arena) {
  const Box leaning = {{{2.4, 0, 0}, {0.9, 2.3, 0}, {-0.8, 1.0, 2.2}}};
  return mixture_create(
      arena,
      (Recipe){.seed = 5, .box = leaning, .waters = 70, .chains = 10, .longest = 5, .charge = 0.4, .temperature = 600});
}

TEST(the_audit_finds_what_a_thin_list_misses) {
  RunInput *input = hot_water(arena);
  input->parameters.verlet_buffer_tolerance = 1000;
  /* With a step at the cut-off, the missed energy is far above the rounding of the total. */
  input->parameters.coulombtype = COULOMB_CUTOFF;
  input->parameters.coulomb_modifier = MODIFIER_NONE;
  const Watched watched = watch(arena, input, (SimulationOptions){.audit = true});
  const Exact exact = all_pairs_of_shot(arena, input, &watched.last);
  const double missed = fabs(exact.potential - watched.last.energies.term[INTERACTION_POTENTIAL_ENERGY]);
  const double drift = number_after(watched.costs, "Energy error: at most");
  assert_true(number_after(watched.costs, "Missed pairs:") > 10);
  assert_int_equal(lround(number_after(watched.costs, "at most, of")), exact.pair_count);
  assert_true(fabs(drift * watched.atom_count * input->parameters.dt - missed) < 0.01 * missed);
}

TEST(a_wide_list_misses_nothing) {
  const Watched watched = watch(arena, hot_water(arena), (SimulationOptions){.audit = true});
  assert_true(number_after(watched.costs, "Missed pairs:") == 0);
  assert_non_null(strstr(watched.costs, "is within tolerance"));
}

/* A switched force needs next to no buffer, and the steep end of a short Coulomb sum a large one. */
TEST(plain_coulomb_keeps_its_own_buffer_within_the_far_shell) {
  RunInput input;
  SplitChoice split;
  OK(tpr_read(TEST_SOURCE_DIR "/../../examples/demo/peptide.tpr", arena, &input, error));
  input.parameters.vdw_modifier = MODIFIER_FORCE_SWITCH;
  input.parameters.rvdw_switch = input.parameters.rvdw - 0.2;
  OK(split_choose(&input, &split, error));
  assert_true(split.splitting.is_polynomial);
  const Watched watched = watch(arena, &input, (SimulationOptions){.audit = true, .coulomb = split});
  assert_true(number_after(watched.costs, "an atom, or") < input.parameters.verlet_buffer_tolerance / 8);
}

TEST(instruments_count_each_call_and_change_no_bit) {
  const RunInput *input = hot_water(arena);
  const Watched plain = watch(arena, input, (SimulationOptions){0});
  const Watched all[] = {watch(arena, input, (SimulationOptions){.profile = true}),
                         watch(arena, input, (SimulationOptions){.timeline = true}),
                         watch(arena, input, (SimulationOptions){.audit = true})};
  for (size_t i = 0; i < COUNT_OF(all); i++)
    assert_memory_equal(all[i].last.x, plain.last.x, plain.atom_count * sizeof *plain.last.x);
  assert_int_equal(lround(number_after(all[0].costs, "\nupdate")), AUDIT_INTERVAL);
  assert_int_equal(lround(number_after(all[0].costs, "\nprune")), AUDIT_INTERVAL / 10 + 1);
  const double share = number_after(all[0].costs, "of which");
  assert_true(share > 10 && share < 100);

  int updates = 0;
  double end = 0;
  for (const char *at = all[1].timeline; (at = strstr(at + 1, "\"name\":\"update\"")) != NULL; updates++) {
    assert_true(number_after(at, "\"ts\":") >= end);
    end = number_after(at, "\"ts\":") + number_after(at, "\"dur\":");
  }
  assert_int_equal(updates, AUDIT_INTERVAL);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_audit_finds_what_a_thin_list_misses),
                                     cmocka_unit_test(a_wide_list_misses_nothing),
                                     cmocka_unit_test(plain_coulomb_keeps_its_own_buffer_within_the_far_shell),
                                     cmocka_unit_test(instruments_count_each_call_and_change_no_bit)};
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
