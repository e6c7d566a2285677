/* A run's dealings with its method on the host (methods/host.h). A run may have none. */
#pragma once

#include "run/run.h"

/* Once the run knows its start. Changes no file. */
saltus_status host_open(Run *run, saltus_error *error);
/* Once the start is final. Outputs go on only under the bias that they began with, so this also refuses a run that has
 * lost its method. */
saltus_status host_check_appending(const Run *run, saltus_error *error);
/* When nothing else can refuse the run: takes the method's files back to the checkpoint, and starts it. */
saltus_status host_start(Run *run, saltus_error *error);

/* With the method idle after the record's step, and before that is submitted. `is_last`: no step follows. */
saltus_status host_record(Run *run, Record *record, bool is_last, saltus_error *error);

/* Members that wait for this one within their methods would never learn that it has failed. */
void host_pass_on_failure(const Run *run, const saltus_error *failure);
