/* The files that a run writes. Claiming them finds every reason for a refusal and changes nothing; only opening does.
 */
#pragma once

#include "formats/checkpoint.h"
#include "output/file.h"
#include "output/options.h"

typedef struct Output {
  File file; /* the structure and the checkpoint have only a name */
  bool used;
  bool continued; /* it keeps its first `kept_length` bytes */
  int64_t kept_length;
} Output;

/* Starts as {0}, with `used` set for each output that the run has something for. */
typedef struct Outputs {
  Output of[OUTPUT_COUNT];
  int max_backups;
  bool moves_checkpoints; /* those under this run's names are another run's, and get backups */
  const char *folder;     /* see FileOptions; may be NULL while no file is open */
} Outputs;

/* Names and locks the outputs. `part` goes into their names unless it is 0. If they go on from `appended`, they must be
 * the files that it lists, and the energy file must start with `energy_header`. */
saltus_status outputs_claim(Outputs *outputs, const FileOptions *options, int part, const Checkpoint *appended,
                            const Buffer *energy_header, saltus_error *error);

/* Cuts continued files back to the checkpoint. Backs up the others and starts them empty, and backs up checkpoints
 * that the run does not go on from. */
saltus_status outputs_open(Outputs *outputs, saltus_error *error);

/* Starts one more file empty, with a backup as for the others. The caller names it and closes it. */
saltus_status outputs_open_extra(const Outputs *outputs, File *file, saltus_error *error);

saltus_status outputs_sync(const Outputs *outputs, saltus_error *error);

/* Syncs the open files and lists them for a checkpoint. */
saltus_status outputs_list(const Outputs *outputs, CheckpointFile files[OUTPUT_GROWING_COUNT], int *count,
                           saltus_error *error);

/* The name by which this process reaches a file that a checkpoint in `folder` lists. */
Path outputs_listed_name(const char *folder, const CheckpointFile *listed);

/* Whether the log that the checkpoint lists is there, and begins as it did. */
bool outputs_have_log_of(const char *folder, const Checkpoint *checkpoint);

/* Of the `span` bytes before `end`. */
saltus_status outputs_digest(const File *file, int64_t end, int span, uint8_t digest[CHECKPOINT_DIGEST_SIZE],
                             saltus_error *error);

void outputs_close(Outputs *outputs);

/* Of the log `name` and its part files, the one that a run is writing, or else the one written last. */
Path outputs_latest_log(const char *name);
