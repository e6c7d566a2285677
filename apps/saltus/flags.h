/* Command lines in GROMACS's style, read by a table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

typedef enum FlagKind {
  FLAG_SWITCH, /* -x, -nox, -x yes, -x no */
  FLAG_INTEGER,
  FLAG_LEVEL, /* an integer that is 1 if it is left out */
  FLAG_REAL,
  FLAG_VECTOR, /* one or three reals */
  FLAG_CHOICE,
  FLAG_TEXT,
  FLAG_FILE, /* its value may be left out */
  FLAG_FILES
} FlagKind;

typedef enum FlagUse { FLAG_HONOURED, FLAG_IGNORED, FLAG_REFUSED } FlagUse;

typedef struct Flag {
  const char *name;
  FlagKind kind;
  FlagUse use;
  const char *preset; /* the value when it is not given, as a user would write it; or NULL */
  const char *help;
  const char *choices; /* between bars, "auto|cpu|gpu"; any unambiguous start of one will do */
  int64_t least, most; /* of an integer; a `most` of 0 means INT_MAX */
} Flag;

typedef struct FlagValue {
  bool given;
  int64_t integer; /* also a switch's 0 or 1, and the position of a choice */
  double real;
  const char *text; /* as written; NULL for a file without a name */
  int word_count;   /* all the values, as written */
  char **words;
} FlagValue;

/* Fills in a value for each flag. The words before the flags go to `operands`, unless that is NULL. */
saltus_status flags_parse(const Flag *flags, int flag_count, int word_count, char **words, FlagValue *values,
                          FlagValue *operands, saltus_error *error);

/* Fails if the values ask for a refused flag. */
saltus_status flags_refuse(const Flag *flags, int flag_count, const FlagValue *values, saltus_error *error);

/* 1 for a word that means yes, 0 for no, and -1 for any other. */
int flags_truth_of(const char *word);

/* After `usage`, describes the honoured flags and lists the others, on standard output. Returns the exit status. */
int flags_print_help(const char *usage, const Flag *flags, int flag_count);
