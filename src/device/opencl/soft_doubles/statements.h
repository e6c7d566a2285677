/* Reading declarations and statements, for the expressions in them. */
#pragma once

#include "device/opencl/soft_doubles/tokens.h"

/* Rewrites a preprocessed program, whose last token is TOKEN_END. */
void rewrite_program(Source *source, Token *first);
