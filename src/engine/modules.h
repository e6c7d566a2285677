/* The modules, and what they declare together. */
#pragma once

#include "methods/module.h"

/* Ends with NULL. */
extern const Module *const MODULES[];

/* Has `m` go through the places in MODULES of those that `input` switches on. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `m` */
#define FOR_ACTIVE_MODULES(m, input) \
  for (int m = 0; MODULES[m]; m++)   \
    if (MODULES[m]->is_on(input))
/* NOLINTEND(bugprone-macro-parentheses) */

enum { MAX_SERIES = 16 }; /* of all modules together */

/* The modules' files are numbered in the table's order. Each has its module's place; past the last are NULL and -1. */
const Series *modules_series(int index);
int modules_series_owner(int index);

/* Has `s` go through the numbers of the files of the modules that `input` switches on. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `s` */
#define FOR_ACTIVE_SERIES(s, input)       \
  for (int s = 0; modules_series(s); s++) \
    if (MODULES[modules_series_owner(s)]->is_on(input))
/* NOLINTEND(bugprone-macro-parentheses) */

ModuleSlots modules_slots(const RunInput *input, int module);
/* Of all readings, and of all modules' state. */
int modules_reading_count(const RunInput *input);
int modules_state_count(const RunInput *input);

int modules_step_flags(const RunInput *input, int64_t step);
/* A bit for each module that has output from its state in this step. */
int modules_with_history(const RunInput *input, int64_t step, bool last);

bool modules_have_bias(const RunInput *input);

/* The energy in another lambda state, less this one's, from all readings of a step with energies; or NaN. */
double modules_foreign_energy(const RunInput *input, const double *readings, int lambda_state);

/* Makes the modules' state in `state` refer to `values`, which are laid out as on the device. */
void modules_refer_to_state(const RunInput *input, double *values, State *state);

/* Adapts the modules' part of `state` to these positions, which are about to replace its own. */
void modules_follow_positions(const RunInput *input, const float (*x)[3], State *state);

/* Fails unless a checkpoint's state has just what the input's modules keep. */
saltus_status modules_restore_state(const RunInput *input, State *state, saltus_error *error);
