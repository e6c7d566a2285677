#include "methods/pull/references.h"

#include "base/demand.h"
#include "formats/pull_input.h"
#include "formats/size_limits.h"

static size_t count_references(const RunInput *input) {
  return (size_t)pull_input(&input->parameters)->ncoords;
}

static void read_references(const RunInput *input, double time, double *values) {
  const PullCoord *coords = pull_input(&input->parameters)->coords;
  for (size_t c = 0; c < count_references(input); c++) values[c] = coords[c].init + coords[c].rate * time;
}

static saltus_status check_references(const RunInput *input, const double *old, const double *values,
                                      saltus_error *error) {
  for (size_t c = 0; c < count_references(input); c++) {
    const PullType type = pull_input(&input->parameters)->coords[c].type;
    TRY(demand_range(values[c], -MAX_COORDINATE, MAX_COORDINATE, "reference", "pull coordinate", (int64_t)c, error));
    DEMAND(values[c] == old[c] || (type != PULL_TYPE_CONSTANT_FORCE && type != PULL_TYPE_EXTERNAL_POTENTIAL), error,
           "Pull coordinate %zu is of the type %s, which has none.", c, pull_type_names[type]);
  }
  return SALTUS_OK;
}

static void write_references(RunInput *input, double time, const double *values) {
  PullCoord *coords = pull_input(&input->parameters)->coords;
  for (size_t c = 0; c < count_references(input); c++) coords[c].init = values[c] - coords[c].rate * time;
}

const ModuleSetting pull_references = {SALTUS_PARAMETER_PULL_REFERENCES,
                                       "pull references",
                                       count_references,
                                       read_references,
                                       check_references,
                                       write_references};
