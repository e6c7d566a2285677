/* Choosing the bins and the size of a part. They follow from the input and the kind of device alone. */
#pragma once

#include "pairlist/clusters.h"

/* Completes `shape`, whose radii are set. */
saltus_status list_shape_choose(const System *system, const Device *device, const Clusters *clusters, Arena *scratch,
                                ListShape *shape, saltus_error *error);

/* Of a block, so that blocks fill a multiprocessor: in twos if their stages fit. */
int list_shape_threads_to_fill(const Device *device, const ListShape *shape);

/* Whether so many atoms are single that pairlist/groups.h pays. */
bool list_shape_wants_groups(const Device *device, const Clusters *clusters);

/* See Pruning. Where it is 1, the few clusters of several atoms are to be taken apart. */
int list_shape_width(const Device *device, const Locals *locals, const Clusters *clusters);
