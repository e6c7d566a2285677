#include "formats/exercise.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/checkpoint.h"
#include "formats/tpr.h"
#include "formats/trajectory.h"
#include "model/flat.h"
#include "model/whole.h"

static void require(bool promise, const char *what) {
  if (promise) return;
  (void)fprintf(stderr, "A reader broke its promise: %s\n", what);
  abort();
}

static void require_finite(float (*vectors)[3], int count) {
  for (int i = 0; vectors && i < 3 * count; i++) require(isfinite(vectors[i / 3][i % 3]), "vectors are finite");
}

static saltus_status use_terms(const Topology *topology, Arena *arena, saltus_error *error) {
  for (InteractionType type = 0; type < INTERACTION_COUNT; type++) {
    TermList terms;
    TRY(topology_expand_terms(topology, type, arena, &terms, error));
    for (int i = 0; i < terms.count * interaction_info[type].atom_count; i++) {
      require(terms.atoms[i] >= 0 && terms.atoms[i] < topology->atom_count, "a term's atoms exist");
      require(terms.parameter[i % terms.count] < topology->parameter_count, "a term's parameters exist");
    }
  }
  return SALTUS_OK;
}

static saltus_status use_input(const RunInput *input, Arena *arena, Buffer *out, saltus_error *error) {
  const Topology *topology = &input->topology;
  const State *state = &input->state;
  require_finite(state->x, state->atom_count);
  require_finite(state->v, state->atom_count);
  FlatAtoms atoms;
  Exclusions exclusions;
  BondGraph graph;
  TRY(topology_expand_atoms(topology, arena, &atoms, error));
  for (int i = 0; i < atoms.count; i++) {
    require(isfinite(topology->lj[atoms.type[i] * (topology->type_count + 1)].c6), "parameters are finite");
    require(atoms.group[GROUP_TEMPERATURE][i] < input->parameters.temperature_group_count, "an atom's group exists");
  }
  TRY(use_terms(topology, arena, error));
  TRY(topology_expand_exclusions(topology, arena, &exclusions, error));
  TRY(whole_create(topology, arena, &graph, error));
  whole_apply(&graph, &state->box, parameters_periodic_dimensions(&input->parameters), state->x);
  const Frame frame = {.box = state->box, .atom_count = state->atom_count, .x = state->x, .v = state->v};
  /* Making molecules whole may take an atom too far to be written. */
  if (gro_encode(&frame, topology, out, NULL) != SALTUS_OK) return SALTUS_OK;
  return pdb_encode(&frame, topology, 3, out, error);
}

static saltus_status exercise_tpr(const char *name, const void *bytes, size_t size, Arena *arena, saltus_error *error) {
  RunInput input;
  TRY(tpr_decode(bytes, size, name, arena, &input, error));
  Buffer out = {0};
  require(use_input(&input, arena, &out, error) == SALTUS_OK, error->message);
  buffer_release(&out);
  return SALTUS_OK;
}

static saltus_status exercise_cpt(const char *name, const void *bytes, size_t size, Arena *arena, saltus_error *error) {
  Checkpoint checkpoint;
  State copy;
  TRY(checkpoint_decode(bytes, size, name, arena, &checkpoint, error));
  TRY(state_clone(&checkpoint.state, arena, &copy, error));
  require_finite(copy.x, copy.atom_count);
  require_finite(copy.v, copy.atom_count);
  const RunInput input = {.parameters = {.tcoupl = TCOUPL_V_RESCALE, .temperature_group_count = 2},
                          .topology.atom_count = copy.atom_count};
  (void)checkpoint_match(&checkpoint, name, &input, NULL);
  return SALTUS_OK;
}

static saltus_status exercise_frames(const char *name, const void *bytes, size_t size, saltus_error *error) {
  Trajectory *trajectory = NULL;
  const Frame *frame = NULL;
  saltus_status status = trajectory_open_memory(bytes, size, name, &trajectory, error);
  while (status == SALTUS_OK && (status = trajectory_next(trajectory, &frame, error)) == SALTUS_OK && frame) {
    require_finite(frame->x, frame->atom_count);
    require_finite(frame->v, frame->atom_count);
    require_finite(frame->f, frame->atom_count);
    require(isfinite(frame->time), "the time is finite");
  }
  trajectory_close(trajectory);
  return status;
}

saltus_status exercise_reader(const char *name, const void *bytes, size_t size) {
  saltus_error error = {0};
  Arena arena = {0};
  const saltus_status status = strstr(name, ".tpr")   ? exercise_tpr(name, bytes, size, &arena, &error)
                               : strstr(name, ".cpt") ? exercise_cpt(name, bytes, size, &arena, &error)
                                                      : exercise_frames(name, bytes, size, &error);
  arena_release(&arena);
  require(status != SALTUS_ERROR_MEMORY, "no size goes unchecked");
  require(status == SALTUS_OK || strstr(error.message, name), "an error names the file");
  return status;
}
