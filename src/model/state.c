#include "model/state.h"

#include <string.h>

saltus_status state_allocate_arrays(State *state, Arena *arena, saltus_error *error) {
  const size_t groups = state->temperature_group_count;
  ALLOCATE(arena, state->x, state->atom_count, error);
  ALLOCATE(arena, state->v, state->atom_count, error);
  ALLOCATE(arena, state->thermostat_integral, groups, error);
  ALLOCATE(arena, state->xi, groups * state->chain_length, error);
  ALLOCATE(arena, state->vxi, groups * state->chain_length, error);
  ALLOCATE(arena, state->kinetics, groups, error);
  ALLOCATE(arena, state->barostat_xi, state->chain_length, error);
  ALLOCATE(arena, state->barostat_vxi, state->chain_length, error);
  for (int m = 0; m < state->module_count; m++)
    ALLOCATE(arena, state->modules[m].values, state->modules[m].count, error);
  for (size_t g = 0; g < groups; g++) {
    state->kinetics[g] = (GroupKinetics){.full_step_scale = 1, .half_step_scale = 1, .velocity_scale = 1};
  }
  return SALTUS_OK;
}

saltus_status state_create(State *state, int atom_count, int temperature_group_count, int chain_length, Arena *arena,
                           saltus_error *error) {
  *state = (State){
      .atom_count = atom_count, .temperature_group_count = temperature_group_count, .chain_length = chain_length};
  return state_allocate_arrays(state, arena, error);
}

int state_find_module(const State *state, const char *name) {
  int m = state->module_count - 1;
  while (m >= 0 && strcmp(state->modules[m].name, name) != 0) m--;
  return m;
}

void state_list_arrays(const State *state, StateArray arrays[STATE_ARRAYS]) {
  const size_t groups = state->temperature_group_count;
  const size_t chain = state->chain_length * sizeof(double);
  const StateArray all[STATE_ARRAYS - MAX_MODULES] = {{state->x, state->atom_count * sizeof *state->x},
                                                      {state->v, state->atom_count * sizeof *state->v},
                                                      {state->thermostat_integral, groups * sizeof(double)},
                                                      {state->xi, groups * chain},
                                                      {state->vxi, groups * chain},
                                                      {state->kinetics, groups * sizeof *state->kinetics},
                                                      {state->barostat_xi, chain},
                                                      {state->barostat_vxi, chain}};
  memcpy(arrays, all, sizeof all);
  for (int m = 0; m < MAX_MODULES; m++) {
    const ModuleState own = m < state->module_count ? state->modules[m] : (ModuleState){0};
    arrays[COUNT_OF(all) + m] = (StateArray){own.values, own.count * sizeof(double)};
  }
}

/* A state made by hand may leave out arrays. */
saltus_status state_clone(const State *state, Arena *arena, State *copy, saltus_error *error) {
  StateArray from[STATE_ARRAYS];
  StateArray to[STATE_ARRAYS];
  state_list_arrays(state, from);
  *copy = *state;
  TRY(state_allocate_arrays(copy, arena, error));
  state_list_arrays(copy, to);
  for (int a = 0; a < STATE_ARRAYS; a++) {
    if (from[a].data) memcpy(to[a].data, from[a].data, from[a].bytes);
  }
  return SALTUS_OK;
}

void state_renew_kinetics(State *state, bool is_full_step) {
  state->has_kinetics = is_full_step;
  for (int g = 0; g < state->temperature_group_count; g++)
    memset(state->kinetics[g].half_step, 0, sizeof state->kinetics[g].half_step);
}

void state_take_motion(State *state, const State *from) {
  /* Without Nose-Hoover, a checkpoint may have brought chains of another length. */
  const size_t chain = state->chain_length == from->chain_length ? state->chain_length * sizeof(double) : 0;
  memcpy(state->v, from->v, state->atom_count * sizeof *state->v);
  memcpy(state->kinetics, from->kinetics, state->temperature_group_count * sizeof *state->kinetics);
  memcpy(state->xi, from->xi, state->temperature_group_count * chain);
  memcpy(state->vxi, from->vxi, state->temperature_group_count * chain);
  memcpy(state->barostat_xi, from->barostat_xi, chain);
  memcpy(state->barostat_vxi, from->barostat_vxi, chain);
  state->veta = from->veta;
  state->has_kinetics = from->has_kinetics;
}
