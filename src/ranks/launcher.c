#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-*): for dladdr */
#include "ranks/launcher.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/arena.h"

#define TEXT(name) #name
#define NAME_OF(macro) TEXT(macro)

/* Of Open MPI, of MPICH and its kin, and of srun. The first that is set counts. A batch script has only SLURM_NTASKS.
 */
static const char *const SIZE_VARIABLES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};

static long launched_count(void) {
  for (size_t v = 0; v < COUNT_OF(SIZE_VARIABLES); v++) {
    const char *value = getenv(SIZE_VARIABLES[v]);
    if (value) return strtol(value, NULL, 10);
  }
  return 1;
}

/* The program or shared library that this code is in. */
static const char *own_file(void) {
  Dl_info own = {0};
  Dl_info program = {0};
  dladdr((const void *)SIZE_VARIABLES, &own);
  dladdr((void *)getauxval(AT_PHDR), &program); /* NOLINT(performance-no-int-to-ptr) */
  return own.dli_fbase == program.dli_fbase ? "/proc/self/exe" : own.dli_fname;
}

saltus_status launcher_find_transport(const Transport **transport, saltus_error *error) {
  *transport = NULL;
  const long count = launched_count();
  if (count < 2) return SALTUS_OK;
  char folder[PATH_MAX];
  if (!realpath(own_file(), folder)) return FAIL(error, SALTUS_ERROR_FILE, "Saltus cannot find its own file.");
  *strrchr(folder, '/') = 0;
  /* Beside that file, as in a build or a wheel; or where it is installed, seen from the command. */
  const char *const places[] = {".", SALTUS_LIBRARIES_FROM_COMMAND};
  for (size_t p = 0; p < COUNT_OF(places); p++) {
    char file[2 * PATH_MAX];
    char found[PATH_MAX];
    (void)snprintf(file, sizeof file, "%s/%s/libsaltus-mpi.so", folder, places[p]);
    if (!realpath(file, found)) continue;
    /* Open MPI's own modules need its symbols. */
    void *module = dlopen(found, RTLD_NOW | RTLD_GLOBAL);
    *transport = module ? dlsym(module, NAME_OF(TRANSPORT_SYMBOL)) : NULL;
    return *transport ? SALTUS_OK : FAIL(error, SALTUS_ERROR_FILE, "MPI cannot be loaded: %s", dlerror());
  }
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
              "%ld ranks were started, but this Saltus was built without MPI. Install Open MPI or MPICH with its "
              "headers and build again, or start one process.",
              count);
}
