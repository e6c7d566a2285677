#include "methods/plumed/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct PlumedHandler {
  void *self;
  void (*catch_exception)(void *self, int code, const char *message, const void *details);
} PlumedHandler;

/* The start of `plumed_symbol_table`, as Plumed.h documents it. The last member came with version 2, in PLUMED 2.5. */
typedef struct PlumedSymbols {
  int version;
  void *(*create)(void);
  void (*command_that_throws)(void *handle, const char *command, const void *value);
  void (*finalise)(void *handle);
  void (*command)(void *handle, const char *command, const void *value, PlumedHandler handler);
} PlumedSymbols;

/* The working folder is the process's, and so is this. */
static struct {
  pthread_mutex_t mutex;
  const PlumedObject *owner; /* whose folder it is, or NULL */
} working = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* It stays loaded. Libraries that the input LOADs need its symbols. */
static saltus_status find_symbols(const PlumedSymbols **symbols, saltus_error *error) {
  /* NOLINTBEGIN(concurrency-mt-unsafe): nothing sets a variable any more, and each thread has its own dlerror */
  const char *named = getenv("PLUMED_KERNEL");
  const char *name = named && *named ? named : "libplumedKernel.so";
  void *library = dlopen(name, RTLD_NOW | RTLD_GLOBAL);
  if (!library) {
    return FAIL(error, SALTUS_ERROR_FILE,
                "Cannot load PLUMED: %s.\nSet PLUMED_KERNEL to the path of libplumedKernel.so.", dlerror());
  }
  /* NOLINTEND(concurrency-mt-unsafe) */
  *symbols = dlsym(library, "plumed_symbol_table");
  if (*symbols && (*symbols)->version >= 2) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_FILE, "%s is not the kernel of PLUMED 2.5 or later. Check PLUMED_KERNEL.", name);
}

void plumed_preload(void) {
  const PlumedSymbols *unused;
  (void)find_symbols(&unused, NULL);
}

saltus_status plumed_open(PlumedObject *object, const char *folder, saltus_error *error) {
  TRY(find_symbols(&object->symbols, error));
  if (*folder && (object->home = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
    return FAIL(error, SALTUS_ERROR_FILE, "Cannot open the working folder: %s.", errno_text(errno).text);
  object->folder = folder;
  object->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  object->log = open_memstream(&object->logged, &object->logged_bytes);
  if (!object->locale || !object->log) return FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  pthread_mutex_lock(&working.mutex);
  object->handle = object->symbols->create();
  pthread_mutex_unlock(&working.mutex);
  return SALTUS_OK;
}

void plumed_close(PlumedObject *object) {
  if (object->handle) {
    plumed_enter(object);
    plumed_finalise(object);
    (void)plumed_leave(object, NULL);
  }
  pthread_mutex_lock(&working.mutex);
  if (working.owner == object && fchdir(object->home) == 0) working.owner = NULL;
  if (object->log) (void)fclose(object->log);
  pthread_mutex_unlock(&working.mutex);
  if (object->folder && *object->folder) (void)close(object->home);
  if (object->locale) freelocale(object->locale);
  free(object->logged);
}

void plumed_enter(PlumedObject *object) {
  pthread_mutex_lock(&working.mutex);
  object->callers_locale = uselocale(object->locale);
  object->failure.status = SALTUS_OK;
  if (!*object->folder || working.owner == object) return;
  if (chdir(object->folder) == 0) {
    working.owner = object;
  } else {
    error_set(&object->failure, SALTUS_ERROR_FILE, "Cannot enter %s: %s.", object->folder, errno_text(errno).text);
  }
}

/* PLUMED's messages have empty lines around them. */
static void catch_exception(void *self, int code, const char *message, const void *details) {
  (void)code;
  (void)details;
  message += strspn(message, "\n");
  size_t length = strlen(message);
  while (length > 0 && message[length - 1] == '\n') length--;
  error_set(self, SALTUS_ERROR_ARGUMENT, "PLUMED failed:\n%.*s", (int)length, message);
}

void plumed_command(PlumedObject *object, const char *command, const void *value) {
  if (object->failure.status == SALTUS_OK)
    object->symbols->command(object->handle, command, value, (PlumedHandler){&object->failure, catch_exception});
}

void plumed_finalise(PlumedObject *object) {
  object->symbols->finalise(object->handle);
  object->handle = NULL;
}

saltus_status plumed_leave(PlumedObject *object, saltus_error *error) {
  uselocale(object->callers_locale);
  pthread_mutex_unlock(&working.mutex);
  return error_pass_on(&object->failure, error);
}

/* Another thread may be flushing all streams. */
void plumed_take_log(PlumedObject *object, Buffer *out) {
  pthread_mutex_lock(&working.mutex);
  if (fflush(object->log) == 0 && object->logged_bytes > 0) {
    buffer_append(out, object->logged, object->logged_bytes);
    (void)fseek(object->log, 0, SEEK_SET);
  }
  pthread_mutex_unlock(&working.mutex);
}
