/* The tree in which GROMACS's modular simulator, which runs most md-vv inputs, keeps its state. Each of its elements
 * has an object there, and the sections before the tree are then stale but for the energy sums. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/paths.h"
#include "formats/checkpoint_layout.h"
#include "formats/tree.h"
#include "formats/xdr_writer.h"

#define ATOMS "StatePropagatorData"
#define ENERGIES "EnergyElement"
#define THERMOSTAT "VelocityScalingTemperatureCoupling"
#define CHAINS "NoseHooverChainsData-System"
#define BAROSTAT "FirstOrderPressureCoupling-"
#define LAMBDAS "FreeEnergyPerturbationData"

typedef struct Key {
  char text[64];
} Key;

static Key group_key(int group) {
  Key key;
  (void)snprintf(key.text, sizeof key.text, "T-group #%d", group);
  return key;
}

static Key version_key(const StoredState *stored) {
  Key key;
  (void)snprintf(key.text, sizeof key.text, "%s version", stored->element);
  return key;
}

/* ---- Writing ---- */

typedef struct Pen {
  Buffer *out;
  char real; /* 'f' or 'd': GROMACS takes only its own precision */
} Pen;

static void put_key(Pen pen, const char *key, char type) {
  write_int(pen.out, (int32_t)strlen(key) + 1);
  write_xdr_string(pen.out, key);
  write_int(pen.out, type);
}

/* For an object or array, `value` is the number of children. */
static void put_value(Pen pen, char type, double value) {
  if (type == 'f') write_float(pen.out, (float)value);
  if (type == 'd') write_double(pen.out, value);
  if (type != 'f' && type != 'd') write_int(pen.out, (int32_t)value);
}

static void put(Pen pen, const char *key, char type, double value) {
  put_key(pen, key, type);
  put_value(pen, type, value);
}

static void put_array(Pen pen, const char *key, char type, const double *values, int count) {
  put(pen, key, 'A', count);
  for (int i = 0; i < count; i++) {
    write_int(pen.out, type);
    put_value(pen, type, values[i]);
  }
}

static void put_vectors(Pen pen, const char *key, float (*vectors)[3], int count) {
  put(pen, key, 'A', count);
  for (int atom = 0; atom < count; atom++) {
    write_int(pen.out, 'O');
    write_int(pen.out, 1);
    put_array(pen, "RVec", pen.real, (double[]){vectors[atom][0], vectors[atom][1], vectors[atom][2]}, 3);
  }
}

/* Starts an object whose first child says that the `count` others have their oldest layout. */
static void put_element(Pen pen, const char *key, const char *version, int count) {
  put(pen, key, 'O', count + 1);
  put(pen, version, 'i', 0);
}

static void put_atoms(Pen pen, const State *state) {
  put_element(pen, ATOMS, ATOMS " version", 7);
  put(pen, "numAtoms", 'i', state->atom_count);
  put_vectors(pen, "positions", state->x, state->atom_count);
  put_vectors(pen, "velocities", state->v, state->atom_count);
  put_array(pen, "box", pen.real, (const double *)state->box.m, 9);
  put(pen, "ddpCount", 'i', 0);
  put(pen, "ddpCountCgGl", 'i', 0);
  put(pen, "cgGl", 'A', 0);
}

/* The sums are in their own section, and kinetic energies follow from the velocities. */
static void put_energies(Pen pen) {
  put_element(pen, ENERGIES, "EnergyData version", 2);
  put_element(pen, "energy history", "energyhistory_t version", 1);
  put(pen, "useCheckpoint", 'b', false);
  put_element(pen, "ekinstate", "ekinstate_t version", 1);
  put(pen, "bUpToDate", 'b', false);
}

static void put_thermostat(Pen pen, const State *state) {
  put_element(pen, THERMOSTAT, "VRescaleThermostat version", 2);
  put_array(pen, "thermostat integral", 'd', state->thermostat_integral, state->temperature_group_count);
  put(pen, "thermostat impl", 'O', 0);
}

/* A chain moves by half an interval in each step that couples, and by the other half in the next. */
static void put_chains(Pen pen, const State *state, const Parameters *p) {
  const int64_t interval = p->nsttcouple;
  const int64_t halves = (state->step + interval - 1) / interval + (state->step + interval - 2) / interval;
  const size_t length = state->chain_length;
  put_element(pen, CHAINS, "NoseHooverChainsData version", state->temperature_group_count);
  for (int g = 0; g < state->temperature_group_count; g++) {
    put(pen, group_key(g).text, 'O', 3);
    put_array(pen, "xi", pen.real, state->xi + g * length, state->chain_length);
    put_array(pen, "xi velocities", pen.real, state->vxi + g * length, state->chain_length);
    put(pen, "Coordinate time", pen.real, 0.5 * (double)(halves * interval) * p->dt);
  }
}

static void put_barostat(Pen pen, const State *state, const Parameters *p) {
  put_element(pen, p->pcoupl == PCOUPL_BERENDSEN ? BAROSTAT "Berendsen" : BAROSTAT "C-rescale",
              "FirstOrderPressureCoupling version", 3);
  put(pen, "conserved energy contribution", 'd', state->barostat_integral);
  put_key(pen, "conserved energy step", 'l');
  write_int64(pen.out, state->step - 1);
  put_array(pen, "relative box vector", pen.real, (const double *)state->box_rel, 9);
}

static void put_lambdas(Pen pen, const State *state) {
  put_element(pen, LAMBDAS, LAMBDAS " version", 2);
  put(pen, "current FEP state", 'i', state->lambda_state);
  put_array(pen, "lambda vector", pen.real, state->lambda, LAMBDA_COUNT);
}

static void put_stored_state(Pen pen, const State *state, const StoredState *stored) {
  const ModuleState own = checkpoint_stored_state(state, stored);
  put_element(pen, stored->element, version_key(stored).text, 1);
  put_array(pen, stored->array, 'd', own.values, own.count);
}

void checkpoint_write_modular(const Checkpoint *checkpoint, const Parameters *p, Buffer *out) {
  const State *state = &checkpoint->state;
  const Pen pen = {out, checkpoint->for_double_precision ? 'd' : 'f'};
  const uint32_t entries = checkpoint_state_entries(p);
  const bool scales = entries >> STATE_THERMOSTAT_INTEGRAL & 1;
  const bool has_chains = entries >> STATE_XI & 1;
  const bool has_barostat = entries >> STATE_BAROSTAT_INTEGRAL & 1;
  const bool has_lambdas = entries >> STATE_LAMBDA & 1;
  const StoredState *stored[METHOD_INPUT_COUNT];
  int stored_count = 0;
  for (int m = 0; m < METHOD_INPUT_COUNT; m++) {
    if (p->method_inputs[m] && METHOD_FORMATS[m]->state) stored[stored_count++] = METHOD_FORMATS[m]->state;
  }
  write_int(out, 2 + scales + has_chains + has_barostat + has_lambdas + stored_count);
  put_atoms(pen, state);
  put_energies(pen);
  if (scales) put_thermostat(pen, state);
  if (has_chains) put_chains(pen, state, p);
  if (has_barostat) put_barostat(pen, state, p);
  if (has_lambdas) put_lambdas(pen, state);
  for (int s = 0; s < stored_count; s++) put_stored_state(pen, state, stored[s]);
}

/* ---- Reading ---- */

static double number_in(Reader *reader, const TreeNode *node, const char *what) {
  const bool is_number = node && node->type && strchr("ilfd", node->type);
  if (!is_number) reader_fail(reader, "its modular simulator's state lacks the %s", what);
  return is_number ? reader_check(reader, node->number, -FLT_MAX, FLT_MAX, what) : 0;
}

static double get(Reader *reader, const TreeNode *element, const char *key) {
  return number_in(reader, tree_child(element, key), key);
}

static void get_array(Reader *reader, const TreeNode *element, const char *key, double *values, int count) {
  const TreeNode *array = tree_child(element, key);
  const bool fits = array && array->child_count == count;
  for (int i = 0; i < count; i++) values[i] = number_in(reader, fits ? &array->children[i] : NULL, key);
}

/* Straight into the state, since as nodes they would take forty times the memory. */
static void read_tree_vectors(Reader *reader, const char *key, float (*vectors)[3], int count) {
  read_int_in(reader, 'A', 'A', "an array's tag");
  read_int_in(reader, count, count, "the number of vectors");
  for (int atom = 0; atom < count && reader->status == SALTUS_OK; atom++) {
    reader_skip(reader, "iiiiii"); /* an object with one child, the array "RVec" */
    read_int_in(reader, 3, 3, "the length of a vector");
    for (int d = 0; d < 3; d++) {
      const double value = read_int(reader) == 'd' ? read_double(reader) : read_float(reader);
      vectors[atom][d] = (float)reader_check(reader, value, -FLT_MAX, FLT_MAX, key);
    }
  }
}

static saltus_status read_atoms(Reader *reader, State *state) {
  enum { MAX_CHILDREN = 16 };
  TreeNode children[MAX_CHILDREN];
  TreeNode element = {.children = children};
  int arrays = 0;
  read_int_in(reader, 'O', 'O', "an object's tag");
  for (int left = read_int_in(reader, 0, MAX_CHILDREN, "the number of entries of the state"); left > 0; left--) {
    const char *key = read_string(reader);
    const int array = strcmp(key, "positions") == 0 ? 1 : strcmp(key, "velocities") == 0 ? 2 : 0;
    arrays |= array;
    if (array) read_tree_vectors(reader, key, array == 1 ? state->x : state->v, state->atom_count);
    if (!array) TRY(tree_read_child(reader, key, &children[element.child_count++]));
  }
  get_array(reader, &element, "box", (double *)state->box.m, 9);
  return arrays == 3 ? reader->status : reader_fail(reader, "it lacks positions or velocities");
}

static void take_chains(Reader *reader, const TreeNode *element, State *state) {
  const size_t length = state->chain_length;
  for (int g = 0; g < state->temperature_group_count; g++) {
    const TreeNode *group = tree_child(element, group_key(g).text);
    get_array(reader, group, "xi", state->xi + g * length, state->chain_length);
    get_array(reader, group, "xi velocities", state->vxi + g * length, state->chain_length);
  }
}

/* Numbers that GROMACS does not need may be anything. */
static saltus_status take_stored_state(Reader *reader, const TreeNode *element, const StoredState *stored,
                                       Checkpoint *checkpoint) {
  const TreeNode *array = tree_child(element, stored->array);
  if (!(checkpoint->state_entries >> stored->bit & 1)) return SALTUS_OK;
  if (!array || get(reader, element, version_key(stored).text) != 0) {
    NEW(reader->arena, Path, what, 1, reader->error);
    *what = path_format("%s in an unknown layout", stored->name);
    checkpoint->unusable = what->text;
    return SALTUS_OK;
  }
  double *values;
  TRY(checkpoint_make_stored_state(&checkpoint->state, stored, array->child_count, reader->arena, &values,
                                   reader->error));
  for (int i = 0; i < array->child_count; i++)
    values[i] = fabs(array->children[i].number) <= FLT_MAX ? array->children[i].number : NAN;
  return SALTUS_OK;
}

static saltus_status take_element(Reader *reader, const TreeNode *element, Checkpoint *checkpoint) {
  State *state = &checkpoint->state;
  const StoredState *stored = stored_state_in(element->key);
  if (stored) return take_stored_state(reader, element, stored, checkpoint);
  if (strcmp(element->key, THERMOSTAT) == 0) {
    get_array(reader, element, "thermostat integral", state->thermostat_integral, state->temperature_group_count);
  } else if (strcmp(element->key, CHAINS) == 0) {
    take_chains(reader, element, state);
  } else if (strncmp(element->key, BAROSTAT, strlen(BAROSTAT)) == 0) {
    state->barostat_integral = get(reader, element, "conserved energy contribution");
    get_array(reader, element, "relative box vector", (double *)state->box_rel, 9);
  } else if (strcmp(element->key, LAMBDAS) == 0) {
    state->lambda_state =
        (int)reader_check(reader, get(reader, element, "current FEP state"), -1, INT32_MAX, "the lambda state");
    get_array(reader, element, "lambda vector", state->lambda, LAMBDA_COUNT);
  } else if (strcmp(element->key, ENERGIES) != 0) {
    checkpoint->unusable = "the state of a method in GROMACS's modular simulator";
  }
  return reader->status;
}

saltus_status checkpoint_read_modular(Reader *reader, Checkpoint *checkpoint) {
  bool has_atoms = false;
  for (int left = read_count(reader, 2, "elements of the modular simulator"); left > 0; left--) {
    const char *key = read_string(reader);
    if (strcmp(key, ATOMS) == 0) {
      TRY(read_atoms(reader, &checkpoint->state));
      has_atoms = true;
      continue;
    }
    TreeNode element;
    TRY(tree_read_child(reader, key, &element));
    TRY(take_element(reader, &element, checkpoint));
  }
  checkpoint->state.has_kinetics = false;
  if (checkpoint->integrator != INTEGRATOR_MD_VV) checkpoint->unusable = "leap-frog from GROMACS's modular simulator";
  return has_atoms ? reader->status : reader_fail(reader, "its modular simulator's state lacks the atoms");
}
