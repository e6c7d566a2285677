#include "flags.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arena.h"
#include "spelling.h"

enum { HELP_WIDTH = 100 };

static const struct {
  const char *placeholder;
  int least_values, most_values;
} kinds[] = {[FLAG_SWITCH] = {"", 0, 1},   [FLAG_INTEGER] = {"N", 1, 1},    [FLAG_LEVEL] = {"[N]", 0, 1},
             [FLAG_REAL] = {"X", 1, 1},    [FLAG_VECTOR] = {"X Y Z", 1, 3}, [FLAG_CHOICE] = {"", 1, 1},
             [FLAG_TEXT] = {"TEXT", 1, 1}, [FLAG_FILE] = {"[FILE]", 0, 1},  [FLAG_FILES] = {"[FILE...]", 0, INT_MAX}};

static bool read_real(const char *word, double *value) {
  char *end = NULL;
  *value = strtod(word, &end);
  return end != word && *end == '\0' && isfinite(*value);
}

static bool is_flag(const char *word) {
  double number = 0;
  return word[0] == '-' && !read_real(word, &number);
}

int flags_truth_of(const char *word) {
  static const char *const no_then_yes[] = {"no", "yes", "false", "true", "0", "1"};
  for (size_t i = 0; i < COUNT_OF(no_then_yes); i++) {
    if (strcasecmp(word, no_then_yes[i]) == 0) return (int)(i % 2);
  }
  return -1;
}

static saltus_status read_switch(const Flag *flag, const char *word, FlagValue *value, saltus_error *error) {
  value->integer = flags_truth_of(word);
  if (value->integer >= 0) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "-%s takes yes, no or nothing, not '%s'.", flag->name, word);
}

static saltus_status read_integer(const Flag *flag, const char *word, FlagValue *value, saltus_error *error) {
  const int64_t most = flag->most ? flag->most : INT_MAX;
  char *end = NULL;
  errno = 0;
  value->integer = strtoll(word, &end, 10);
  if (end != word && *end == '\0' && errno == 0 && value->integer >= flag->least && value->integer <= most) {
    return SALTUS_OK;
  }
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "-%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'.",
              flag->name, flag->least, most, word);
}

static saltus_status read_choice(const Flag *flag, const char *word, FlagValue *value, saltus_error *error) {
  const size_t typed = strlen(word);
  int matches = 0;
  int position = 0;
  for (const char *choice = flag->choices; *choice; position++) {
    const size_t length = strcspn(choice, "|");
    if (typed > 0 && typed <= length && strncasecmp(choice, word, typed) == 0) {
      value->integer = position;
      if (typed == length) return SALTUS_OK;
      matches++;
    }
    choice += choice[length] ? length + 1 : length;
  }
  if (matches == 1) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "-%s takes one of %s, not '%s'.", flag->name, flag->choices, word);
}

static saltus_status read_value(const Flag *flag, const char *word, FlagValue *value, saltus_error *error) {
  value->text = word;
  switch (flag->kind) {
    case FLAG_SWITCH:
      return read_switch(flag, word, value, error);
    case FLAG_INTEGER:
    case FLAG_LEVEL:
      return read_integer(flag, word, value, error);
    case FLAG_CHOICE:
      return read_choice(flag, word, value, error);
    case FLAG_REAL:
    case FLAG_VECTOR:
      if (read_real(word, &value->real)) return SALTUS_OK;
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "-%s takes a number, not '%s'.", flag->name, word);
    default:
      return *word ? SALTUS_OK : FAIL(error, SALTUS_ERROR_ARGUMENT, "The value of -%s is empty.", flag->name);
  }
}

static saltus_status find_flag(const Flag *flags, int flag_count, const char *word, int *index, bool *negated,
                               saltus_error *error) {
  const char *name = word + (word[1] == '-' ? 2 : 1);
  if (strcmp(name, "help") == 0) name = "h";
  const char *positive = strncmp(name, "no", 2) == 0 ? name + 2 : NULL;
  Nearest plain = {0};
  Nearest negative = {0};
  for (*index = 0; *index < flag_count; ++*index) {
    const Flag *flag = &flags[*index];
    const bool negatable = positive && flag->kind == FLAG_SWITCH;
    *negated = negatable && strcmp(positive, flag->name) == 0;
    if (*negated || strcmp(name, flag->name) == 0) return SALTUS_OK;
    nearest_consider(&plain, name, flag->name);
    if (negatable) nearest_consider(&negative, positive, flag->name);
  }
  const bool with_no = negative.word && negative.distance < plain.distance;
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "There is no flag %s. Did you mean -%s%s?", word, with_no ? "no" : "",
              with_no ? negative.word : plain.word);
}

static saltus_status read_flag(const Flag *flag, bool negated, int count, char **words, FlagValue *value,
                               saltus_error *error) {
  const int most = negated ? 0 : kinds[flag->kind].most_values;
  if (value->given) return FAIL(error, SALTUS_ERROR_ARGUMENT, "-%s is given twice.", flag->name);
  if (count < kinds[flag->kind].least_values)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-%s needs a value.", flag->name);
  if (count > most)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "'%s' is a value too many for -%s.", words[most], flag->name);
  *value = (FlagValue){.given = true, .integer = !negated, .word_count = count, .words = words};
  for (int i = 0; i < count; i++) TRY(read_value(flag, words[i], value, error));
  return SALTUS_OK;
}

saltus_status flags_parse(const Flag *flags, int flag_count, int word_count, char **words, FlagValue *values,
                          FlagValue *operands, saltus_error *error) {
  for (int i = 0; i < flag_count; i++) {
    values[i] = (FlagValue){0};
    if (flags[i].preset && flags[i].kind != FLAG_FILE) TRY(read_value(&flags[i], flags[i].preset, &values[i], error));
  }
  int at = 0;
  while (operands && at < word_count && !is_flag(words[at])) at++;
  if (operands) *operands = (FlagValue){.given = at > 0, .word_count = at, .words = words};
  while (at < word_count) {
    if (!is_flag(words[at])) return FAIL(error, SALTUS_ERROR_ARGUMENT, "'%s' belongs to no flag.", words[at]);
    int index = 0;
    bool negated = false;
    TRY(find_flag(flags, flag_count, words[at++], &index, &negated, error));
    int count = 0;
    while (at + count < word_count && !is_flag(words[at + count])) count++;
    TRY(read_flag(&flags[index], negated, count, words + at, &values[index], error));
    at += count;
  }
  return SALTUS_OK;
}

saltus_status flags_refuse(const Flag *flags, int flag_count, const FlagValue *values, saltus_error *error) {
  for (int i = 0; i < flag_count; i++) {
    /* A method's switch or interval that turns it off asks for nothing. */
    if (flags[i].use == FLAG_REFUSED && values[i].integer != 0)
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Saltus does not support -%s (%s).", flags[i].name, flags[i].help);
  }
  return SALTUS_OK;
}

static void print_names(const Flag *flags, int flag_count, FlagUse use, const char *heading) {
  int column = -1;
  for (int i = 0; i < flag_count; i++) {
    if (flags[i].use != use) continue;
    if (column < 0) printf("\n%s", heading);
    if (column < 0 || column + (int)strlen(flags[i].name) > HELP_WIDTH) column = printf("\n ");
    column += printf(" -%s", flags[i].name);
  }
  if (column >= 0) printf("\n");
}

int flags_print_help(const char *usage, const Flag *flags, int flag_count) {
  printf("%s", usage);
  for (int i = 0; i < flag_count; i++) {
    const Flag *flag = &flags[i];
    if (flag->use != FLAG_HONOURED) continue;
    char form[64];
    (void)snprintf(form, sizeof form, "-%s%s %s", flag->kind == FLAG_SWITCH && flag->preset ? "[no]" : "", flag->name,
                   flag->kind == FLAG_CHOICE ? flag->choices : kinds[flag->kind].placeholder);
    printf("  %-21s%s", form, flag->help);
    if (flag->preset) printf(" (%s)", flag->preset);
    printf("\n");
  }
  print_names(flags, flag_count, FLAG_IGNORED, "Checked, noted in the log, and without effect here:");
  print_names(flags, flag_count, FLAG_REFUSED, "Refused, as Saltus lacks their methods:");
  return EXIT_SUCCESS;
}
