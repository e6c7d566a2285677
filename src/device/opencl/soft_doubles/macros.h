/* Defining and expanding macros. */
#pragma once

#include "device/opencl/soft_doubles/tokens.h"

/* `name` is followed by the rest of its #define. */
void macro_define(Source *source, Token *name);

/* Uses up `tokens`, which must hold all arguments of the macros among them. */
void macros_expand(Source *source, Token *tokens, TokenList *out);
