#include "run/options.h"

#include "model/method_table.h"

#define DEFAULT_NAME(option, flag, name, ...) [SALTUS_RUN_##option] = (name),
static const char *const SERIES_NAMES[] = {OUTPUT_ROWS(DEFAULT_NAME)};

static void say_nothing(void *self, const char *text) {
  (void)self;
  (void)text;
}

RunOptions run_default_options(void) {
  RunOptions options = {.files = {.input = "topol.tpr",
                                  .output = {[OUTPUT_LOG] = "md.log",
                                             [OUTPUT_XTC] = "traj_comp.xtc",
                                             [OUTPUT_TRR] = "traj.trr",
                                             [OUTPUT_EDR] = "ener.edr",
                                             [OUTPUT_STRUCTURE] = "confout.gro",
                                             [OUTPUT_CHECKPOINT] = "state.cpt"},
                                  .max_backups = 99,
                                  .methods.awh = "awhinit.xvg",
                                  .folder = "",
                                  .steps = STEPS_FROM_INPUT},
                        .checkpoint_minutes = 15,
                        .write_final = true,
                        .tune_pme = true,
                        .reset_step = -1,
                        .progress_interval = 100,
                        .preamble = "",
                        .exchange.seed = SEED_FROM_INPUT,
                        .console.say = say_nothing};
  for (int s = 0; s < MAX_SERIES; s++)
    options.files.output[OUTPUT_SERIES + s] = modules_series(s) ? SERIES_NAMES[modules_series(s)->option] : NULL;
  return options;
}
