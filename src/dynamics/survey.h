/* What a minimiser wants to know of a field or two, for one share of the atoms and stresses. */
#ifndef SALTUS_DYNAMICS_SURVEY_H
#define SALTUS_DYNAMICS_SURVEY_H

#include "dynamics/measure.h"

enum { SURVEY_SHARE = 128 };

typedef struct Survey {
  double stress[STRESS_COLUMNS];
  double product;
  float max_square;
  int max_atom;
} Survey;

#endif
