/* A method with a section of its own in a .tpr declares here what GROMACS's files hold of it. The reader of run inputs,
 * the log's parameters and the checkpoints go by these declarations. model/method_table.h lists them. */
#pragma once

#include "formats/buffer.h"
#include "model/state.h"

/* A module's state that has a place in GROMACS's checkpoints. It has NaN for what GROMACS did not work out. */
typedef struct StoredState {
  const char *name; /* the module's for it, like the version */
  int version;
  bool (*is_kept)(const Parameters *p);
  int bit;                     /* among the entries of the state */
  const char *element, *array; /* keys in the modular simulator's tree, which has them even if nothing is kept */
} StoredState;

struct TprFile;

/* Only the first two are needed. */
typedef struct MethodFormat {
  const char *name; /* of its switch in an .mdp file, and of its forces among mts-level2-forces */
  /* Fills its place in p->method_inputs, if the file has it switched on. Atom numbers are below `atom_count`. */
  saltus_status (*read)(const struct TprFile *file, int atom_count, Parameters *p);
  /* For a method that is on: fails if gmx convert-tpr -n has cut out atoms that it names. */
  saltus_status (*check_subset)(const RunInput *input, saltus_error *error);
  /* Likewise: its lines in the log, after that of its switch. */
  void (*write)(const Parameters *p, Buffer *out);
  const StoredState *state;
} MethodFormat;
