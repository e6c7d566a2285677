#include "engine/modules.h"

#include "model/method_table.h"
#include "model/readings.h"

#define DECLARE(name) extern const Module name;
#define ADDRESS(name) &(name),
MODULE_ROWS(DECLARE)
const Module *const MODULES[] = {MODULE_ROWS(ADDRESS) NULL};

enum { MODULE_COUNT = COUNT_OF(MODULES) - 1 };
_Static_assert(COUNT_OF(MODULES) <= MAX_MODULES + 1, "raise MAX_MODULES");

/* Among the places for files that all modules have, or -1. */
static int series_place(int index) {
  for (int place = 0; place < MODULE_COUNT * MAX_MODULE_FILES; place++) {
    if (MODULES[place / MAX_MODULE_FILES]->files[place % MAX_MODULE_FILES].list && index-- == 0) return place;
  }
  return -1;
}

const Series *modules_series(int index) {
  const int place = series_place(index);
  return place < 0 ? NULL : &MODULES[place / MAX_MODULE_FILES]->files[place % MAX_MODULE_FILES];
}

int modules_series_owner(int index) {
  const int place = series_place(index);
  return place < 0 ? -1 : place / MAX_MODULE_FILES;
}

static int state_count(const RunInput *input, int module) {
  return MODULES[module]->state.count ? MODULES[module]->state.count(input) : 0;
}

ModuleSlots modules_slots(const RunInput *input, int module) {
  ModuleSlots slots = {0, reading_layout(input).count, module, (Fault)(FAULT_MODULE << module), STEP_MODULES};
  FOR_ACTIVE_MODULES(m, input) {
    if (m >= module) break;
    slots.first_state += state_count(input, m);
    if (MODULES[m]->step_flags) slots.step_flag <<= 2;
    if (MODULES[m]->reading_count) slots.first_reading += MODULES[m]->reading_count(input);
  }
  return slots;
}

int modules_reading_count(const RunInput *input) {
  return modules_slots(input, MODULE_COUNT).first_reading;
}

int modules_state_count(const RunInput *input) {
  return modules_slots(input, MODULE_COUNT).first_state;
}

int modules_step_flags(const RunInput *input, int64_t step) {
  int flags = 0;
  int own = STEP_MODULES;
  for (int m = 0; MODULES[m]; m++) {
    if (!MODULES[m]->step_flags || !MODULES[m]->is_on(input)) continue;
    flags |= MODULES[m]->step_flags(&input->parameters, step, own);
    own <<= 2;
  }
  return flags;
}

int modules_with_history(const RunInput *input, int64_t step, bool last) {
  int due = 0;
  for (int m = 0; MODULES[m]; m++) {
    if (MODULES[m]->history.is_due && MODULES[m]->is_on(input))
      due |= MODULES[m]->history.is_due(&input->parameters, step, last) << m;
  }
  return due;
}

bool modules_have_bias(const RunInput *input) {
  bool found = false;
  FOR_ACTIVE_MODULES(m, input) found |= MODULES[m]->is_bias;
  return found;
}

double modules_foreign_energy(const RunInput *input, const double *readings, int lambda_state) {
  FOR_ACTIVE_MODULES(m, input) {
    if (!MODULES[m]->foreign_energy) continue;
    return MODULES[m]->foreign_energy(&input->parameters, readings + modules_slots(input, m).first_reading,
                                      lambda_state);
  }
  return NAN;
}

void modules_refer_to_state(const RunInput *input, double *values, State *state) {
  state->module_count = 0;
  FOR_ACTIVE_MODULES(m, input) {
    if (state_count(input, m) == 0) continue;
    ModuleState *own = &state->modules[state->module_count++];
    *own = (ModuleState){.version = MODULES[m]->state.version, .count = state_count(input, m)};
    own->values = values + modules_slots(input, m).first_state;
    (void)snprintf(own->name, sizeof own->name, "%s", MODULES[m]->state.name);
  }
}

void modules_follow_positions(const RunInput *input, const float (*x)[3], State *state) {
  FOR_ACTIVE_MODULES(m, input) {
    const int found = MODULES[m]->state.follow ? state_find_module(state, MODULES[m]->state.name) : -1;
    if (found >= 0) MODULES[m]->state.follow(input, (const float(*)[3])state->x, x, state->modules[found].values);
  }
}

saltus_status modules_restore_state(const RunInput *input, State *state, saltus_error *error) {
  bool wanted[MAX_MODULES] = {false};
  FOR_ACTIVE_MODULES(m, input) {
    if (state_count(input, m) == 0) continue;
    const char *name = MODULES[m]->state.name;
    const int found = state_find_module(state, name);
    if (found < 0)
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "The checkpoint lacks the %s, which this input needs.", name);
    ModuleState *own = &state->modules[found];
    wanted[found] = true;
    if (MODULES[m]->state.restore) TRY(MODULES[m]->state.restore(input, own, error));
    if (own->version == MODULES[m]->state.version && own->count == state_count(input, m)) continue;
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "The checkpoint has %d numbers of version %d for the %s, not %d of version %d.", own->count,
                own->version, name, state_count(input, m), MODULES[m]->state.version);
  }
  for (int s = 0; s < state->module_count; s++) {
    if (wanted[s]) continue;
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "The checkpoint has the %s, which this input would lose.",
                state->modules[s].name);
  }
  return SALTUS_OK;
}
