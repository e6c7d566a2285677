/* Which files a run reads and writes, and for how many steps. */
#pragma once

#include "engine/modules.h"

/* The outputs that grow as the run goes come first, in a checkpoint's order. */
typedef enum OutputKind {
  OUTPUT_LOG,
  OUTPUT_XTC,
  OUTPUT_TRR,
  OUTPUT_EDR,
  OUTPUT_SERIES, /* the first of modules_series */
  OUTPUT_GROWING_COUNT = OUTPUT_SERIES + MAX_SERIES,
  OUTPUT_STRUCTURE = OUTPUT_GROWING_COUNT,
  OUTPUT_CHECKPOINT,
  OUTPUT_COUNT
} OutputKind;

typedef enum Appending { APPEND_IF_RESUMED, APPEND_ALWAYS, APPEND_NEVER } Appending;

enum { STEPS_ENDLESS = -1, STEPS_FROM_INPUT = -2 };

typedef struct FileOptions {
  const char *input;
  const char *resume_from;          /* a checkpoint, which need not exist; or NULL */
  const char *rerun;                /* a trajectory, or NULL */
  const char *plumed;               /* its input, from the folder; or NULL */
  const char *data;                 /* what a method has read, and will at each restart; or NULL */
  const char *output[OUTPUT_COUNT]; /* NULL for a series that has no flag */
  const char *folder; /* "", or what relative names start with. A checkpoint lists its files without it. */
  MethodFiles methods;
  Appending appending;
  int max_backups;  /* not positive: overwrite */
  int named_series; /* a bit for each series that the user named */
  int64_t steps;    /* counted from the start or the checkpoint; or a STEPS_ value */
} FileOptions;
