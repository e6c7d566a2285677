/* The preprocessor, for a program whose headers are already in place. */
#pragma once

#include "device/opencl/soft_doubles/tokens.h"

/* Appends what the compiler would see of `text`. Its macros stay defined. */
void preprocess(Source *source, const char *text, TokenList *out);
