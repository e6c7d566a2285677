/* Runs a simulation on the device under test, and keeps what it reports. */
#pragma once

#include "engine/simulation.h"
#include "support/mixture.h"

typedef struct Shot {
  int64_t step;
  Box box;
  float (*x)[3], (*v)[3], (*f)[3]; /* f is NULL unless it was asked for */
  Energies energies;
} Shot;

/* Zero means the default that the comment gives. */
typedef struct Script {
  int steps;               /* from the first to the last, which always has a shot */
  int every;               /* 1: shots are at the multiples of this */
  int contents;            /* REPORT_ENERGIES and REPORT_F: what a shot has beside x and v */
  int threads;             /* 1 */
  int list_interval;       /* the engine's choice */
  const State *start;      /* the input's; any other counts as a checkpoint's */
  struct HostMethod *host; /* none */
} Script;

typedef struct Film {
  int count, atom_count;
  Shot *shots;
  int list_interval;
  State last;   /* as a checkpoint of the last step would have it */
  State origin; /* of the last step but one: a run from here repeats the rest */
} Film;

Film film_run(Arena *arena, const RunInput *input, Script script);

/* Forces and energies at these positions, with no dynamics. */
Shot film_still(Arena *arena, const RunInput *input, const Box *box, const float (*x)[3]);

/* A copy that outlives the report. */
Shot shot_of(Arena *arena, const Report *report, int count);

/* From one atom to the nearest image of another. */
void shot_difference(const Shot *shot, int to, int from, double d[3]);

/* The films have the same bits in each shot of `part`. */
void film_expect_same(const Film *whole, const Film *part);

/* Runs the script, and expects the same bits with another number of threads and from the film's origin. */
Film film_run_repeatably(Arena *arena, const RunInput *input, Script script);

/* For an Observer. Dynamics then go on until they fail. */
int film_wants_nothing(void *self, int64_t step);

const char *film_device(void);

/* From now on, simulations are led by this rank, or with NULL are alone again. */
void film_share(Ranks *ranks, Split split);

/* From now on, simulations that are alone may use these too. */
void film_add_gpus(GpuList more);

/* From now on, simulations have this splitting of the Ewald sum, or with zeros their input's again. */
void film_split_coulomb(Splitting splitting);

/* With those three, the device and one thread. */
SimulationOptions film_options(void);

/* A test program's main: `program [DEVICE [PATTERN]]` runs the tests whose names match, by default all on cpu.
 * Returns 77 if the device cannot be opened. */
int film_main(int argc, char **argv, const struct CMUnitTest *tests, size_t count);
