#include "dynamics/inertia.h"

Forcing inertia_forcing(const Parameters *parameters, const FlatAtoms *atoms, int atom) {
  const int acceleration_group = atoms->group[GROUP_ACCELERATION][atom];
  Forcing forcing = {.frozen = parameters_frozen_axes(parameters, atoms->group[GROUP_FREEZE][atom])};
  if (acceleration_group < parameters->acceleration_group_count && parameters_are_dynamical(parameters))
    forcing.acceleration = vec_rounded(parameters->accelerate[acceleration_group]);
  return forcing;
}

static double dynamical_mass(const Parameters *p, const FlatAtoms *atoms, int atom) {
  const double mass = atoms->mass[atom];
  if (p->integrator != INTEGRATOR_BD) return mass;
  const double friction =
      p->bd_fric > 0 ? p->bd_fric : mass / p->temperature_groups[atoms->group[GROUP_TEMPERATURE][atom]].tau_t;
  return friction * p->dt / 2;
}

saltus_status inertia_create(const RunInput *input, const FlatAtoms *atoms, Arena *arena, Inertia *inertia,
                             saltus_error *error) {
  const Parameters *parameters = &input->parameters;
  const bool is_dynamical = parameters_are_dynamical(parameters);
  const bool has_forcings = parameters_freeze(parameters) || parameters_accelerate(parameters);
  *inertia = (Inertia){0};
  ALLOCATE(arena, inertia->mass, atoms->count, error);
  ALLOCATE(arena, inertia->held_mass, atoms->count, error);
  for (int atom = 0; atom < atoms->count; atom++) {
    const bool is_minimised_shell = atoms->particle[atom] == PARTICLE_SHELL && !is_dynamical;
    if (atoms->mass[atom] == 0 && !is_minimised_shell) continue;
    const float mass = is_dynamical ? (float)dynamical_mass(parameters, atoms, atom) : 1;
    if (!(mass > 0 && mass < FROZEN_MASS)) {
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Atom %d has no usable mass or, with integrator = bd, friction.",
                  atom + 1);
    }
    inertia->mass[atom] = inertia->held_mass[atom] = mass;
    if (!has_forcings) continue;
    const Forcing forcing = inertia_forcing(parameters, atoms, atom);
    if (forcing.frozen == FROZEN_WHOLLY) inertia->held_mass[atom] = FROZEN_MASS;
    if (forcing.frozen == 0 && vec_square(forcing.acceleration) == 0) continue;
    if (!inertia->forcings) ALLOCATE(arena, inertia->forcings, atoms->count, error);
    inertia->forcings[atom] = forcing;
  }
  TermList waters = {0};
  if (inertia->forcings) TRY(topology_expand_terms(&input->topology, INTERACTION_SETTLE, arena, &waters, error));
  for (int i = 0; i < 3 * waters.count; i++) inertia->held_mass[waters.atoms[i]] = inertia->mass[waters.atoms[i]];
  return SALTUS_OK;
}
