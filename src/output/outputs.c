#include "output/outputs.h"

#include <inttypes.h>
#include <unistd.h>

saltus_status outputs_digest(const File *file, int64_t end, int span, uint8_t digest[CHECKPOINT_DIGEST_SIZE],
                             saltus_error *error) {
  SCRATCH_ARENA(arena);
  NEW(arena, uint8_t, bytes, (size_t)span, error);
  const saltus_status status = file_read(file, end - span, bytes, (size_t)span, error);
  checkpoint_digest(bytes, (size_t)span, digest);
  return status;
}

static saltus_status continue_file(Output *output, const CheckpointFile *listed, saltus_error *error) {
  const char *name = output->file.name.text;
  if (!path_exists(name)) return FAIL(error, SALTUS_ERROR_FILE, "%s is missing.", name);
  TRY(file_open(&output->file, false, error));
  if (listed->length < 0 || listed->digest_span > listed->length || listed->digest_span > CHECKPOINT_DIGEST_SPAN) {
    return FAIL(error, SALTUS_ERROR_FORMAT, "the checkpoint has no usable length for %s.", name);
  }
  if (output->file.length < listed->length) {
    return FAIL(error, SALTUS_ERROR_FILE, "%s has %" PRId64 " bytes, but had %" PRId64 " at the checkpoint.", name,
                output->file.length, listed->length);
  }
  if (listed->digest_span >= 0) {
    uint8_t digest[CHECKPOINT_DIGEST_SIZE];
    TRY(outputs_digest(&output->file, listed->length, listed->digest_span, digest, error));
    if (memcmp(digest, listed->digest, sizeof digest) != 0) {
      return FAIL(error, SALTUS_ERROR_FILE, "%s has changed since the checkpoint, or belongs to another run.", name);
    }
  }
  output->used = output->continued = true;
  output->kept_length = listed->length;
  return SALTUS_OK;
}

Path outputs_listed_name(const char *folder, const CheckpointFile *listed) {
  return path_format("%s%s", listed->name[0] == '/' ? "" : folder, listed->name);
}

bool outputs_have_log_of(const char *folder, const Checkpoint *checkpoint) {
  if (checkpoint->file_count == 0) return false;
  Output log = {.file.name = outputs_listed_name(folder, checkpoint->files)};
  const bool fits = continue_file(&log, checkpoint->files, NULL) == SALTUS_OK;
  file_close(&log.file);
  return fits;
}

static saltus_status continue_files(Outputs *outputs, const Checkpoint *checkpoint, saltus_error *error) {
  for (int i = 0; i < checkpoint->file_count; i++) {
    const CheckpointFile *listed = &checkpoint->files[i];
    const Path name = outputs_listed_name(outputs->folder, listed);
    int kind = 0;
    while (kind < OUTPUT_GROWING_COUNT && !path_same_file(name.text, outputs->of[kind].file.name.text)) kind++;
    if (kind == OUTPUT_GROWING_COUNT || outputs->of[kind].continued) {
      return FAIL(error, SALTUS_ERROR_FILE, "the checkpoint's run wrote %s, which is not among this run's outputs.",
                  listed->name);
    }
    TRY(continue_file(&outputs->of[kind], listed, error));
  }
  if (outputs->of[OUTPUT_LOG].continued) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FILE, "the checkpoint lists no log.");
}

/* Frames have neither names nor a precision of their own, so new ones must be of the old ones' kind. */
static saltus_status check_energy_file(const Output *edr, const Buffer *header, saltus_error *error) {
  if (!edr->continued || edr->kept_length == 0) return SALTUS_OK;
  static const uint8_t single_precision_frame[] = {0xD0, 0x95, 0x02, 0xF9}; /* -2e10 as a float */
  const size_t size = header->size + (edr->kept_length > (int64_t)header->size ? sizeof single_precision_frame : 0);
  SCRATCH_ARENA(arena);
  NEW(arena, uint8_t, start, size, error);
  const bool alike = (int64_t)size <= edr->kept_length && file_read(&edr->file, 0, start, size, NULL) == SALTUS_OK &&
                     memcmp(start, header->data, header->size) == 0 &&
                     memcmp(start + header->size, single_precision_frame, size - header->size) == 0;
  if (alike) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FILE, "%s holds other energy terms than this run has, or double precision.",
              edr->file.name.text);
}

static saltus_status claim_new(Output *output, OutputKind kind, const FileOptions *options, saltus_error *error) {
  const char *name = output->file.name.text;
  TRY(file_check_writable(name, error));
  if (!path_exists(name) || kind == OUTPUT_CHECKPOINT) return SALTUS_OK;
  if (options->rerun && path_same_file(name, options->rerun)) {
    return FAIL(error, SALTUS_ERROR_ARGUMENT,
                "%s is both read by -rerun and written. Choose another name for the output.", name);
  }
  if (options->data && path_same_file(name, options->data)) {
    return FAIL(
        error, SALTUS_ERROR_ARGUMENT,
        "%s is both read as user data and written, so the run could not be resumed. Give one of them another name.",
        name);
  }
  const bool backed_up = options->max_backups > 0;
  Path backup;
  if (backed_up) TRY(file_find_backup(name, options->max_backups, &backup, error));
  const bool only_moved = kind == OUTPUT_STRUCTURE || (backed_up && access(name, R_OK | W_OK) != 0);
  return only_moved ? SALTUS_OK : file_open(&output->file, false, error);
}

enum { CHECKPOINT_NAMES = 2 };

static Path checkpoint_name(const Outputs *outputs, int which) {
  const Path *name = &outputs->of[OUTPUT_CHECKPOINT].file.name;
  return which ? path_of_previous(name->text) : *name;
}

/* Without `move`, only finds out whether there is room. Scripts for GROMACS look for the last run's checkpoint in
 * NAME_prev.cpt, so it gets that name too where links can be made; but not in an ensemble, whose replicas may go back
 * to that file. */
static saltus_status back_up_checkpoints(const Outputs *outputs, bool move, saltus_error *error) {
  for (int which = CHECKPOINT_NAMES - 1; outputs->moves_checkpoints && which >= 0; which--) {
    const Path name = checkpoint_name(outputs, which);
    Path backup;
    if (!path_exists(name.text)) continue;
    TRY(file_find_backup(name.text, outputs->max_backups, &backup, error));
    if (!move) continue;
    TRY(file_rename(name.text, backup.text, error));
    if (which == 0 && !*outputs->folder) (void)!link(backup.text, checkpoint_name(outputs, 1).text);
  }
  return SALTUS_OK;
}

static saltus_status claim_checkpoints(Outputs *outputs, const char *resumed_from, saltus_error *error) {
  outputs->moves_checkpoints = outputs->of[OUTPUT_CHECKPOINT].used && outputs->max_backups > 0;
  for (int which = 0; resumed_from && which < CHECKPOINT_NAMES; which++) {
    if (path_same_file(resumed_from, checkpoint_name(outputs, which).text)) outputs->moves_checkpoints = false;
  }
  return back_up_checkpoints(outputs, false, error);
}

saltus_status outputs_claim(Outputs *outputs, const FileOptions *options, int part, const Checkpoint *appended,
                            const Buffer *energy_header, saltus_error *error) {
  outputs->max_backups = options->max_backups;
  outputs->folder = options->folder;
  for (int kind = 0; kind < OUTPUT_COUNT; kind++) {
    if (!options->output[kind]) continue;
    TRY(path_check(options->output[kind], error));
    outputs->of[kind].file.name = path_of_part(options->output[kind], kind == OUTPUT_CHECKPOINT ? 0 : part);
  }
  /* A run of another part has other logs and trajectories, but the same checkpoint. */
  const Path latest = outputs_latest_log(options->output[OUTPUT_LOG]);
  if (file_is_locked(latest.text)) return file_fail_locked(latest.text, error);

  if (appended) {
    saltus_status status = continue_files(outputs, appended, error);
    if (status == SALTUS_OK) status = check_energy_file(&outputs->of[OUTPUT_EDR], energy_header, error);
    if (status != SALTUS_OK) {
      error_prefix(error, "Cannot go on from %s, except into new files with -noappend: ", options->resume_from);
      return status;
    }
  }
  for (int kind = 0; kind < OUTPUT_COUNT; kind++) {
    Output *output = &outputs->of[kind];
    if (output->used && !output->continued) TRY(claim_new(output, (OutputKind)kind, options, error));
  }
  return claim_checkpoints(outputs, options->resume_from, error);
}

static saltus_status start_empty(File *file, int max_backups, saltus_error *error) {
  const char *name = file->name.text;
  if (file->is_open && max_backups <= 0) return file_truncate(file, 0, error);
  if (file->is_open || (path_exists(name) && access(name, R_OK | W_OK) != 0)) {
    Path backup;
    TRY(file_find_backup(name, max_backups, &backup, error));
    TRY(file_rename(name, backup.text, error));
    file_close(file);
  }
  TRY(file_open(file, true, error));
  if (file->length == 0) return SALTUS_OK;
  file_close(file); /* another run has made it since it was claimed */
  return file_fail_locked(name, error);
}

saltus_status outputs_open(Outputs *outputs, saltus_error *error) {
  TRY(back_up_checkpoints(outputs, true, error));
  for (int kind = 0; kind < OUTPUT_GROWING_COUNT; kind++) {
    Output *output = &outputs->of[kind];
    if (output->continued) {
      TRY(file_truncate(&output->file, output->kept_length, error));
    } else if (output->used) {
      TRY(start_empty(&output->file, outputs->max_backups, error));
    }
  }
  return SALTUS_OK;
}

saltus_status outputs_open_extra(const Outputs *outputs, File *file, saltus_error *error) {
  TRY(file_check_writable(file->name.text, error));
  if (path_exists(file->name.text)) TRY(file_open(file, false, error));
  return start_empty(file, outputs->max_backups, error);
}

saltus_status outputs_sync(const Outputs *outputs, saltus_error *error) {
  for (int kind = 0; kind < OUTPUT_GROWING_COUNT; kind++) {
    if (outputs->of[kind].file.is_open) TRY(file_sync(&outputs->of[kind].file, error));
  }
  return SALTUS_OK;
}

saltus_status outputs_list(const Outputs *outputs, CheckpointFile files[OUTPUT_GROWING_COUNT], int *count,
                           saltus_error *error) {
  TRY(outputs_sync(outputs, error));
  *count = 0;
  for (int kind = 0; kind < OUTPUT_GROWING_COUNT; kind++) {
    const File *file = &outputs->of[kind].file;
    if (!file->is_open) continue;
    CheckpointFile *listed = &files[(*count)++];
    listed->name = file->name.text + strlen(outputs->folder);
    listed->length = file->length;
    listed->digest_span = file->length < CHECKPOINT_DIGEST_SPAN ? (int)file->length : CHECKPOINT_DIGEST_SPAN;
    TRY(outputs_digest(file, file->length, listed->digest_span, listed->digest, error));
  }
  return SALTUS_OK;
}

void outputs_close(Outputs *outputs) {
  /* The log's lock goes last: a script that waits for it may start the next run at once. */
  for (int kind = OUTPUT_GROWING_COUNT - 1; kind >= 0; kind--) file_close(&outputs->of[kind].file);
}

Path outputs_latest_log(const char *name) {
  return path_latest_part(name, file_is_locked);
}
