/* The modules' .xvg files. A set of them has bit s for modules_series(s), which is output OUTPUT_SERIES + s. */
#pragma once

#include "output/averages.h"
#include "output/energy_table.h"
#include "output/outputs.h"

/* Whether `step` is a multiple of an interval from the input, where 0 means never. */
static inline bool is_due(int64_t step, int interval) {
  return interval > 0 && step % interval == 0;
}

/* Marks the series that the run writes as used. Those that have no name of their own get one, in `names`. */
void series_choose(const RunInput *input, RunMode mode, FileOptions *options, Path names[OUTPUT_COUNT],
                   Outputs *outputs);

/* Those that have a row at this step, or count it towards an average. See FileOptions for `named`. */
int series_due(const RunInput *input, RunMode mode, int named, int64_t step);

/* The REPORT_ bits that their rows need. */
int series_needs(int set);

/* Whether its rows go into the energy file, and it has no file of its own. */
bool series_is_sampled(const RunInput *input, int index);

/* What a row is made from. */
Columns series_row(const RunInput *input, int index, double time, const Report *report);

/* Refuses to go on in a file whose header, if Saltus wrote it, would misname this input's rows. */
saltus_status series_check_continued(const RunInput *input, const Outputs *outputs, saltus_error *error);

/* Starts each that is still empty. Both use `scratch` for the bytes. */
saltus_status series_begin(const RunInput *input, Outputs *outputs, Buffer *scratch, saltus_error *error);
saltus_status series_write(const RunInput *input, RunMode mode, int set, double time, const Report *report,
                           Averages *averages, Outputs *outputs, Buffer *scratch, saltus_error *error);
