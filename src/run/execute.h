/* One simulation of mdrun, from its input to its outcome. */
#pragma once

#include "run/run.h"

/* `outcome` is set in any case. A run that is refused changes no file and says nothing on the console. */
saltus_status run_execute(const RunOptions *options, Outcome *outcome, saltus_error *error);

/* For a run that has waited. If the command is ending, it says so on the console, and gives the reason. Otherwise it
 * gives OUTCOME_FINISHED. */
Outcome run_reason_not_to_start(const RunOptions *options);

/* The first of several ranks tells the others once whether there will be a simulation, and with which settings and
 * seed. A `run` of NULL means none. */
saltus_status run_call_followers(const RunOptions *options, const Run *run, saltus_error *error);
/* What those others do instead of run_execute. They write no file. */
saltus_status run_follow(const RunOptions *options, Outcome *outcome, saltus_error *error);
