/* dynamics/move_tile.h on a GPU. */
#include "dynamics/move_tile.h"

PROGRAM(move, move_tiles)
