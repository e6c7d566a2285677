#include "csv.h"

#include <errno.h>
#include <limits.h>

static saltus_status refuse(const char *path, saltus_error *error) {
  return FAILURE(error, SALTUS_ERROR_FILE, "%.2000s cannot be written: %s.", path, strerror(errno));
}

static saltus_status begin(const char *path, const char *columns, FILE **file, saltus_error *error) {
  *file = fopen(path, "w");
  if (!*file) return refuse(path, error);
  fprintf(*file, "%s\n", columns);
  return SALTUS_OK;
}

static saltus_status end(const char *path, FILE *file, saltus_error *error) {
  const bool failed = ferror(file);
  return fclose(file) != 0 || failed ? refuse(path, error) : SALTUS_OK;
}

static void print_error(FILE *file, int type, uint64_t word, int fed, uint32_t raw_id) {
  fprintf(file, "%d,%" PRIu64 ",%d,%" PRIu32 "\n", type, word, fed, raw_id);
}

saltus_status csv_write_digis(const char *path, const Digi *digis, int count, saltus_error *error) {
  FILE *file = NULL;
  SALTUS_TRY(begin(path, "x,y,adc,module,packed,raw_id", &file, error));
  for (const Digi *d = digis; d < digis + count; d++)
    fprintf(file, "%d,%d,%d,%d,%" PRIu32 ",%" PRIu32 "\n", d->x, d->y, d->adc, d->module, d->packed, d->raw_id);
  return end(path, file, error);
}

/* The fragments' faults, and then the words'. */
static saltus_status write_errors(const char *path, const ClusteredEvent *event, saltus_error *error) {
  FILE *file = NULL;
  SALTUS_TRY(begin(path, "type,word,fed,raw_id", &file, error));
  for (int f = 0; f < event->fragment_count; f++) {
    const Fragment *fragment = &event->fragments[f];
    for (int i = 0; i < fragment->fault_count; i++)
      print_error(file, fragment->fault_types[i], fragment->fault_values[i], fragment->fed, NO_RAW_ID);
  }
  for (const ErrorRecord *record = event->errors; record < event->errors + event->error_count; record++)
    print_error(file, record->type, record->word, record->fed, record->raw_id);
  return end(path, file, error);
}

saltus_status csv_write_errors(const char *path, const ErrorRecord *records, int count, saltus_error *error) {
  return write_errors(path, &(ClusteredEvent){.errors = records, .error_count = count}, error);
}

static saltus_status write_clusters(const char *path, const ClusteredEvent *event, saltus_error *error) {
  FILE *file = NULL;
  SALTUS_TRY(begin(path, "x,y,charge,module,cluster", &file, error));
  for (int f = 0; f < event->fragment_count; f++) {
    for (int i = 2 * event->fragments[f].payload_begin; i < 2 * event->fragments[f].payload_end; i++) {
      const ClusteredDigi *d = &event->digis[i];
      fprintf(file, "%d,%d,%d,%d,%" PRId32 "\n", d->x, d->y, d->charge, d->module, d->cluster);
    }
  }
  return end(path, file, error);
}

static saltus_status name_file(char path[PATH_MAX], const char *folder, int64_t number, const char *kind,
                               saltus_error *error) {
  if (snprintf(path, PATH_MAX, "%s/event%" PRId64 ".%s.csv", folder, number, kind) < PATH_MAX) return SALTUS_OK;
  errno = ENAMETOOLONG;
  return refuse(path, error);
}

saltus_status csv_write_event(void *folder, const ClusteredEvent *event, saltus_error *error) {
  char path[PATH_MAX];
  SALTUS_TRY(name_file(path, folder, event->number, "clusters", error));
  SALTUS_TRY(write_clusters(path, event, error));
  SALTUS_TRY(name_file(path, folder, event->number, "errors", error));
  return write_errors(path, event, error);
}
