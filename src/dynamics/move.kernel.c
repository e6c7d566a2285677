/* dynamics/move_tile.h on a GPU. */
#include "dynamics/move_tile.h"

FUNCTION void run_kick(const MoveConstants *constants, Tile tile, GLOBAL const int *slots, Atoms atoms, Move move,
                       GLOBAL Status *status) {
  kick_tile(constants, tile, slots, atoms, move, status);
}

FUNCTION void run_units(const Solver *solver, Tile tile, Unit own_unit, Move move, bool after_kick) {
  for (int i = 0; i < TILE_UNITS; i += TILE_THREADS)
    constrain_unit(solver, tile, i == 0 ? own_unit : unit_at(solver, i + THREAD), i + THREAD, move, after_kick);
}

FUNCTION void run_drift(const MoveConstants *constants, Tile tile, Atoms atoms, Move move, bool stirred,
                        const Vec *unstirred) {
  drift_tile(constants, tile, atoms, move, stirred, unstirred);
}

PROGRAM(move, move_tiles)
