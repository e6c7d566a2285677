/* How far beyond the cut-off a pair list must reach, if the atoms move as they would at some temperature. */
#pragma once

#include "pairlist/buffers/atom_classes.h"
#include "pairlist/buffers/conditions.h"

typedef struct ListError {
  double drift;    /* kJ/(mol ps) an atom, as verlet-buffer-tolerance */
  double pressure; /* bar, as verlet-buffer-pressure-tolerance */
} ListError;

/* Estimates follow `temperature`, which a caller may change. */
typedef struct BufferModel {
  const Parameters *parameters;
  PairTail tail;
  AtomClasses classes;
  double cutoff, temperature;
  Density density;
  ListError tolerance; /* the input's, or what its own rlist and nstlist stand for */
} BufferModel;

saltus_status buffers_create(const RunInput *input, const Splitting *splitting, Arena *arena, BufferModel *model,
                             saltus_error *error);

/* For a list that holds just the atom pairs within `radius`, and is made anew every `interval` steps. Coulomb's buffer
 * is larger by `excess` than that of Lennard-Jones, which takes a far shell. */
ListError buffers_error(const BufferModel *model, int interval, double radius, double excess);

/* The least radius at which such a list uses no more than `share` of each tolerance. */
double buffers_radius(const BufferModel *model, int interval, double excess, double share);

/* How far any one atom may move while such a list lives. At the model's temperature, none gets that far. */
double buffers_displacement_limit(const BufferModel *model, int interval, double radius);
