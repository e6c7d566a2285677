#include "dynamics/survey.h"

/* Puts the projected forces back in the force buffer, and surveys them with a thread a share. */
KERNEL(survey_forces, IN(float4, projected), IN(Stress, stress), OUT(int64_t, force), OUT(Survey, surveys),
       VALUE(int, atom_count), VALUE(int, stress_count)) {
  const int first = GLOBAL_THREAD * SURVEY_SHARE;
  if (first >= max_int(atom_count, stress_count)) return;
  Survey survey = {{0, 0, 0, 0, 0, 0, 0}, 0, 0, 0};
  for (int atom = first; atom < min_int(first + SURVEY_SHARE, atom_count); atom++) {
    const Vec f = vec_of(projected[atom]);
    for (int axis = 0; axis < 3; axis++) force[3 * (int64_t)atom + axis] = force_to_fixed(vec_at(f, axis));
    const float square = vec_square(f);
    survey.sum_of_squares += square;
    if (square > survey.max_square) {
      survey.max_square = square;
      survey.max_atom = atom;
    }
  }
  for (int i = first; i < min_int(first + SURVEY_SHARE, stress_count); i++)
    measure_add_stress(survey.stress, stress[i]);
  surveys[GLOBAL_THREAD] = survey;
}

PROGRAM(survey, survey_forces)
