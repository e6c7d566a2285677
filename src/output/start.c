#include "output/start.h"

#include <inttypes.h>

#include "model/perturbation.h"
#include "output/outputs.h"
#include "output/trailer.h"

/* Leaves room to add list intervals to any step. */
static const int64_t max_step = INT64_MAX / 2;

/* Whether the checkpoint is sound, and the log at hand is that of its run with this input. */
static bool could_resume(const char *name, const FileOptions *options, const RunInput *input) {
  SCRATCH_ARENA(arena);
  Checkpoint checkpoint;
  return checkpoint_read(name, arena, &checkpoint, NULL) == SALTUS_OK &&
         (!trailer_is_known(&checkpoint) || trailer_is_of(&checkpoint, input)) &&
         outputs_have_log_of(options->folder, &checkpoint);
}

static saltus_status start_afresh(const FileOptions *options, const RunInput *input, Buffer *remarks,
                                  saltus_error *error) {
  const char *name = options->resume_from;
  if (!name) return SALTUS_OK;
  const Path previous = path_of_previous(name);
  if (could_resume(previous.text, options, input)) {
    return FAIL(error, SALTUS_ERROR_FILE,
                "The checkpoint %s does not exist, but the one before it does. Go on from %s, or remove that to start "
                "from the beginning.",
                name, previous.text);
  }
  if (options->appending == APPEND_ALWAYS) {
    return FAIL(error, SALTUS_ERROR_FILE, "The checkpoint %s does not exist, so there is nothing to -append to.", name);
  }
  buffer_printf(remarks, "WARNING: the checkpoint %s does not exist. THIS RUN STARTS FROM THE BEGINNING.\n", name);
  if (path_exists(previous.text)) buffer_printf(remarks, "WARNING: did you mean -cpi %s?\n", previous.text);
  return SALTUS_OK;
}

static saltus_status read_origin(const char *name, const RunInput *input, Arena *arena, Start *start, Buffer *remarks,
                                 saltus_error *error) {
  const Checkpoint *checkpoint = &start->checkpoint;
  start->origin = checkpoint->state;
  if (!trailer_is_known(checkpoint)) {
    const char *saltus = checkpoint->extension_size > 0 ? "a newer Saltus" : "an older Saltus";
    buffer_printf(remarks, "Note: %s is from %s, so the run goes on correctly but not bit for bit.\n", name,
                  checkpoint->from_saltus ? saltus : "GROMACS");
    return SALTUS_OK;
  }
  if (!trailer_is_of(checkpoint, input)) {
    buffer_printf(remarks,
                  "WARNING: %s is from a run input that differs from this one in more than nsteps. The run goes on "
                  "from its state, with this input's system and settings.\n",
                  name);
    return SALTUS_OK;
  }
  saltus_status status = trailer_decode(checkpoint, arena, &start->origin, &start->settings, error);
  start->has_settings = trailer_has_settings(checkpoint);
  if (status == SALTUS_OK) status = modules_restore_state(input, &start->origin, error);
  if (status == SALTUS_OK) status = settings_check(start->settings, &input->parameters, error);
  if (status == SALTUS_OK) {
    status = box_check(&start->origin.box, parameters_periodic_dimensions(&input->parameters), error);
  }
  if (status != SALTUS_OK) error_prefix(error, "%s: ", name);
  return status;
}

static saltus_status read_checkpoint(const FileOptions *options, const RunInput *input, Arena *arena,
                                     Checkpoint *checkpoint, saltus_error *error) {
  const saltus_status status = checkpoint_read(options->resume_from, arena, checkpoint, error);
  const Path previous = path_of_previous(options->resume_from);
  if (status != SALTUS_OK && could_resume(previous.text, options, input))
    error_append(error, " The run can go on from %s.", previous.text);
  return status;
}

static saltus_status resume(const FileOptions *options, const RunInput *input, Arena *arena, Start *start,
                            Buffer *remarks, saltus_error *error) {
  const char *name = options->resume_from;
  const Checkpoint *checkpoint = &start->checkpoint;
  if (options->rerun || !parameters_are_dynamical(&input->parameters)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "Only dynamics can go on from a checkpoint. Leave out -cpi %s.", name);
  }
  TRY(read_checkpoint(options, input, arena, &start->checkpoint, error));
  TRY(checkpoint_match(checkpoint, name, input, error));
  saltus_status status = trailer_add_modules(&start->checkpoint, arena, &start->averages, &start->side_files, error);
  if (status == SALTUS_OK) status = modules_restore_state(input, &start->checkpoint.state, error);
  if (status != SALTUS_OK) error_prefix(error, "%s: ", name);
  TRY(status);
  start->resumed = true;
  start->step = checkpoint->state.step;
  start->part = checkpoint->simulation_part + 1;
  start->appending = options->appending != APPEND_NEVER;
  if (start->appending && checkpoint->file_count > 0) {
    start->file_part =
        path_part_number(options->output[OUTPUT_LOG], outputs_listed_name(options->folder, checkpoint->files).text);
  }
  return read_origin(name, input, arena, start, remarks, error);
}

static saltus_status find_last_step(const FileOptions *options, const Parameters *parameters, Start *start,
                                    saltus_error *error) {
  const bool from_input = options->steps == STEPS_FROM_INPUT;
  const int64_t count = from_input ? parameters->nsteps : options->steps;
  const int64_t base = from_input && start->resumed ? parameters->init_step : start->step;
  if (start->step < 0 || start->step > max_step || base < 0 || count > max_step - base) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Step numbers must lie between 0 and %" PRId64 ".", max_step);
  }
  start->last_step = count < 0 ? INT64_MAX : base + count;
  if (start->last_step >= start->step) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT,
              "%s is at step %" PRId64 ", but %s ends at step %" PRId64
              ". Extend it with gmx convert-tpr, or give -nsteps.",
              options->resume_from, start->step, options->input, start->last_step);
}

saltus_status start_find(const FileOptions *options, const RunInput *input, Arena *arena, Start *start, Buffer *remarks,
                         saltus_error *error) {
  const Parameters *parameters = &input->parameters;
  *start = (Start){.step = options->rerun || parameters_are_dynamical(parameters) ? parameters->init_step : 0,
                   .part = parameters->simulation_part > 0 ? parameters->simulation_part : 1};
  if (options->resume_from) TRY(path_check(options->resume_from, error));
  if (options->resume_from && path_exists(options->resume_from)) {
    TRY(resume(options, input, arena, start, remarks, error));
  } else {
    TRY(start_afresh(options, input, remarks, error));
  }
  if (options->appending == APPEND_NEVER) start->file_part = start->part;
  return find_last_step(options, parameters, start, error);
}

/* Whether the run has had no checkpoint before this one, which has no NAME_prev.cpt. */
static bool is_first_checkpoint(const Start *start, const Start *beginning) {
  return start->checkpoint.from_saltus && start->checkpoint.simulation_part == beginning->part;
}

saltus_status start_go_back(const FileOptions *options, const RunInput *input, int64_t step, Arena *arena, Start *start,
                            Buffer *remarks, saltus_error *error) {
  const Path previous = path_of_previous(options->resume_from);
  FileOptions other = *options;
  other.resume_from = path_exists(previous.text) ? previous.text : NULL;
  Start earlier;
  TRY(start_find(&other, input, arena, &earlier, remarks, error));
  if (earlier.step != step || (!earlier.resumed && !is_first_checkpoint(start, &earlier))) return SALTUS_OK;
  buffer_printf(remarks, "Note: not all replicas have a checkpoint of step %" PRId64 ", so this one goes on from %s.\n",
                start->step, earlier.resumed ? previous.text : "the beginning");
  *start = earlier;
  start->went_back = true;
  return SALTUS_OK;
}

saltus_status start_settle(const FileOptions *options, const Start *start, saltus_error *error) {
  const char *name = options->resume_from;
  if (!start->went_back || !path_same_file(name, options->output[OUTPUT_CHECKPOINT])) return SALTUS_OK;
  if (!start->resumed) return file_remove(name, error);
  return file_rename(path_of_previous(name).text, name, error);
}

bool start_has_other_lambda(const Start *start, const Parameters *parameters) {
  bool differs = false;
  for (int c = 0; c < LAMBDA_COUNT && parameters->free_energy != FREE_ENERGY_NO && !parameters->fep.walks; c++)
    differs |= (float)start->checkpoint.state.lambda[c] != (float)lambda_at(parameters, c, start->step);
  return differs;
}

bool start_is_reached(const Start *start, const State *state) {
  const State *saved = &start->checkpoint.state;
  const size_t bytes = (size_t)saved->atom_count * sizeof *saved->x;
  if (memcmp((const void *)state->x, saved->x, bytes) != 0) return false;
  /* The velocities of md-vv hold this step's forces, whose last bits depend on whether a run ended here. */
  return IS_VELOCITY_VERLET(start->checkpoint.integrator) || memcmp((const void *)state->v, saved->v, bytes) == 0;
}
