/* Takes a pair kernel over a list: on a GPU in one launch, and on a CPU in as many as the caller likes. */
#pragma once

#include "forces/pairs/model.h"
#include "pairlist/pair_list.h"

/* The kernels of one model, with its Lennard-Jones table. */
typedef struct Pass {
  saltus_buffer *table;
  float table_scale; /* see PairModel */
  saltus_kernel *forces, *energies;
} Pass;

/* A step's pass over a list. */
typedef struct Sweep {
  PairList *list;
  const Pass *pass;
  StepContext context;
  int prunes;    /* whether the pair kernel first renews the inner lists */
  int next_part; /* on a CPU */
} Sweep;

saltus_status pass_create(const System *system, Device *device, const PairModel *model, const float2 *table, Pass *pass,
                          saltus_error *error);

/* Replaces the table. */
saltus_status pass_store_table(Device *device, int tag_count, const float2 *table, Pass *pass, saltus_error *error);

/* These two are for a CPU. The first takes at most so many parts. */
saltus_status sweep_advance(Sweep *sweep, int parts, saltus_error *error);
bool sweep_has_parts_left(const Sweep *sweep);

/* Takes the rest. Only then do the atoms have the sweep's forces. */
saltus_status sweep_finish(Sweep *sweep, saltus_error *error);
