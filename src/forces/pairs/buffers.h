/* How far beyond the cut-off a pair list must reach, for the input's tolerances. */
#ifndef SALTUS_FORCES_PAIRS_BUFFERS_H
#define SALTUS_FORCES_PAIRS_BUFFERS_H

#include "base/arena.h"
#include "model/state.h"

typedef struct BufferModel BufferModel;

/* What a list misses, as estimated for atoms that move freely at the run's temperature. */
typedef struct ListError {
  double drift;    /* kJ/(mol ps) an atom, as verlet-buffer-tolerance */
  double pressure; /* bar, as verlet-buffer-pressure-tolerance */
} ListError;

saltus_status buffers_create(const RunInput *input, Arena *arena, BufferModel **model, saltus_error *error);

/* Raises the temperature of later estimates to at least this. */
void buffers_heat(BufferModel *model, double temperature);

/* The limits that lists must keep: the input's tolerances, or what its own rlist and nstlist stand for. */
ListError buffers_tolerance(const BufferModel *model);

/* For a list that holds just the atom pairs within `radius`, and is made anew every `interval` steps. */
ListError buffers_error(const BufferModel *model, int interval, double radius);

/* The least radius at which such a list uses no more than `share` of each tolerance. The cut-off for an interval of 1.
 */
double buffers_radius(const BufferModel *model, int interval, double share);

/* What decides a list's error, of all that a caller may set after the model was made. */
typedef struct Conditions {
  double temperature; /* less what chance may have added to that of the velocities */
  double compression; /* the model's volume over the box's, and at least 1 */
} Conditions;
Conditions buffers_conditions(const BufferModel *model, const RunInput *input);

/* Whether such a list would use no more than `share` of each tolerance in these conditions. */
bool buffers_suffice(const BufferModel *model, Conditions conditions, int interval, double radius, double share);

#endif
