/* Readings: the numbers of a step that only some inputs have, and so as many as the input asks for. */
#ifndef SALTUS_MODEL_READINGS_H
#define SALTUS_MODEL_READINGS_H

#include "saltus/kernel.h"

/* Of one pull coordinate, in the units of its output files. A link leads from one group of a pair to the other. */
enum {
  PULL_READING_VALUE,
  PULL_READING_REFERENCE,
  PULL_READING_FORCE,
  PULL_READING_LINKS,                            /* three vectors */
  PULL_READING_CENTRES = PULL_READING_LINKS + 9, /* six */
  PULL_READING_COUNT = PULL_READING_CENTRES + 18
};

/* Where each kind starts. The first four hold only in steps with energies. */
typedef struct ReadingLayout {
  int slopes;  /* for each LambdaComponent, dV/dlambda of the terms that are not linear in it */
  int foreign; /* for each state that calc-lambda-neighbors selects, its energy less this step's */
  int groups;  /* GroupEnergies for each pair of energygrps */
  int dipole;  /* in debye, if the Ewald sum has a term in it */
  int pull;    /* for each pull coordinate */
  int count;
} ReadingLayout;

#if TARGET_HOST
struct RunInput;
ReadingLayout reading_layout(const struct RunInput *input);
#endif

#endif
