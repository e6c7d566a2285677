#include "model/variable.h"

#include <stddef.h>

/* The pull coordinates are an input's only collective variables. */
int variable_count(const Parameters *p) {
  return p->pull ? p->pulling.ncoords : 0;
}

Variable variable_at(const Parameters *p, int index) {
  if (index < 0 || index >= variable_count(p)) return (Variable){0};
  const PullCoord *coordinate = &p->pulling.coords[index];
  return (Variable){.bias = coordinate->type == PULL_TYPE_EXTERNAL_POTENTIAL ? coordinate->potential_provider : NULL,
                    .is_angular = pull_is_angular(coordinate),
                    .follows_reference = coordinate->geometry == PULL_GEOMETRY_DIRECTION_PERIODIC};
}
