#include "output/recorder.h"

#include <inttypes.h>

#include "base/clock.h"
#include "formats/frame.h"
#include "model/whole.h"
#include "output/log.h"
#include "output/trailer.h"

enum { ANY_TRR = RECORD_TRR_X | RECORD_TRR_V | RECORD_TRR_F, ANY_ENERGIES = RECORD_SUM | RECORD_EDR | RECORD_LOG };

int record_needs(int actions, RunMode mode) {
  /* Forces that were cut are computed again from the positions. */
  const int with_positions = RECORD_XTC | RECORD_TRR_X | RECORD_TRR_F | RECORD_STRUCTURE;
  const int with_velocities = RECORD_TRR_V | (mode == MODE_DYNAMICS ? RECORD_STRUCTURE : 0);
  return (actions & with_positions ? REPORT_X : 0) | (actions & with_velocities ? REPORT_V : 0) |
         (actions & RECORD_TRR_F ? REPORT_F : 0) | (actions & ANY_ENERGIES ? REPORT_ENERGIES : 0) |
         series_needs(actions & RECORD_SERIES) | (actions & RECORD_BLOCKS ? REPORT_READINGS : 0) |
         (actions & (RECORD_CHECKPOINT | RECORD_RESERVE) ? REPORT_STATE : 0) |
         (actions & RECORD_HISTORY ? REPORT_MODULES : 0);
}

static int block_interval(const RunInput *input, int module) {
  return MODULES[module]->blocks.interval ? MODULES[module]->blocks.interval(&input->parameters) : 0;
}

int record_schedule(const RunInput *input, int named_series, int64_t step, bool last) {
  const Parameters *p = &input->parameters;
  int blocks = 0;
  /* The interval comes first: `is_on` may walk the topology, and this runs for every step. */
  for (int m = 0; MODULES[m]; m++)
    if (is_due(step, block_interval(input, m)) && MODULES[m]->is_on(input)) blocks = RECORD_BLOCKS;
  return blocks | (is_due(step, p->nstxout_compressed) ? RECORD_XTC : 0) |
         (is_due(step, p->nstxout) ? RECORD_TRR_X : 0) | (is_due(step, p->nstvout) ? RECORD_TRR_V : 0) |
         (is_due(step, p->nstfout) ? RECORD_TRR_F : 0) | (is_due(step, p->nstcalcenergy) ? RECORD_SUM : 0) |
         (is_due(step, p->nstenergy) || last ? RECORD_EDR : 0) |
         (is_due(step, p->nstlog) || last || step == p->init_step ? RECORD_LOG : 0) |
         series_due(input, MODE_DYNAMICS, named_series, step) |
         (modules_with_history(input, step, last) ? RECORD_HISTORY : 0) | (last ? RECORD_LAST : 0);
}

saltus_status recorder_prepare(Recorder *recorder, const Start *start, Arena *arena, saltus_error *error) {
  const int terms = recorder->table->count;
  recorder->resumed = start->resumed;
  recorder->next_step = start->step;
  ALLOCATE(arena, recorder->values, (size_t)terms, error);
  ALLOCATE(arena, recorder->summed_values, (size_t)terms, error);
  ALLOCATE(arena, recorder->positions, (size_t)recorder->input->topology.atom_count, error);
  TRY(averages_create(recorder->input, start->resumed ? &start->averages : &(Averages){0}, arena, &recorder->averages,
                      error));
  TRY(sampler_prepare(&recorder->sampler, recorder->input, recorder->mode,
                      start->appending ? &start->checkpoint.samples : NULL, error));
  if (!start->appending || start->checkpoint.energies.term_count != terms) {
    return energy_sums_create(&recorder->sums, terms, arena, error);
  }
  recorder->sums = start->checkpoint.energies;
  return SALTUS_OK;
}

void recorder_release(Recorder *recorder) {
  buffer_release(&recorder->bytes);
  buffer_release(&recorder->trailer);
  buffer_release(&recorder->reserve);
  buffer_release(&recorder->sampler.memory);
  buffer_release(&recorder->blocks.layout);
  buffer_release(&recorder->blocks.values);
}

static Buffer *begin(Recorder *recorder) {
  recorder->bytes.size = 0;
  return &recorder->bytes;
}

static saltus_status flush(Recorder *recorder, OutputKind kind, saltus_error *error) {
  return file_append(&recorder->outputs->of[kind].file, &recorder->bytes, error);
}

static Frame frame_of(const Recorder *recorder, const Record *record) {
  return (Frame){.step = record->report.step,
                 .time = record->time,
                 .box = record->report.box,
                 .atom_count = recorder->input->topology.atom_count};
}

static saltus_status write_xtc(Recorder *recorder, const Record *record, saltus_error *error) {
  const Topology *topology = &recorder->input->topology;
  Frame frame = frame_of(recorder, record);
  frame.x = recorder->positions;
  frame.atom_count = 0;
  for (int atom = 0; atom < topology->atom_count; atom++) {
    if (topology_group_of(topology, GROUP_COMPRESSED_OUTPUT, atom) != 0) continue;
    memcpy(frame.x[frame.atom_count++], record->report.x[atom], sizeof frame.x[0]);
  }
  TRY(xtc_encode(&frame, (float)recorder->input->parameters.compressed_x_precision, begin(recorder), error));
  return flush(recorder, OUTPUT_XTC, error);
}

static saltus_status write_trr(Recorder *recorder, const Record *record, saltus_error *error) {
  Frame frame = frame_of(recorder, record);
  if (record->actions & RECORD_TRR_X) frame.x = (float(*)[3])record->report.x;
  if (record->actions & RECORD_TRR_V) frame.v = (float(*)[3])record->report.v;
  if (record->actions & RECORD_TRR_F) frame.f = (float(*)[3])record->report.f;
  TRY(trr_encode(&frame, begin(recorder), error));
  return flush(recorder, OUTPUT_TRR, error);
}

static void add_to_sums(Recorder *recorder, int64_t step) {
  const EnergyTable *table = recorder->table;
  memcpy(recorder->summed_values, recorder->values, (size_t)table->count * sizeof(double));
  if (table->unsummed >= 0) recorder->summed_values[table->unsummed] = 0;
  energy_sums_add(&recorder->sums, recorder->summed_values);
  recorder->next_step = step + 1;
}

static void count_steps_before(Recorder *recorder, int64_t step) {
  if (recorder->mode != MODE_DYNAMICS || step <= recorder->next_step) return;
  energy_sums_skip(&recorder->sums, step - recorder->next_step);
  recorder->next_step = step;
}

static saltus_status write_history(Recorder *recorder, const Record *record, saltus_error *error) {
  const RunInput *input = recorder->input;
  const Report *report = &record->report;
  const int due = modules_with_history(input, report->step, record->actions & RECORD_LAST);
  Buffer *log = begin(recorder);
  for (int m = 0; due >> m; m++) {
    if (!(due >> m & 1)) continue;
    TRY(MODULES[m]->history.write(input, report->step, report->module_state + modules_slots(input, m).first_state,
                                  &recorder->blocks, log, error));
  }
  return flush(recorder, OUTPUT_LOG, error);
}

/* -rerun has them in every frame. */
static void add_module_blocks(const Recorder *recorder, const Report *report, EnergyBlocks *out) {
  const RunInput *input = recorder->input;
  FOR_ACTIVE_MODULES(m, input) {
    if (is_due(recorder->mode == MODE_RERUN ? 0 : report->step, block_interval(input, m)))
      MODULES[m]->blocks.write(input, report->readings + modules_slots(input, m).first_reading, out);
  }
}

static saltus_status write_edr(Recorder *recorder, const Record *record, saltus_error *error) {
  const Parameters *parameters = &recorder->input->parameters;
  const bool has_terms = record->actions & RECORD_EDR;
  EnergyFrame frame = {.step = record->report.step,
                       .time = record->time,
                       .dt = parameters_are_dynamical(parameters) ? parameters->dt : 0,
                       .term_count = has_terms ? recorder->table->count : 0,
                       .values = recorder->values,
                       .sums = has_terms && recorder->mode == MODE_DYNAMICS ? &recorder->sums : NULL};
  add_module_blocks(recorder, &record->report, &recorder->blocks);
  if (has_terms) TRY(sampler_write(&recorder->sampler, recorder->input, &recorder->blocks, error));
  frame.blocks = recorder->blocks;
  TRY(edr_encode_frame(&frame, begin(recorder), error));
  if (has_terms) energy_sums_restart(&recorder->sums);
  return flush(recorder, OUTPUT_EDR, error);
}

static saltus_status write_log(Recorder *recorder, const Record *record, saltus_error *error) {
  log_step(begin(recorder), record->report.step, record->time, recorder->table, recorder->values);
  return flush(recorder, OUTPUT_LOG, error);
}

static saltus_status write_news(Recorder *recorder, const Record *record, saltus_error *error) {
  const RunInput *input = recorder->input;
  const Report *report = &record->report;
  Buffer *log = begin(recorder);
  FOR_ACTIVE_MODULES(m, input) {
    if (!MODULES[m]->write_news) continue;
    MODULES[m]->write_news(&input->parameters, report->step, report->readings + modules_slots(input, m).first_reading,
                           log);
  }
  return log->size > 0 && recorder->outputs->of[OUTPUT_LOG].used ? flush(recorder, OUTPUT_LOG, error) : SALTUS_OK;
}

static saltus_status write_series(Recorder *recorder, const Record *record, saltus_error *error) {
  return series_write(recorder->input, recorder->mode, record->actions & RECORD_SERIES, record->time, &record->report,
                      &recorder->averages, recorder->outputs, &recorder->bytes, error);
}

static saltus_status announce_checkpoint(Recorder *recorder, int64_t step, saltus_error *error) {
  buffer_printf(begin(recorder), LOG_CHECKPOINT_MARK "%" PRId64 " at %s\n\n", step, date_in(0).text);
  return recorder->outputs->of[OUTPUT_LOG].used ? flush(recorder, OUTPUT_LOG, error) : SALTUS_OK;
}

static saltus_status encode_checkpoint(Recorder *recorder, const Record *record, Buffer *out, saltus_error *error) {
  const Report *report = &record->report;
  const Date date = date_in(0);
  count_steps_before(recorder, report->step);
  CheckpointFile files[OUTPUT_GROWING_COUNT];
  Checkpoint checkpoint = {.program_version = "Saltus " SALTUS_VERSION,
                           .date = date.text,
                           .simulation_part = recorder->part,
                           .time = record->time,
                           .state = *report->state,
                           .energies = recorder->sums,
                           .samples = recorder->sampler.samples,
                           .files = files,
                           .for_double_precision = recorder->input->double_precision,
                           .tpr_version = recorder->input->file_version};
  TRY(trailer_attach(recorder->input, *recorder->settings, recorder->averages, record->side_files, report,
                     &recorder->trailer, &checkpoint, error));
  TRY(outputs_list(recorder->outputs, files, &checkpoint.file_count, error));
  /* GROMACS aborts unless a log is listed. Nothing can be appended to this one. */
  if (checkpoint.file_count == 0)
    files[checkpoint.file_count++] = (CheckpointFile){.name = "(none).log", .digest_span = -1};
  return checkpoint_encode(&checkpoint, &recorder->input->parameters, out, error);
}

static saltus_status replace_with_backup(const Outputs *outputs, const char *name, const Buffer *bytes,
                                         saltus_error *error) {
  Path backup;
  const bool backed_up = outputs->max_backups > 0 && path_exists(name);
  if (backed_up) TRY(file_find_backup(name, outputs->max_backups, &backup, error));
  return file_replace(name, bytes, backed_up ? backup.text : NULL, error);
}

static saltus_status store_checkpoint(Recorder *recorder, const Buffer *bytes, int64_t step, const char *name,
                                      saltus_error *error) {
  if (recorder->numbers_checkpoints) {
    const Path numbered = path_with_suffix(name, path_format("_step%" PRId64, step).text);
    TRY(replace_with_backup(recorder->outputs, numbered.text, bytes, error));
  }
  if (recorder->renews_checkpoint) {
    const Path previous = path_of_previous(name);
    const bool spares =
        recorder->keeps_previous && strcmp(name, recorder->outputs->of[OUTPUT_CHECKPOINT].file.name.text) == 0;
    TRY(file_replace(name, bytes, spares ? NULL : previous.text, error));
    if (spares) recorder->keeps_previous = false;
  }
  atomic_store(&recorder->saved_step, step);
  return SALTUS_OK;
}

saltus_status recorder_save(Recorder *recorder, const Record *record, const char *name, saltus_error *error) {
  TRY(announce_checkpoint(recorder, record->report.step, error));
  TRY(encode_checkpoint(recorder, record, begin(recorder), error));
  const saltus_status status = store_checkpoint(recorder, &recorder->bytes, record->report.step, name, error);
  /* Checkpoints are rare, and far larger than other records. */
  buffer_release(&recorder->trailer);
  buffer_release(&recorder->bytes);
  return status;
}

static saltus_status keep_reserve(Recorder *recorder, const Record *record, saltus_error *error) {
  recorder->reserve_step = 0;
  recorder->reserve.size = 0;
  TRY(encode_checkpoint(recorder, record, &recorder->reserve, error));
  recorder->reserve_step = record->report.step;
  return SALTUS_OK;
}

saltus_status recorder_save_reserve(Recorder *recorder, saltus_error *error) {
  if (recorder->reserve_step <= recorder->saved_step) return SALTUS_OK;
  TRY(announce_checkpoint(recorder, recorder->reserve_step, error));
  return store_checkpoint(recorder, &recorder->reserve, recorder->reserve_step,
                          recorder->outputs->of[OUTPUT_CHECKPOINT].file.name.text, error);
}

static saltus_status make_whole(const RunInput *input, const Frame *frame, saltus_error *error) {
  if (input->parameters.periodic_molecules) return SALTUS_OK;
  SCRATCH_ARENA(arena);
  BondGraph graph;
  TRY(whole_create(&input->topology, arena, &graph, error));
  whole_apply(&graph, &frame->box, parameters_periodic_dimensions(&input->parameters), frame->x);
  return SALTUS_OK;
}

static saltus_status write_structure(Recorder *recorder, const Record *record, saltus_error *error) {
  const RunInput *input = recorder->input;
  const Outputs *outputs = recorder->outputs;
  const char *name = outputs->of[OUTPUT_STRUCTURE].file.name.text;
  Frame frame = frame_of(recorder, record);
  frame.x = recorder->positions;
  frame.v = (float(*)[3])record->report.v;
  memcpy(frame.x, record->report.x, (size_t)frame.atom_count * sizeof frame.x[0]);
  TRY(make_whole(input, &frame, error));
  TRY(structure_encode(name, &frame, &input->topology, parameters_periodic_dimensions(&input->parameters),
                       begin(recorder), error));
  /* Job chains take the structure to mean that all else is there. */
  TRY(outputs_sync(outputs, error));
  /* Each job of a chain ends a finished run again, and would use up its backups. */
  if (recorder->resumed && file_holds(name, &recorder->bytes)) return file_replace(name, &recorder->bytes, NULL, error);
  return replace_with_backup(outputs, name, &recorder->bytes, error);
}

saltus_status recorder_write(Recorder *recorder, const Record *record, saltus_error *error) {
  static const struct {
    int actions;
    saltus_status (*write)(Recorder *, const Record *, saltus_error *);
  } formats[] = {{RECORD_XTC, write_xtc},         {ANY_TRR, write_trr},
                 {RECORD_HISTORY, write_history}, {RECORD_EDR | RECORD_BLOCKS, write_edr},
                 {RECORD_LOG, write_log},         {ANY_ENERGIES, write_news},
                 {RECORD_SERIES, write_series},   {RECORD_STRUCTURE, write_structure}};
  const int64_t step = record->report.step;
  if (record->actions & ANY_ENERGIES) {
    TRY(energy_table_fill(recorder->table, record->report.energies, record->report.readings, step, recorder->values,
                          error));
  }
  /* A checkpoint knows nothing of its own step, which a resumed run does again. */
  count_steps_before(recorder, step);
  const char *checkpoint = recorder->outputs->of[OUTPUT_CHECKPOINT].file.name.text;
  if (record->actions & RECORD_CHECKPOINT) TRY(recorder_save(recorder, record, checkpoint, error));
  if (record->actions & RECORD_RESERVE) TRY(keep_reserve(recorder, record, error));
  if (record->actions & RECORD_SUM) add_to_sums(recorder, step);
  TRY(sampler_add(&recorder->sampler, recorder->input, record->actions, record->time, &record->report, error));
  if (record->actions) count_steps_before(recorder, step + 1);

  recorder->blocks.count = 0;
  recorder->blocks.layout.size = recorder->blocks.values.size = 0;
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    if (record->actions & formats[i].actions) TRY(formats[i].write(recorder, record, error));
  }
  if (!record->remark) return SALTUS_OK;
  buffer_printf(begin(recorder), "%s\n", record->remark);
  return flush(recorder, OUTPUT_LOG, error);
}
