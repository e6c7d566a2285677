/* Finding out that a launcher started several ranks, and loading the module for them. */
#ifndef SALTUS_RANKS_LAUNCHER_H
#define SALTUS_RANKS_LAUNCHER_H

#include "ranks/transport.h"

/* NULL for a process on its own. */
saltus_status launcher_find_transport(const Transport **transport, saltus_error *error);

#endif
