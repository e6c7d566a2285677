#include "commands.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "bench.h"
#include "csv.h"

/* What a command leaves to release. */
typedef struct Session {
  saltus_device *device;
  EventFile file;
  Container container;
} Session;

static saltus_status write_digis(const Options *options, const Unpacker *unpacker, const EventFile *file,
                                 saltus_error *error) {
  Unpacking unpacking = {.unpacker = unpacker};
  SALTUS_TRY(unpacking_take_file(&unpacking, file, error));
  SALTUS_TRY(unpacking_start(&unpacking, error));
  SALTUS_TRY(unpacking_finish(&unpacking, error));
  SALTUS_TRY(csv_write_digis(options->digis_path, unpacking.digis, unpacking.word_count, error));
  return csv_write_errors(options->errors_path, unpacking.errors, unpacking.error_count, error);
}

static saltus_status run_on_event(const Options *options, Session *session, saltus_error *error) {
  Unpacker unpacker;
  SALTUS_TRY(event_file_read(&session->file, options->input, options->quality, error));
  SALTUS_TRY(saltus_device_open(options->device, options->threads, &session->device, error));
  SALTUS_TRY(unpacker_create(&unpacker, session->device, options->rules, session->file.map, error));
  if (options->command == COMMAND_BENCH) return bench_run(&unpacker, &session->file, options->repeats, error);
  return write_digis(options, &unpacker, &session->file, error);
}

/* With its parents. */
static saltus_status make_folder(const char *folder, saltus_error *error) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/", folder);
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
      return FAILURE(error, SALTUS_ERROR_FILE, "The folder %.2000s cannot be made: %s.", path, strerror(errno));
    *slash = '/';
  }
  struct stat facts;
  if (stat(folder, &facts) == 0 && S_ISDIR(facts.st_mode)) return SALTUS_OK;
  return FAILURE(error, SALTUS_ERROR_FILE, "'%.2000s' is not a folder.", folder);
}

static saltus_status run_on_container(const Options *options, Session *session, saltus_error *error) {
  SALTUS_TRY(container_open(&session->container, options->input, error));
  SALTUS_TRY(saltus_device_open(options->device, options->threads, &session->device, error));
  SALTUS_TRY(make_folder(options->folder, error));
  return cluster_events(session->device, &session->container, csv_write_event, options->folder, error);
}

saltus_status command_run(const Options *options, saltus_error *error) {
  if (options->command == COMMAND_HELP) {
    fputs(options_usage, stdout);
    return SALTUS_OK;
  }
  Session session = {0};
  const saltus_status status = options->command == COMMAND_CLUSTERS ? run_on_container(options, &session, error)
                                                                    : run_on_event(options, &session, error);
  saltus_device_close(session.device);
  container_close(&session.container);
  event_file_release(&session.file);
  return status;
}
