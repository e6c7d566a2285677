/* The accelerated weight histogram method: the parts that its module declares. */
#pragma once

#include "methods/awh/plan.h"
#include "methods/module.h"

#define AWH_STATE_NAME "AWH history"

/* term.c */
ForceTermCreate awh_create;
int awh_step_flags(const Parameters *p, int64_t step, int own);
int awh_state_count(const RunInput *input);

/* history.c */
bool awh_history_is_due(const Parameters *p, int64_t step, bool last);
saltus_status awh_write_history(const RunInput *input, int64_t step, const double *states, EnergyBlocks *blocks,
                                Buffer *log, saltus_error *error);

/* walkers.c */
int64_t awh_walkers_interval(const Parameters *p);
int awh_walkers_part_count(const Parameters *p);
WalkersPart awh_walkers_part(const RunInput *input, int index, double *states);

/* user_data.c */
saltus_status awh_read_user_data(RunInput *input, const char *name, Arena *arena, saltus_error *error);
