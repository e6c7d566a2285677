/* Files that another program appends to during a run, such as PLUMED's hills. A checkpoint lists them, and a run that
 * goes on from it cuts them back. Names lead from `folder`, as in FileOptions. */
#pragma once

#include "formats/buffer.h"

/* Syncs the files in `names`, a line for each, and appends a line with each one's length, digest and name. */
saltus_status side_files_list(const char *folder, const char *names, Buffer *list, saltus_error *error);

/* Fails if a file has lost what it held, other than by its program's doing. Changes none. */
saltus_status side_files_check(const char *folder, const char *list, saltus_error *error);

/* What is cut off goes to a file of its own. A file that does not begin as it did is left alone, with a remark. */
saltus_status side_files_cut(const char *folder, const char *list, Buffer *remarks, saltus_error *error);
