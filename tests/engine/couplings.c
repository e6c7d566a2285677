/* Couplings at any interval and with any groups, against a plain leap-frog. */
#include <math.h>

#include "support/leap_frog.h"

static const Box BRICK = {{{2.4, 0, 0}, {0, 2.6, 0}, {0, 0, 2.8}}};

TEST(plain_intervals_that_do_not_divide_the_list_interval) {
  const struct {
    Tcoupl tcoupl;
    Pcoupl pcoupl;
    PcouplType type;
    int nsttcouple, nstpcouple, nstcomm;
  } rows[] = {
      {TCOUPL_BERENDSEN, PCOUPL_BERENDSEN, PCOUPLTYPE_ISOTROPIC, 7, 3, 11},
      {TCOUPL_BERENDSEN, PCOUPL_PARRINELLO_RAHMAN, PCOUPLTYPE_SEMIISOTROPIC, 3, 11, 7},
      {TCOUPL_NOSE_HOOVER, PCOUPL_PARRINELLO_RAHMAN, PCOUPLTYPE_ISOTROPIC, 11, 9, 3},
      {TCOUPL_NOSE_HOOVER, PCOUPL_BERENDSEN, PCOUPLTYPE_SEMIISOTROPIC, 1, 13, 17},
  };
  for (size_t r = 0; r < COUNT_OF(rows); r++) {
    RunInput *input = mixture_smooth_liquid(arena, BRICK);
    Parameters *p = &input->parameters;
    mixture_use_barostat(input, rows[r].pcoupl, rows[r].type, rows[r].nstpcouple);
    /* A larger strain at once would amplify the pressure's rounding, through the constraints of the next step. */
    p->tau_p = p->pcoupl == PCOUPL_BERENDSEN ? 0.06 * p->nstpcouple : 1;
    p->tcoupl = rows[r].tcoupl;
    p->nsttcouple = rows[r].nsttcouple;
    p->temperature_groups[0].tau_t = 0.2;
    p->comm_mode = COMM_LINEAR;
    p->nstcomm = rows[r].nstcomm;
    const Film film = leap_frog_expect(arena, input, 60);
    assert_true(film.list_interval % p->nstpcouple != 0 && film.origin.step > input->state.step);
    assert_true(fabs(film.shots[60].box.m[2][2] - BRICK.m[2][2]) > 2e-4);
    film_run_repeatably(arena, input, (Script){.steps = 60, .every = 19});
  }
}

TEST(centre_of_mass_groups_unlike_the_temperature_groups) {
  RunInput *input = mixture_smooth_liquid(arena, BRICK);
  Parameters *p = &input->parameters;
  mixture_divide(arena, input, GROUP_TEMPERATURE, 3, 15);
  mixture_divide(arena, input, GROUP_COM_REMOVAL, 3, 75);
  input->topology.groups[GROUP_COM_REMOVAL].count = 2; /* the third is left alone */
  for (int i = 0; i < input->state.atom_count; i++) input->state.v[i][i / 75] += 0.3F;
  p->tcoupl = TCOUPL_BERENDSEN;
  p->nsttcouple = 4;
  p->temperature_groups[1].ref_t = 500;
  p->temperature_groups[2].tau_t = -1;
  p->comm_mode = COMM_LINEAR;
  p->nstcomm = 6;
  leap_frog_expect(arena, input, 60);
  film_run_repeatably(arena, input, (Script){.steps = 60, .every = 19});
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(plain_intervals_that_do_not_divide_the_list_interval),
      cmocka_unit_test(centre_of_mass_groups_unlike_the_temperature_groups),
  };
  return film_main(argc, argv, tests, COUNT_OF(tests));
}
