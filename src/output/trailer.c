#include "output/trailer.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "formats/xdr_reader.h"
#include "formats/xdr_writer.h"

enum { MAX_REPLAYED_STEPS = 1 << 20, MAX_STORED_LIST_LEVEL = 255 };

/* In the first, an origin at the checkpoint's own step has that one's positions and velocities. The third
 * says whether it has, and adds the modules' state and averages, the settings and the lists' level. The fourth is
 * written only by a run with side files, and adds their list. The fifth is the fourth, perhaps with an empty list, of a
 * run whose settings have `was_cold`. */
enum { VERSION_SHARING_VECTORS = 1, VERSION_WITH_VECTORS, VERSION_WITH_SETTINGS, VERSION_WITH_FILES, VERSION_WAS_COLD };

static const char damaged[] = "its data for an exact restart are damaged.";

/* Moves values to `out` or, if that is NULL, from `in`, so that the layout is spelt out once. */
typedef struct Cursor {
  Buffer *out;
  Reader in;
  bool finite; /* all so far */
} Cursor;

static void move_long(Cursor *cursor, int64_t *value) {
  if (cursor->out) {
    write_int64(cursor->out, *value);
  } else {
    *value = read_int64(&cursor->in);
  }
}

static void move_int(Cursor *cursor, int *value) {
  if (cursor->out) {
    write_int(cursor->out, *value);
  } else {
    *value = read_int(&cursor->in);
  }
}

static void move_doubles(Cursor *cursor, double *values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (cursor->out) {
      write_double(cursor->out, values[i]);
    } else {
      values[i] = read_double(&cursor->in);
    }
    cursor->finite = cursor->finite && isfinite(values[i]);
  }
}

static void move_matrix(Cursor *cursor, double matrix[3][3]) {
  for (int row = 0; row < 3; row++) move_doubles(cursor, matrix[row], 3);
}

/* A step with positions or velocities that are not finite is not followed by a checkpoint, so only reading checks. */
static void move_vectors(Cursor *cursor, float (*vectors)[3], int count) {
  if (cursor->out) {
    write_vectors(cursor->out, vectors, (size_t)count);
  } else {
    read_vectors(&cursor->in, vectors, (size_t)count, FLT_MAX, "a position or velocity");
  }
}

static void move_settings(Cursor *cursor, Settings *settings) {
  int lambda_setting = (int)settings->lambda_setting;
  move_doubles(cursor, &settings->temperature, 1);
  move_int(cursor, &lambda_setting);
  move_doubles(cursor, &settings->lambda, 1);
  settings->lambda_setting = (LambdaSetting)lambda_setting;
}

static saltus_status move_named(Cursor *cursor, ModuleState *list, int *count, int most, saltus_error *error) {
  move_int(cursor, count);
  if (*count < 0 || *count > most) return FAIL(error, SALTUS_ERROR_FORMAT, "%s", damaged);
  for (ModuleState *own = list; own < list + *count; own++) {
    if (cursor->out) {
      write_xdr_string(cursor->out, own->name);
      write_int(cursor->out, own->count);
    } else {
      (void)snprintf(own->name, sizeof own->name, "%s", read_xdr_string(&cursor->in));
      own->count = read_count(&cursor->in, sizeof(double), "numbers of a module's state");
      TRY(cursor->in.status);
      ALLOCATE(cursor->in.arena, own->values, own->count, error);
    }
    move_int(cursor, &own->version);
    move_doubles(cursor, own->values, (size_t)own->count);
  }
  TRY(cursor->in.status);
  return cursor->finite ? SALTUS_OK
                        : FAIL(error, cursor->out ? SALTUS_ERROR_UNSTABLE : SALTUS_ERROR_FORMAT,
                               "A module's state is not finite.");
}

/* Reading replaces those that the state has. */
static saltus_status move_modules(Cursor *cursor, State *state, Averages *averages, saltus_error *error) {
  TRY(move_named(cursor, state->modules, &state->module_count, MAX_MODULES, error));
  return move_named(cursor, averages->of, &averages->count, MAX_SERIES, error);
}

static void move_head(Cursor *cursor, State *origin, uint32_t version) {
  if (version >= VERSION_WITH_SETTINGS) move_int(cursor, &origin->list_level);
  move_long(cursor, &origin->step);
  move_int(cursor, &origin->temperature_group_count);
  move_int(cursor, &origin->chain_length);
  int has_kinetics = origin->has_kinetics;
  move_int(cursor, &has_kinetics);
  origin->has_kinetics = has_kinetics != 0;
}

static void move_state(Cursor *cursor, State *origin) {
  const size_t groups = (size_t)origin->temperature_group_count;
  move_matrix(cursor, origin->box.m);
  move_matrix(cursor, origin->box_rel);
  move_matrix(cursor, origin->box_velocity);
  move_matrix(cursor, origin->previous_pressure);
  move_doubles(cursor, &origin->barostat_integral, 1);
  move_doubles(cursor, origin->thermostat_integral, groups);
  move_doubles(cursor, origin->xi, groups * (size_t)origin->chain_length);
  move_doubles(cursor, origin->vxi, groups * (size_t)origin->chain_length);
  if (origin->initial_volume > 0) { /* MTTK's, which a reader knows of from the checkpoint's own state */
    move_doubles(cursor, &origin->initial_volume, 1);
    move_doubles(cursor, &origin->veta, 1);
    move_doubles(cursor, origin->barostat_xi, (size_t)origin->chain_length);
    move_doubles(cursor, origin->barostat_vxi, (size_t)origin->chain_length);
  }
  for (int m = 0; m < origin->module_count; m++)
    move_doubles(cursor, origin->modules[m].values, (size_t)origin->modules[m].count);
  if (!origin->has_kinetics) return;
  move_matrix(cursor, origin->total_kinetic);
  for (size_t group = 0; group < groups; group++) {
    move_matrix(cursor, origin->kinetics[group].half_step);
    move_matrix(cursor, origin->kinetics[group].previous_half_step);
    move_matrix(cursor, origin->kinetics[group].full_step);
  }
}

static void move_body(Cursor *cursor, State *origin, bool with_vectors) {
  move_state(cursor, origin);
  if (!with_vectors) return;
  move_vectors(cursor, origin->x, origin->atom_count);
  move_vectors(cursor, origin->v, origin->atom_count);
}

static saltus_status encode(const State *origin, bool with_vectors, Buffer *out, saltus_error *error) {
  Cursor cursor = {.out = out, .finite = true};
  State state = *origin;
  move_head(&cursor, &state, VERSION_WITH_SETTINGS);
  move_body(&cursor, &state, with_vectors);
  if (!cursor.finite) return FAIL(error, SALTUS_ERROR_UNSTABLE, "The system blew up: its state is not finite.");
  return buffer_status(out, error);
}

saltus_status trailer_attach(const RunInput *input, Settings settings, Averages averages, const char *side_files,
                             const Report *report, Buffer *out, Checkpoint *checkpoint, saltus_error *error) {
  const bool with_vectors = report->origin != report->state;
  const uint32_t version = settings.was_cold ? VERSION_WAS_COLD
                           : side_files      ? VERSION_WITH_FILES
                                             : VERSION_WITH_SETTINGS;
  out->size = 0;
  buffer_append(out, input->identity, sizeof input->identity);
  TRY(move_modules(&(Cursor){.out = out, .finite = true}, &checkpoint->state, &averages, error));
  if (version >= VERSION_WITH_FILES) write_xdr_string(out, side_files ? side_files : "");
  move_settings(&(Cursor){.out = out}, &settings);
  write_int(out, with_vectors);
  TRY(encode(report->origin, with_vectors, out, error));
  checkpoint->extension_version = version;
  checkpoint->extension_size = out->size;
  checkpoint->extension = out->data;
  return SALTUS_OK;
}

bool trailer_is_known(const Checkpoint *checkpoint) {
  return checkpoint->extension_size > 0 && checkpoint->extension_version >= VERSION_SHARING_VECTORS &&
         checkpoint->extension_version <= VERSION_WAS_COLD;
}

saltus_status trailer_pack(const State *state, Buffer *out, saltus_error *error) {
  return encode(state, true, out, error);
}

saltus_status trailer_unpack(const void *bytes, size_t size, State *state, saltus_error *error) {
  Cursor cursor = {.in = reader_over(bytes, size, NULL, error)};
  move_head(&cursor, state, VERSION_WITH_SETTINGS);
  move_body(&cursor, state, true);
  return cursor.in.status;
}

bool trailer_is_of(const Checkpoint *checkpoint, const RunInput *input) {
  return checkpoint->extension_size >= sizeof input->identity &&
         memcmp(checkpoint->extension, input->identity, sizeof input->identity) == 0;
}

bool trailer_has_settings(const Checkpoint *checkpoint) {
  return checkpoint->extension_version >= VERSION_WITH_SETTINGS;
}

/* Reads as far as the settings. */
static saltus_status start_reading(const Checkpoint *checkpoint, Arena *arena, State *state, Averages *averages,
                                   const char **side_files, Cursor *cursor, saltus_error *error) {
  *cursor =
      (Cursor){.in = reader_over(checkpoint->extension, checkpoint->extension_size, arena, error), .finite = true};
  read_bytes(&cursor->in, sizeof((RunInput *)NULL)->identity, 1);
  if (trailer_has_settings(checkpoint)) TRY(move_modules(cursor, state, averages, error));
  if (checkpoint->extension_version < VERSION_WITH_FILES) return SALTUS_OK;
  const char *list = read_xdr_string(&cursor->in);
  TRY(cursor->in.status);
  if (*list || checkpoint->extension_version == VERSION_WITH_FILES) *side_files = list;
  return SALTUS_OK;
}

saltus_status trailer_add_modules(Checkpoint *checkpoint, Arena *arena, Averages *averages, const char **side_files,
                                  saltus_error *error) {
  Cursor cursor;
  return trailer_is_known(checkpoint)
             ? start_reading(checkpoint, arena, &checkpoint->state, averages, side_files, &cursor, error)
             : SALTUS_OK;
}

saltus_status trailer_decode(const Checkpoint *checkpoint, Arena *arena, State *origin, Settings *settings,
                             saltus_error *error) {
  const State *saved = &checkpoint->state;
  const uint32_t version = checkpoint->extension_version;
  Cursor cursor;
  TRY(state_clone(saved, arena, origin, error));
  TRY(start_reading(checkpoint, arena, origin, &(Averages){0}, &(const char *){NULL}, &cursor, error));
  if (trailer_has_settings(checkpoint)) move_settings(&cursor, settings);
  settings->was_cold = version == VERSION_WAS_COLD;
  const bool own_vectors =
      version >= VERSION_WITH_SETTINGS ? read_int(&cursor.in) != 0 : version == VERSION_WITH_VECTORS;
  move_head(&cursor, origin, version);
  const bool fits =
      origin->step >= 0 && origin->step <= saved->step && saved->step - origin->step <= MAX_REPLAYED_STEPS &&
      origin->list_level >= 0 && origin->list_level <= MAX_STORED_LIST_LEVEL &&
      origin->temperature_group_count == saved->temperature_group_count && origin->chain_length == saved->chain_length;
  if (fits) move_body(&cursor, origin, own_vectors || origin->step != saved->step);
  if (fits && cursor.finite && cursor.in.status == SALTUS_OK && reader_left(&cursor.in) == 0) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FORMAT, "%s", damaged);
}
