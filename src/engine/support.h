/* What Saltus can run. */
#pragma once

#include "methods/rules.h"

/* Visits every rule, the modules' too, whatever the input. */
void support_visit(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor);

/* Refuses what only one rank can run. */
saltus_status support_check_ranks(const RunInput *input, bool audit, saltus_error *error);

/* simulation_check, with or without its look at each atom. */
saltus_status support_check(const RunInput *input, bool evaluate_only, bool with_atoms, saltus_error *error);
