#include "model/state.h"

#include <string.h>

/* Points the arrays at zeroed memory of the sizes that the state's counts give. */
static saltus_status allocate_arrays(State *state, Arena *arena, saltus_error *error) {
  const size_t groups = state->temperature_group_count;
  ALLOCATE(arena, state->x, state->atom_count, error);
  ALLOCATE(arena, state->v, state->atom_count, error);
  ALLOCATE(arena, state->thermostat_integral, groups, error);
  ALLOCATE(arena, state->xi, groups * state->chain_length, error);
  ALLOCATE(arena, state->vxi, groups * state->chain_length, error);
  ALLOCATE(arena, state->kinetics, groups, error);
  ALLOCATE(arena, state->barostat_xi, state->chain_length, error);
  ALLOCATE(arena, state->barostat_vxi, state->chain_length, error);
  ALLOCATE(arena, state->pull_com, state->pull_com_count, error);
  for (size_t g = 0; g < groups; g++) {
    state->kinetics[g] = (GroupKinetics){.full_step_scale = 1, .half_step_scale = 1, .velocity_scale = 1};
  }
  return SALTUS_OK;
}

saltus_status state_create(State *state, int atom_count, int temperature_group_count, int chain_length, Arena *arena,
                           saltus_error *error) {
  *state = (State){
      .atom_count = atom_count, .temperature_group_count = temperature_group_count, .chain_length = chain_length};
  return allocate_arrays(state, arena, error);
}

/* A state made by hand may leave out arrays. */
static void copy_array(void *to, const void *from, size_t size) {
  if (from) memcpy(to, from, size);
}

saltus_status state_clone(const State *state, Arena *arena, State *copy, saltus_error *error) {
  const State from = *state;
  const size_t groups = from.temperature_group_count;
  const size_t chain = from.chain_length * sizeof(double);
  *copy = from;
  TRY(allocate_arrays(copy, arena, error));
  copy_array(copy->x, from.x, from.atom_count * sizeof *from.x);
  copy_array(copy->v, from.v, from.atom_count * sizeof *from.v);
  copy_array(copy->thermostat_integral, from.thermostat_integral, groups * sizeof(double));
  copy_array(copy->xi, from.xi, groups * chain);
  copy_array(copy->vxi, from.vxi, groups * chain);
  copy_array(copy->kinetics, from.kinetics, groups * sizeof *from.kinetics);
  copy_array(copy->barostat_xi, from.barostat_xi, chain);
  copy_array(copy->barostat_vxi, from.barostat_vxi, chain);
  copy_array(copy->pull_com, from.pull_com, from.pull_com_count * sizeof(double));
  return SALTUS_OK;
}
