/* Moves all atoms under their constraints, for integrators and minimisers alike. */
#ifndef SALTUS_DYNAMICS_MOVER_H
#define SALTUS_DYNAMICS_MOVER_H

#include "dynamics/move.h"
#include "space/system.h"

typedef struct Mover {
  System *system;
  const float *mass;
  saltus_buffer *v, *old_v; /* float4: velocity and inverse mass, which is 0 for a massless particle */
  saltus_buffer *stress;    /* Stress, after a move with MOVE_STRESS */
  int stress_count, water_count, lincs_count;

  /* The owner may set these. */
  saltus_buffer *status;               /* for faults; at first the system's */
  saltus_buffer *group, *group_retain; /* for MOVE_GROUP_RETAIN */
  saltus_buffer *expiring;             /* for MOVE_EXPIRE */

  MoveConstants constants;
  int tile_count, most_coupled, first_large, large_count;
  saltus_buffer *slots, *units, *first_coupled, *coupled, *links, *large_rows;
  saltus_kernel *move_tiles, *large_sets_phase;
} Mover;

/* For a minimiser every mass is 1, and MOVE_PROJECT works. The velocities start as zero. */
saltus_status mover_create(System *system, bool for_minimiser, Mover *mover, saltus_error *error);

/* NULL means zeros. Waits. */
saltus_status mover_set_velocities(Mover *mover, const float (*v)[3], saltus_error *error);

/* A move over `dt` that keeps the velocities, has no kick, and faults beyond a nanometre. */
Move mover_coasting(double dt);

/* Leaves the system's forces zero. Only enqueues: one launch, unless a coupled set is larger than a tile. */
saltus_status mover_move(Mover *mover, Queue queue, Move move, saltus_error *error);

/* Brings the positions to the constraints, and keeps the velocities. Leaves the forces zero. */
saltus_status mover_constrain_positions(Mover *mover, Queue queue, saltus_error *error);

#endif
