/* Turns reports into the bytes of a run's files. */
#pragma once

#include <stdatomic.h>

#include "output/sampler.h"
#include "output/start.h"

/* What to do with a report. */
enum {
  RECORD_SERIES = (1 << MAX_SERIES) - 1, /* see output/series.h */
  RECORD_XTC = 1 << MAX_SERIES,
  RECORD_TRR_X = RECORD_XTC << 1,
  RECORD_TRR_V = RECORD_XTC << 2,
  RECORD_TRR_F = RECORD_XTC << 3,
  RECORD_SUM = RECORD_XTC << 4, /* count its energies towards the averages */
  RECORD_EDR = RECORD_XTC << 5,
  RECORD_LOG = RECORD_XTC << 6,
  RECORD_CHECKPOINT = RECORD_XTC << 7,
  RECORD_STRUCTURE = RECORD_XTC << 8,
  RECORD_RESERVE = RECORD_XTC << 9,  /* a checkpoint that stays in memory until recorder_save_reserve */
  RECORD_HISTORY = RECORD_XTC << 10, /* what modules make of their state */
  RECORD_LAST = RECORD_XTC << 11,    /* no action: the run ends with this step */
  RECORD_BLOCKS = RECORD_XTC << 12   /* some module has blocks for the energy file */
};

/* The REPORT_ bits that these actions need. */
int record_needs(int actions, RunMode mode);

/* What the input's intervals ask of a step of dynamics. */
int record_schedule(const RunInput *input, int named_series, int64_t step, bool last);

typedef struct Record {
  int actions;
  double time;
  Report report;
  const char *remark;     /* lines for the log, or NULL */
  const char *side_files; /* for a checkpoint: see output/side_files.h; or NULL */
} Record;

typedef struct Recorder {
  const RunInput *input;
  const Settings *settings;
  const EnergyTable *table;
  Outputs *outputs;
  RunMode mode;
  int part;
  bool numbers_checkpoints, renews_checkpoint; /* they go to NAME_stepN.cpt, to NAME.cpt, or to both */
  bool keeps_previous; /* the outputs were cut back to NAME_prev.cpt, so the NAME.cpt that is there is of no use */
  const atomic_int *stop_requests; /* NULL unless it gets reserves */

  bool resumed;
  EnergySums sums;
  Sampler sampler;
  Averages averages;
  int64_t next_step; /* the first that `sums` has not counted */
  double *values, *summed_values;
  float (*positions)[3]; /* room for all atoms */
  Buffer bytes, trailer, reserve;
  EnergyBlocks blocks; /* for this step's energy frame */
  int64_t reserve_step;
  _Atomic int64_t saved_step; /* of the last checkpoint on disk; any thread may read it */
} Recorder;

/* The caller fills in the fields down to stop_requests, and zeroes the rest. */
saltus_status recorder_prepare(Recorder *recorder, const Start *start, Arena *arena, saltus_error *error);
void recorder_release(Recorder *recorder);

/* Records come in the order of their steps. */
saltus_status recorder_write(Recorder *recorder, const Record *record, saltus_error *error);

/* Only the checkpoint, under this name. It needs no other output. */
saltus_status recorder_save(Recorder *recorder, const Record *record, const char *name, saltus_error *error);

/* Writes the reserve, if it is newer than the last checkpoint. */
saltus_status recorder_save_reserve(Recorder *recorder, saltus_error *error);
