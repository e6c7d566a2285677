/* What free-energy = yes makes of an input. Without it, every lambda is 0 and nothing is perturbed. */
#pragma once

#include "model/flat.h"
#include "model/lambdas.h"
#include "model/state.h"

LambdaPath lambda_path(const Parameters *parameters);
double lambda_at(const Parameters *parameters, LambdaComponent component, int64_t step);

/* The name under which a State keeps the lambda state that a method has walked to. */
#define LAMBDA_STATE_NAME "lambda state"
/* That, or else init-lambda-state. */
int lambda_state_in(const Parameters *parameters, const State *state);

/* Whether the component has other values in other steps. */
bool lambda_moves(const Parameters *parameters, LambdaComponent component);

bool interaction_is_perturbed(const InteractionParameters *parameters);

/* Whether the system has a term of this type whose two states differ. Reference positions are not looked at. */
bool topology_perturbs(const Topology *topology, InteractionType type);

/* The same for constraints of either kind. */
bool topology_perturbs_lengths(const Topology *topology);

/* Whether the two states differ in some atom's property of this kind: LAMBDA_MASS, _COUL or _VDW. */
bool topology_perturbs_atoms(const Topology *topology, LambdaComponent kind);

/* Marks the atoms whose states differ as `detached`, takes their charges out of `charge`, and puts `mass` at lambda. */
saltus_status atoms_detach_perturbed(const Parameters *parameters, Arena *arena, FlatAtoms *atoms, saltus_error *error);
