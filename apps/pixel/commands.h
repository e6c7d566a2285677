/* What saltus-pixel does for a command line. */
#ifndef SALTUS_PIXEL_COMMANDS_H
#define SALTUS_PIXEL_COMMANDS_H

#include "options.h"

saltus_status command_run(const Options *options, saltus_error *error);

#endif
