#include "command_line.h"

#include <ctype.h>
#include <string.h>

#include "base/paths.h"
#include "mdrun_flags.h"

CommandLine command_line_of(int count, char **words, bool as_gmx) {
  int at = 1;
  /* No command starts with a digit, as the values of -nice and -debug do. */
  while (at < count && (words[at][0] == '-' || (at > 1 && isdigit((unsigned char)words[at][0])))) at++;
  return (CommandLine){.count = count, .words = words, .command = at, .as_gmx = as_gmx};
}

saltus_status command_line_parse(const CommandLine *line, bool with_rest, FlagValue *values, saltus_error *error) {
  FlagValue rest[MDRUN_MAX_FLAGS];
  TRY(flags_parse(mdrun_flags, mdrun_flag_count, line->command - 1, line->words + 1, values, NULL, error));
  if (!with_rest) return SALTUS_OK;
  const int first = line->command + 1;
  TRY(flags_parse(mdrun_flags, mdrun_flag_count, line->count - first, line->words + first, rest, NULL, error));
  for (int i = 0; i < mdrun_flag_count; i++) {
    if (rest[i].given) values[i] = rest[i];
  }
  return SALTUS_OK;
}

void command_line_print(const CommandLine *line, FILE *out) {
  (void)fputs(path_own_name(line->words[0]), out);
  for (int i = 1; i < line->count; i++)
    (void)fprintf(out, strpbrk(line->words[i], " \t") ? " '%s'" : " %s", line->words[i]);
}
