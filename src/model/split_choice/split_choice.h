/* The splitting with the shortest Coulomb cut-off that is no less exact than the input's own, on the input's grid. A
 * molten salt gets the coarsest such grid instead, and what is or may become a crystal keeps the input's splitting. */
#pragma once

#include "model/split_choice/force_errors.h"

/* Plain bytes. All zeros stand for the input's own splitting, with nothing estimated. */
typedef struct SplitChoice {
  Splitting splitting;
  ForceErrors errors, input_errors; /* estimates, in kJ/(mol nm) */
} SplitChoice;

/* It follows from the input alone, and not from its lambda or a warm bath's temperature. Only PME gets another
 * splitting, and not with energy groups, whose result is the short-range part, with multiple time steps, whose slow
 * force would become too fast, or in a box that `deform` stretches, whose grid will have other spacings. */
saltus_status split_choose(const RunInput *input, SplitChoice *choice, saltus_error *error);

/* Whether a bath of this temperature needs the choice for a crystal. */
bool split_may_freeze(double temperature);
SplitChoice split_for_crystal(const Parameters *parameters);

/* The one of the two that would serve both inputs. */
const SplitChoice *split_safer(const SplitChoice *a, const SplitChoice *b);
