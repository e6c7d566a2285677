/* Fixed point cuts a force that is too large for it. In dynamics that is a blow-up, unless the atom is frozen; and then
 * a frame must still have the true force. */
#pragma once

#include "run/run.h"

bool cut_forces_are_in(const Run *run, const Report *report);

/* Gives a record of dynamics true forces, which hold until the next call; or if there are none, a remark in their
 * place. */
saltus_status cut_forces_mend(Run *run, Record *record, saltus_error *error);

/* After a change of the input. */
void cut_forces_forget(Run *run);
