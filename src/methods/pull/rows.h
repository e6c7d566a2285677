/* The pull coordinates as the kernels take them. */
#pragma once

#include "formats/pull_input.h"
#include "methods/pull/expression.h"
#include "methods/pull/layout.h"

PullRow pull_row_of(const PullCoord *given);

/* Gives each row its part of the nodes. */
saltus_status pull_compile_expressions(const Pull *pull, PullRow *rows, Arena *scratch, ExpressionNode **nodes,
                                       int *count, saltus_error *error);
