#include "output/series.h"

int series_due(const RunInput *input, RunMode mode, int named, int64_t step) {
  int set = 0;
  FOR_ACTIVE_SERIES(s, input) {
    const Series *series = modules_series(s);
    if (mode == MODE_MINIMISATION || (series->on_request && !(named >> s & 1))) continue;
    const int interval = series->interval(&input->parameters, mode == MODE_RERUN);
    set |= (series_is_averaged(input, s) ? interval > 0 : is_due(step, interval)) << s;
  }
  return set;
}

int series_needs(int set) {
  int needs = 0;
  for (int s = 0; set >> s; s++) {
    if (set >> s & 1) needs |= REPORT_READINGS | (modules_series(s)->needs_energies ? REPORT_ENERGIES : 0);
  }
  return needs;
}

bool series_is_sampled(const RunInput *input, int index) {
  const Series *series = modules_series(index);
  return series && series->sampled && series->sampled->is_chosen(&input->parameters);
}

Columns series_row(const RunInput *input, int index, double time, const Report *report) {
  Columns row = {.input = input, .format = modules_series(index)->format, .time = time};
  if (report->readings)
    row.readings = report->readings + modules_slots(input, modules_series_owner(index)).first_reading;
  if (report->energies) row.terms = report->energies->term, row.box = &report->energies->box;
  return row;
}

/* -deffnm gives them all one name. */
static bool shares_name(const char *const *given, int used, int index) {
  bool shared = false;
  for (int s = 0; s < MAX_SERIES; s++)
    shared |= s != index && used >> s & 1 && modules_series(s)->option && strcmp(given[s], given[index]) == 0;
  return shared;
}

void series_choose(const RunInput *input, RunMode mode, FileOptions *options, Path names[OUTPUT_COUNT],
                   Outputs *outputs) {
  const FileOptions given = *options;
  const char *log = given.output[OUTPUT_LOG];
  int used = series_due(input, mode, given.named_series, 0);
  for (int s = 0; s < MAX_SERIES; s++) used &= ~(series_is_sampled(input, s) << s);
  for (int s = 0; s < MAX_SERIES; s++) {
    const Series *series = modules_series(s);
    const int kind = OUTPUT_SERIES + s;
    outputs->of[kind].used = used >> s & 1;
    if (!series) continue;
    if (series->option && used >> s & 1 && (series->keeps_name || !shares_name(given.output + OUTPUT_SERIES, used, s)))
      continue;
    names[kind] = series->option ? path_with_suffix(given.output[kind], series->suffix)
                                 : path_format("%.*s%s.xvg", (int)(path_extension(log) - log), log, series->suffix);
    options->output[kind] = names[kind].text;
  }
}

#define SIGNATURE "# Written by Saltus\n"

static void write_header(const RunInput *input, int index, Buffer *out) {
  const Series *series = modules_series(index);
  out->size = 0;
  buffer_printf(out, SIGNATURE "@    title \"%s\"\n@    xaxis  label \"%s\"\n",
                series_is_averaged(input, index) ? series->averaged_title : series->title,
                series->abscissa ? series->abscissa : "Time (ps)");
  buffer_printf(out, "@    yaxis  label \"%s\"\n@TYPE xy\n", series->quantity);
  if (series->write_subtitle) series->write_subtitle(&input->parameters, out);
  buffer_printf(out, "@ legend on\n");
  series->list(&(Columns){.input = input, .out = out});
}

static saltus_status check_header(const Output *output, const Buffer *header, saltus_error *error) {
  TRY(buffer_status(header, error));
  SCRATCH_ARENA(arena);
  NEW(arena, char, start, header->size + 1, error);
  const size_t size = output->kept_length > (int64_t)header->size ? header->size + 1 : (size_t)output->kept_length;
  TRY(file_read(&output->file, 0, start, size, error));
  if (strncmp(start, SIGNATURE, strlen(SIGNATURE)) != 0) return SALTUS_OK;
  if (memcmp(start, header->data, header->size) == 0 && start[header->size] != '@') return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FILE,
              "%s has other columns, lambdas or another temperature than this input. Go on into new files, with "
              "-noappend.",
              output->file.name.text);
}

saltus_status series_check_continued(const RunInput *input, const Outputs *outputs, saltus_error *error) {
  SCRATCH(Buffer, header, buffer_release);
  FOR_ACTIVE_SERIES(s, input) {
    if (!outputs->of[OUTPUT_SERIES + s].continued) continue;
    write_header(input, s, header);
    TRY(check_header(&outputs->of[OUTPUT_SERIES + s], header, error));
  }
  return SALTUS_OK;
}

saltus_status series_begin(const RunInput *input, Outputs *outputs, Buffer *scratch, saltus_error *error) {
  for (int s = 0; s < MAX_SERIES; s++) {
    File *file = &outputs->of[OUTPUT_SERIES + s].file;
    if (!file->is_open || file->length > 0) continue;
    write_header(input, s, scratch);
    TRY(file_append(file, scratch, error));
  }
  return SALTUS_OK;
}

saltus_status series_write(const RunInput *input, RunMode mode, int set, double time, const Report *report,
                           Averages *averages, Outputs *outputs, Buffer *scratch, saltus_error *error) {
  for (int s = 0; set >> s; s++) {
    File *file = &outputs->of[OUTPUT_SERIES + s].file;
    if (!(set >> s & 1) || !file->is_open) continue;
    const Series *series = modules_series(s);
    Columns row = series_row(input, s, time, report);
    if (series_is_averaged(input, s)) {
      averages_add(averages, s, row.readings);
      if (!is_due(report->step, series->interval(&input->parameters, mode == MODE_RERUN))) continue;
      row.readings = averages_finish(averages, s);
    }
    row.out = scratch;
    scratch->size = 0;
    buffer_printf(scratch, "%.4f", time);
    series->list(&row);
    buffer_printf(scratch, "\n");
    TRY(file_append(file, scratch, error));
  }
  return SALTUS_OK;
}
