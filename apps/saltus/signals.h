/* Turns signals into the requests that a run reads. */
#ifndef SALTUS_APP_SIGNALS_H
#define SALTUS_APP_SIGNALS_H

#include "run/run.h"

/* Installs the handlers for the rest of the process, and points the console's counts at theirs. */
void signals_install(Console *console);

#endif
