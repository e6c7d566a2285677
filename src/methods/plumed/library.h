/* One PLUMED, from its kernel library, which is opened at run time.
 *
 * PLUMED opens its files from the working folder, and a process has only one. So each use of it lies between
 * plumed_enter and plumed_leave, where no other thread is. */
#pragma once

#include <locale.h>
#include <stdio.h>

#include "formats/buffer.h"

/* Starts as zeros. */
typedef struct PlumedObject {
  const struct PlumedSymbols *symbols;
  void *handle;
  const char *folder; /* or "" for the process's own */
  int home;           /* with a folder: a descriptor of that one */
  locale_t locale, callers_locale;
  FILE *log;
  char *logged;
  size_t logged_bytes;
  saltus_error failure; /* the first since plumed_enter */
} PlumedObject;

/* Call it before a driver starts. A process has one libstdc++, the first that is asked for, and PLUMED often brings a
 * newer one than the system's. A failure is left for plumed_open to report. */
void plumed_preload(void);

/* Close it after a failure too. */
saltus_status plumed_open(PlumedObject *object, const char *folder, saltus_error *error);
void plumed_close(PlumedObject *object);

void plumed_enter(PlumedObject *object);
/* Does nothing after a failure. PLUMED keeps the addresses of arrays, and may write to them. */
void plumed_command(PlumedObject *object, const char *command, const void *value);
/* PLUMED closes its files, and sums up in its log. No command may follow. */
void plumed_finalise(PlumedObject *object);
/* Gives the first failure, in PLUMED's words. */
saltus_status plumed_leave(PlumedObject *object, saltus_error *error);

/* Appends what PLUMED has logged since the last call. */
void plumed_take_log(PlumedObject *object, Buffer *out);
