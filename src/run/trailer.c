#include "run/trailer.h"

#include <float.h>
#include <math.h>

#include "formats/reader.h"
#include "formats/writer.h"

enum { MAX_REPLAYED_STEPS = 1 << 20 };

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

static void move_head(Cursor *cursor, State *origin, EnergySums *sums) {
  move_long(cursor, &origin->step);
  move_int(cursor, &origin->temperature_group_count);
  move_int(cursor, &origin->chain_length);
  move_int(cursor, &sums->term_count);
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
  if (!origin->has_kinetics) return;
  move_matrix(cursor, origin->total_kinetic);
  for (size_t group = 0; group < groups; group++) {
    move_matrix(cursor, origin->kinetics[group].half_step);
    move_matrix(cursor, origin->kinetics[group].previous_half_step);
    move_matrix(cursor, origin->kinetics[group].full_step);
  }
}

static void move_sums(Cursor *cursor, EnergySums *sums) {
  move_long(cursor, &sums->steps);
  move_long(cursor, &sums->samples);
  move_long(cursor, &sums->total_steps);
  move_long(cursor, &sums->total_samples);
  move_doubles(cursor, sums->sum, (size_t)sums->term_count);
  move_doubles(cursor, sums->squared_deviation, (size_t)sums->term_count);
  move_doubles(cursor, sums->total_sum, (size_t)sums->term_count);
}

static void move_body(Cursor *cursor, State *origin, int64_t checkpoint_step, EnergySums *sums) {
  move_state(cursor, origin);
  move_sums(cursor, sums);
  if (origin->step == checkpoint_step) return;
  move_vectors(cursor, origin->x, origin->atom_count);
  move_vectors(cursor, origin->v, origin->atom_count);
}

saltus_status trailer_encode(const State *origin, int64_t checkpoint_step, const EnergySums *sums, Buffer *out,
                             saltus_error *error) {
  Cursor cursor = {.out = out, .finite = true};
  State state = *origin;
  EnergySums counts = *sums;
  move_head(&cursor, &state, &counts);
  move_body(&cursor, &state, checkpoint_step, &counts);
  if (!cursor.finite) return FAIL(error, SALTUS_ERROR_UNSTABLE, "The system blew up: its state is not finite.");
  return buffer_status(out, error);
}

static saltus_status fail_damaged(saltus_error *error) {
  return FAIL(error, SALTUS_ERROR_FORMAT, "its data for an exact restart are damaged.");
}

/* Every count is bounded by the file's size or by the matched state before anything is allocated. */
static bool head_fits(const State *head, const EnergySums *sums, const Checkpoint *checkpoint) {
  const State *saved = &checkpoint->state;
  return head->step >= 0 && head->step <= saved->step && saved->step - head->step <= MAX_REPLAYED_STEPS &&
         head->temperature_group_count == saved->temperature_group_count && head->chain_length == saved->chain_length &&
         sums->term_count >= 0 && (size_t)sums->term_count <= checkpoint->extension_size / sizeof(double);
}

saltus_status trailer_decode(const Checkpoint *checkpoint, Arena *arena, State *origin, EnergySums *sums,
                             saltus_error *error) {
  Cursor cursor = {.in = reader_over(checkpoint->extension, checkpoint->extension_size, arena, error), .finite = true};
  State head = {0};
  *sums = (EnergySums){0};
  move_head(&cursor, &head, sums);
  if (cursor.in.status != SALTUS_OK || !head_fits(&head, sums, checkpoint)) return fail_damaged(error);

  TRY(state_clone(&checkpoint->state, arena, origin, error));
  TRY(energy_sums_create(sums, sums->term_count, arena, error));
  origin->step = head.step;
  origin->has_kinetics = head.has_kinetics;
  move_body(&cursor, origin, checkpoint->state.step, sums);
  const bool counts_fit = sums->samples >= 0 && sums->samples <= sums->steps && sums->total_samples >= 0 &&
                          sums->total_samples <= sums->total_steps;
  const bool all_read = cursor.in.status == SALTUS_OK && reader_left(&cursor.in) == 0;
  return all_read && cursor.finite && counts_fit ? SALTUS_OK : fail_damaged(error);
}
