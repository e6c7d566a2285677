#include "run/host.h"

#include "output/side_files.h"

static saltus_status join_peers(Run *run, saltus_error *error) {
  Member *member = run->options->member;
  const int count = member->group->count;
  if (ranks_count(member->group->leaders) != count) {
    if (!run->host->needs_peers) return members_wait(member, error);
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                "%s needs a process for each simulation, and a %s that was built with MPI. Start Saltus with "
                "mpirun -np %d.",
                run->host->needs_peers, run->host->name, count);
  }
  run->peers = member->group->leaders;
  return run_join_lockstep(run, error);
}

saltus_status host_open(Run *run, saltus_error *error) {
  const RunOptions *options = run->options;
  Member *member = options->member;
  const HostSetup setup = {.input = &run->input,
                           .folder = options->files.folder,
                           .member = member ? member->index : 0,
                           .member_count = member ? member->group->count : 0,
                           .exchange_interval = options->exchange.interval,
                           .evaluate_only = run->mode == MODE_RERUN};
  FOR_ACTIVE_MODULES(m, &run->input) {
    if (!MODULES[m]->open_host) continue;
    ALLOCATE(&run->arena, run->host, 1, error);
    TRY(MODULES[m]->open_host(&setup, &run->arena, run->host, error));
  }
  if (!run->host || setup.member_count < 2) return SALTUS_OK;
  int needs_peers = run->host->needs_peers != NULL;
  TRY(members_vote(member, &needs_peers, error));
  return needs_peers ? join_peers(run, error) : SALTUS_OK;
}

saltus_status host_check_appending(const Run *run, saltus_error *error) {
  const FileOptions *files = &run->options->files;
  if (!run->start.appending || !run->start.side_files) return SALTUS_OK;
  if (run->host) return side_files_check(files->folder, run->start.side_files, error);
  return FAIL(error, SALTUS_ERROR_ARGUMENT,
              "%s is from a run with -plumed. Give that flag again, or go on without it in new files, with -noappend.",
              files->resume_from);
}

/* Members may read each other's files, so all are cut before any starts. */
saltus_status host_start(Run *run, saltus_error *error) {
  Start *start = &run->start;
  if (!run->host && !start->side_files) return SALTUS_OK;
  if (start->resumed && start->origin.step < start->step) start->origin = start->checkpoint.state;
  if (!run->host) return SALTUS_OK;
  TRY(members_wait(run->options->member, error));
  if (start->side_files) TRY(side_files_cut(run->options->files.folder, start->side_files, &run->remarks, error));
  TRY(members_wait(run->options->member, error));
  run->host_has_started = true;
  return run->host->start(run->host->self, start->resumed, run->peers, error);
}

saltus_status host_record(Run *run, Record *record, bool is_last, saltus_error *error) {
  HostMethod *host = run->host;
  Buffer *text = &run->host_text;
  if (!host) return SALTUS_OK;
  const bool saves = record->actions & RECORD_CHECKPOINT;
  if (saves || is_last) TRY(host->flush(host->self, is_last, error));
  text->size = 0;
  host->take_log(host->self, text);
  if (text->size > 0) {
    TRY(buffer_terminate(text, error));
    const Record note = {.report.step = record->report.step, .remark = (const char *)text->data};
    TRY(output_thread_submit(run->output_thread, &note, error));
  }
  if (!saves) return SALTUS_OK;
  text->size = 0;
  TRY(side_files_list(run->options->files.folder, (const char *)host->files.data, text, error));
  record->side_files = (const char *)text->data;
  return SALTUS_OK;
}

void host_pass_on_failure(const Run *run, const saltus_error *failure) {
  if (run->host_has_started && run->peers && !run->lockstep->failed_with_another) ranks_alarm(run->peers, failure);
}
