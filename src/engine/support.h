/* What Saltus can run. */
#pragma once

#include "methods/rules.h"

/* Visits every rule, the modules' too, whatever the input. */
void support_visit(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor);

/* Refuses what only one rank can run. */
saltus_status support_check_ranks(const RunInput *input, bool audit, saltus_error *error);

/* The part of simulation_check that looks at no single atom. */
saltus_status support_check_settings(const RunInput *input, bool evaluate_only, saltus_error *error);
