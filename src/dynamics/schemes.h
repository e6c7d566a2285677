/* Which couplings an input asks for, when they act, and how their variables map to a State. Knows no device. */
#ifndef SALTUS_DYNAMICS_SCHEMES_H
#define SALTUS_DYNAMICS_SCHEMES_H

#include "dynamics/coupling.h"
#include "model/state.h"

/* A coupling sets `flags` at each multiple of its interval, and `next_flags` in the step after. */
typedef struct Rhythm {
  int interval; /* 0: never */
  int flags, next_flags;
} Rhythm;

typedef struct Schemes {
  Rhythm thermostat, barostat, motion;
  bool barostat_scales_velocities, anneals, removes_rotation;
  float motion_rewind; /* see the kernel `adjust` */
  CouplingSettings settings;
} Schemes;

/* Refuses a coupling that has no scheme, or settings that it cannot work with. */
saltus_status schemes_choose(const RunInput *input, Schemes *schemes, saltus_error *error);

int schemes_flags(const Schemes *schemes, int64_t step);

size_t schemes_coupling_bytes(const Schemes *schemes);
/* `coupling` has that many bytes, of zeros. */
void schemes_pack(const Schemes *schemes, const State *state, Coupling *coupling);
void schemes_unpack(const Schemes *schemes, const Coupling *coupling, State *state);

#endif
