/* Writes docs/support.md: the rules, with the options that they never refuse. */
#pragma once

#include <stdio.h>

void support_print_page(FILE *out);
