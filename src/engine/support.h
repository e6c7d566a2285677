/* The rules of what Saltus can run. They are gone through with an input, to refuse it, or with none, to be listed. */
#ifndef SALTUS_ENGINE_SUPPORT_H
#define SALTUS_ENGINE_SUPPORT_H

#include <stdio.h>

#include "model/state.h"

/* An option with named values. */
typedef struct Choice {
  const char *option;
  const char *const *names;
  int count;
  unsigned supported; /* a bit for each value */
  unsigned asked;     /* the same, for those of the input that matter */
} Choice;

/* A setting, or a combination of them, that is refused. */
typedef struct Limit {
  const char *what;
  bool asked;
} Limit;

typedef struct Judge {
  void *self;
  void (*choice)(void *self, Choice choice);
  void (*limit)(void *self, const char *topic, Limit limit);
  /* `perturbable`: its two states may differ. */
  void (*interaction)(void *self, InteractionType type, bool supported, bool perturbable);
} Judge;

/* Shows the judge every rule, whatever the input. */
void support_go_through(const RunInput *input, bool evaluate_only, const Judge *judge);

/* The limits that only a system on several ranks has. */
void support_go_through_ranks(const RunInput *input, const Judge *judge);
saltus_status support_check_ranks(const RunInput *input, bool audit, saltus_error *error);

/* The page docs/support.md. */
void support_print_page(FILE *out);

#endif
