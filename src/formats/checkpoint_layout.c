#include "formats/checkpoint_layout.h"

#include <stdio.h>

#include "base/md5.h"

void checkpoint_digest(const void *bytes, size_t size, uint8_t digest[CHECKPOINT_DIGEST_SIZE]) {
  md5_of(bytes, size, digest);
}

static Entry row(const char *name, EntryKind kind, void *data, size_t width) {
  return (Entry){name, kind, data, 1, width, 0};
}

static Entry state_entry(State *state, int bit) {
  const size_t groups = state->temperature_group_count;
  const size_t chain = state->chain_length;
  const Entry entries[STATE_ENTRY_COUNT] = {
      [STATE_LAMBDA] = row("lambda", ENTRY_REALS, state->lambda, LAMBDA_COUNT),
      [STATE_BOX] = row("box", ENTRY_REALS, state->box.m, 9),
      [STATE_BOX_REL] = row("box shape", ENTRY_REALS, state->box_rel, 9),
      [STATE_BOX_VELOCITY] = row("box velocity", ENTRY_REALS, state->box_velocity, 9),
      [STATE_PREVIOUS_PRESSURE] = row("previous pressure", ENTRY_REALS, state->previous_pressure, 9),
      [STATE_XI] = row("Nose-Hoover xi", ENTRY_DOUBLES, state->xi, groups * chain),
      [STATE_THERMOSTAT_INTEGRAL] = row("thermostat integral", ENTRY_DOUBLES, state->thermostat_integral, groups),
      [STATE_X] = {"position", ENTRY_VECTORS, state->x, state->atom_count, 3, 0},
      [STATE_V] = {"velocity", ENTRY_VECTORS, state->v, state->atom_count, 3, 0},
      [STATE_CONSTRAINT_VIRIAL] = row("constraint virial", ENTRY_REALS, state->constraint_virial, 9),
      [STATE_VXI] = row("Nose-Hoover vxi", ENTRY_DOUBLES, state->vxi, groups * chain),
      [STATE_VETA] = row("MTTK velocity", ENTRY_REALS, &state->veta, 1),
      [STATE_INITIAL_VOLUME] = row("MTTK volume", ENTRY_REALS, &state->initial_volume, 1),
      [STATE_BAROSTAT_XI] = row("MTTK xi", ENTRY_DOUBLES, state->barostat_xi, chain),
      [STATE_BAROSTAT_VXI] = row("MTTK vxi", ENTRY_DOUBLES, state->barostat_vxi, chain),
      [STATE_FORCE_VIRIAL] = row("force virial", ENTRY_REALS, state->force_virial, 9),
      [STATE_LAMBDA_STATE] = row("lambda state", ENTRY_INT, &state->lambda_state, 1),
      [STATE_BAROSTAT_INTEGRAL] = row("barostat integral", ENTRY_DOUBLES, &state->barostat_integral, 1),
  };
  if (bit < STATE_ENTRY_COUNT) return entries[bit];
  const StoredState *stored = stored_state_at(bit);
  if (!stored) return (Entry){0};
  const ModuleState own = checkpoint_stored_state(state, stored);
  return row(stored->name, ENTRY_DOUBLES, own.values, own.count);
}

static Entry kinetic_entry(State *state, int bit) {
  const size_t groups = state->temperature_group_count;
  GroupKinetics *first = state->kinetics;
  const Entry entries[KINETIC_ENTRY_COUNT] = {
      row("number of kinetic energies", ENTRY_INT, &state->temperature_group_count, 1),
      {"half-step kinetic energy", ENTRY_TENSORS, first->half_step, groups, 9, sizeof *first},
      row("dEkin/dl", ENTRY_REALS, &state->dekin_dlambda, 1),
      row("cosine momentum", ENTRY_REALS, &state->cosine_momentum, 1),
      {"full-step kinetic energy", ENTRY_TENSORS, first->full_step, groups, 9, sizeof *first},
      {"previous kinetic energy", ENTRY_TENSORS, first->previous_half_step, groups, 9, sizeof *first},
      {"full-step scale factor", ENTRY_DOUBLES, &first->full_step_scale, groups, 1, sizeof *first},
      {"half-step scale factor", ENTRY_DOUBLES, &first->half_step_scale, groups, 1, sizeof *first},
      {"velocity scale factor", ENTRY_DOUBLES, &first->velocity_scale, groups, 1, sizeof *first},
      row("total kinetic energy", ENTRY_REALS, state->total_kinetic, 9),
  };
  return bit < KINETIC_ENTRY_COUNT ? entries[bit] : (Entry){0};
}

static Entry energy_entry(EnergySums *sums, int bit) {
  const Entry entries[ENERGY_ENTRY_COUNT] = {
      [ENERGY_TERM_COUNT] = row("number of energy terms", ENTRY_INT, &sums->term_count, 1),
      [ENERGY_SQUARED_DEVIATION] = row("energy fluctuation", ENTRY_DOUBLES, sums->squared_deviation, sums->term_count),
      [ENERGY_SUM] = row("energy sum", ENTRY_DOUBLES, sums->sum, sums->term_count),
      [ENERGY_SAMPLES] = row("energy sample count", ENTRY_COUNTER, &sums->samples, 1),
      [ENERGY_TOTAL_SUM] = row("total energy sum", ENTRY_DOUBLES, sums->total_sum, sums->term_count),
      [ENERGY_TOTAL_SAMPLES] = row("total energy sample count", ENTRY_COUNTER, &sums->total_samples, 1),
      [ENERGY_STEPS] = row("energy step count", ENTRY_COUNTER, &sums->steps, 1),
      [ENERGY_TOTAL_STEPS] = row("total energy step count", ENTRY_COUNTER, &sums->total_steps, 1),
  };
  return bit < ENERGY_ENTRY_COUNT ? entries[bit] : (Entry){0};
}

Entry checkpoint_entry(Checkpoint *checkpoint, Section section, int bit) {
  if (section == SECTION_ENERGIES) return energy_entry(&checkpoint->energies, bit);
  return section == SECTION_STATE ? state_entry(&checkpoint->state, bit) : kinetic_entry(&checkpoint->state, bit);
}

ModuleState checkpoint_stored_state(const State *state, const StoredState *stored) {
  const int found = state_find_module(state, stored->name);
  return found < 0 ? (ModuleState){0} : state->modules[found];
}

saltus_status checkpoint_make_stored_state(State *state, const StoredState *stored, int count, Arena *arena,
                                           double **values, saltus_error *error) {
  ALLOCATE(arena, *values, count, error);
  const int found = state_find_module(state, stored->name);
  if (found < 0 && count == 0) return SALTUS_OK;
  ModuleState *own = &state->modules[found < 0 ? state->module_count++ : found];
  *own = (ModuleState){.version = stored->version, .count = count, .values = *values};
  (void)snprintf(own->name, sizeof own->name, "%s", stored->name);
  return SALTUS_OK;
}

#define BIT(entry) (1U << STATE_##entry)

uint32_t checkpoint_state_entries(const Parameters *parameters) {
  static const uint32_t of_thermostat[TCOUPL_COUNT] = {
      [TCOUPL_BERENDSEN] = BIT(THERMOSTAT_INTEGRAL),
      [TCOUPL_V_RESCALE] = BIT(THERMOSTAT_INTEGRAL),
      [TCOUPL_NOSE_HOOVER] = BIT(XI) | BIT(VXI),
  };
  static const uint32_t of_barostat[PCOUPL_COUNT] = {
      [PCOUPL_BERENDSEN] = BIT(BAROSTAT_INTEGRAL),
      [PCOUPL_C_RESCALE] = BIT(BAROSTAT_INTEGRAL),
      [PCOUPL_PARRINELLO_RAHMAN] = BIT(BOX_VELOCITY) | BIT(PREVIOUS_PRESSURE),
      [PCOUPL_MTTK] = BIT(BOX_VELOCITY) | BIT(PREVIOUS_PRESSURE) | BIT(BAROSTAT_XI) | BIT(BAROSTAT_VXI) |
                      BIT(CONSTRAINT_VIRIAL) | BIT(FORCE_VIRIAL) | BIT(VETA) | BIT(INITIAL_VOLUME),
  };
  const Parameters *p = parameters;
  const bool keeps_shape = p->pcoupl != PCOUPL_NO && p->deform[0][0] == 0 &&
                           (p->pcoupltype == PCOUPLTYPE_ISOTROPIC || p->pcoupltype == PCOUPLTYPE_SEMIISOTROPIC);
  uint32_t entries = BIT(X) | of_thermostat[p->tcoupl];
  if (parameters_are_dynamical(p)) entries |= BIT(V);
  if (p->pbc != PBC_NO) entries |= BIT(BOX) | of_barostat[p->pcoupl] | (keeps_shape ? BIT(BOX_REL) : 0);
  if (p->free_energy != FREE_ENERGY_NO || p->expanded_ensemble) entries |= BIT(LAMBDA) | BIT(LAMBDA_STATE);
  for (int m = 0; m < METHOD_INPUT_COUNT; m++) {
    const StoredState *stored = METHOD_FORMATS[m]->state;
    if (stored && stored->is_kept(p)) entries |= 1U << stored->bit;
  }
  return entries;
}
