/* What the schedule knows of a force term. Terms run side by side: each reads the system's positions and cell, and
 * adds to its forces and, as the step's flags ask, to its tally. The hooks only enqueue, so graphs can capture them. */
#ifndef SALTUS_FORCES_TERM_H
#define SALTUS_FORCES_TERM_H

#include "space/system.h"

typedef struct ForceTerm {
  void *self;
  /* At each list build, after atoms were moved into the box and before `compute`. May be NULL. */
  saltus_status (*prepare)(void *self, Queue queue, saltus_error *error);
  /* NULL if the input has no use for the term. */
  saltus_status (*compute)(void *self, Queue queue, Step step, saltus_error *error);
  int only_with;         /* step flags without which `compute` has nothing to do */
  char description[256]; /* a line for the log */
} ForceTerm;

/* Fills in `term`, which starts as zeros. */
typedef saltus_status ForceTermCreate(System *system, ForceTerm *term, saltus_error *error);

#endif
