/* Where a run starts and ends: at its input's first step, or at a checkpoint. */
#pragma once

#include "formats/checkpoint.h"
#include "output/averages.h"
#include "output/options.h"
#include "output/settings.h"

typedef struct Start {
  int64_t step, last_step; /* last_step is INT64_MAX in an endless run */
  bool resumed, appending;
  bool went_back; /* from the checkpoint that was named, to the one before or to the beginning */
  int part;       /* how many runs there have been, with this one */
  int file_part;  /* the number in the outputs' names, or 0 */

  /* When resumed: */
  Checkpoint checkpoint;
  State origin; /* at or before `step`; the checkpoint's own state unless the run can be repeated from an earlier one */
  bool has_settings; /* the checkpoint is of this input, and tells what was set */
  Settings settings;
  Averages averages;
  const char *side_files; /* see output/side_files.h; or NULL */
} Start;

/* Adds to `remarks` what the user must know, such as that the checkpoint is missing. */
saltus_status start_find(const FileOptions *options, const RunInput *input, Arena *arena, Start *start, Buffer *remarks,
                         saltus_error *error);

/* Starts from NAME_prev.cpt instead, or if the checkpoint was the run's first, from the beginning: if that is at
 * `step`. */
saltus_status start_go_back(const FileOptions *options, const RunInput *input, int64_t step, Arena *arena, Start *start,
                            Buffer *remarks, saltus_error *error);
/* Once the outputs are cut back: the later checkpoint, which they no longer fit, gives way to that one. */
saltus_status start_settle(const FileOptions *options, const Start *start, saltus_error *error);

/* Whether the checkpoint's lambda is not the one that these parameters give for its step. */
bool start_has_other_lambda(const Start *start, const Parameters *parameters);

/* Whether a replay from the origin has led to the very bits of the checkpoint. */
bool start_is_reached(const Start *start, const State *state);
