/* The fitted Ewald force and energy of a pair against the error function, from loose tolerances to very tight ones. */
#include <math.h>

#include "base/units.h"
#include "forces/pairs/forms.h"
#include "forces/pairs/screening.h"
#include "support/film.h"

TEST(the_fit_holds_for_any_tolerance_and_cutoff) {
  const double cutoffs[] = {0.4, 1.0, 2.5};
  for (int tenths = 3; tenths <= 50; tenths++) { /* of beta times the cut-off: ewald-rtol from 0.7 to 2e-12 */
    const double cutoff = cutoffs[tenths % 3];
    const double beta = 0.1 * tenths / cutoff;
    const bool is_closest = tenths % 2;
    const PairForms forms = {.coulomb = COULOMB_FORM_EWALD, .screening = screening_fit(beta, cutoff, is_closest)};
    for (int point = 10; point <= 1000; point++) {
      const float r2 = (float)pow(cutoff * point / 1000, 2);
      const double r = sqrt((double)r2);
      const double x = beta * r;
      const double force = coulomb_force(&forms, r2, (float)(1 / r), 1) * r * r * r;
      const double energy = coulomb_energy(&forms, r2, (float)(1 / r), 1) * r;
      if (!(fabs(force - erfc(x) - 2 / sqrt(PI) * x * exp(-x * x)) < (tenths > 35 || is_closest ? 2e-6 : 1.1e-5) &&
            fabs(energy - erfc(x)) < 1e-6)) {
        fail_msg("At beta rc = %g and x = %g: force %g, energy %g", beta * cutoff, x, force, energy);
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_fit_holds_for_any_tolerance_and_cutoff)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
