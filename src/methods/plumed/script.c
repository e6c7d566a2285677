#include "methods/plumed/script.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arena.h"
#include "base/paths.h"
#include "formats/source.h"

enum { MAX_INCLUDE_DEPTH = 16 };
enum { READS_BOX = 1, READS_ALL = 2, NEEDS_PEERS = 4, NO_EXCHANGE = 8 };

static const char SPACES[] = " \t\r\n", FOR_EACH_REPLICA[] = "@replicas:";

/* One that ends in "=" has any value. NO_EXCHANGE is for what remembers each configuration that it is shown, waits for
 * other replicas while it computes, or chooses the pairs itself. */
static const struct {
  const char *word;
  int meaning;
} WORDS[] = {{"VOLUME", READS_BOX},
             {"CELL", READS_BOX},
             {"ARG=Box", READS_BOX},
             {"LOAD", READS_BOX},
             {"PLUMED", READS_BOX},
             {"EFFECTIVE_ENERGY_DRIFT", READS_ALL},
             {"WALKERS_MPI", NEEDS_PEERS},
             {"MULTIPLE_WALKERS", NEEDS_PEERS},
             {"RECT=", NEEDS_PEERS},
             {"MAXENT", NEEDS_PEERS},
             {"LOGMFD", NEEDS_PEERS},
             {"DIMER", NEEDS_PEERS},
             {"REWEIGHT_WHAM", NEEDS_PEERS},
             {"WHAM_WEIGHTS", NEEDS_PEERS},
             {"WHAM_HISTOGRAM", NEEDS_PEERS},
             {"GATHER_REPLICAS", NEEDS_PEERS | NO_EXCHANGE},
             {"ENSEMBLE", NEEDS_PEERS | NO_EXCHANGE},
             {"METAINFERENCE", NEEDS_PEERS | NO_EXCHANGE},
             {"DOSCORE", NEEDS_PEERS | NO_EXCHANGE},
             {"EMMI", NEEDS_PEERS | NO_EXCHANGE},
             {"EMMIVOX", NEEDS_PEERS | NO_EXCHANGE},
             {"CALIBER", NEEDS_PEERS | NO_EXCHANGE},
             {"RESCALE", NEEDS_PEERS | NO_EXCHANGE},
             {"ABMD", NO_EXCHANGE},
             {"ADAPTIVE=DIFF", NO_EXCHANGE},
             {"NEIGH_SIZE=", NO_EXCHANGE},
             {"CS2BACKBONE", NO_EXCHANGE},
             {"EEFSOLV", NO_EXCHANGE},
             {"RANDOM_EXCHANGES", NO_EXCHANGE}};

typedef struct Word {
  const char *text;
  size_t length;
} Word;

/* Braces hold a word together. Its length is 0 at the end of the text. */
static Word next_word(const char *text, const char *separators) {
  Word word = {text + strspn(text, separators), 0};
  for (int depth = 0; word.text[word.length] && (depth > 0 || !strchr(separators, word.text[word.length]));
       word.length++)
    depth += (word.text[word.length] == '{') - (word.text[word.length] == '}');
  return word;
}

static Word word_after(Word word, const char *separators) {
  return next_word(word.text + word.length, separators);
}

static bool is_word(Word word, const char *known) {
  const size_t length = strlen(known);
  return (word.length == length || known[length - 1] == '=') && strncasecmp(word.text, known, length) == 0;
}

/* Replaces `out` by what follows the first "=", less its outermost braces. */
static saltus_status take_value(Word word, Buffer *out, saltus_error *error) {
  const char *equals = memchr(word.text, '=', word.length);
  int depth = 0;
  out->size = 0;
  for (size_t i = equals ? (size_t)(equals + 1 - word.text) : word.length; i < word.length; i++) {
    depth -= word.text[i] == '}';
    if (depth > 0 || !strchr("{}", word.text[i])) buffer_append(out, word.text + i, 1);
    depth += word.text[i] == '{';
  }
  return buffer_terminate(out, error);
}

static bool is_for_each_replica(const Buffer *value) {
  return strncmp((const char *)value->data, FOR_EACH_REPLICA, strlen(FOR_EACH_REPLICA)) == 0;
}

/* Without its comments. A member of an ensemble takes plumed.3.dat, if there is one, for plumed.dat. */
static saltus_status load(const HostSetup *setup, const char *name, Buffer *text, saltus_error *error) {
  const Path plain = path_format("%s%s", *name == '/' ? "" : setup->folder, name);
  TRY(path_check(plain.text, error));
  const Path own = path_with_suffix(plain.text, path_format(".%d", setup->member).text);
  TRY(source_load(setup->member_count > 0 && path_exists(own.text) ? own.text : plain.text, NULL, text, error));
  TRY(buffer_terminate(text, error));
  for (char *at = (char *)text->data; (at = strchr(at, '#'));) memset(at, ' ', strcspn(at, "\n"));
  return SALTUS_OK;
}

/* PLUMED knows its replica's number only through MPI, and would otherwise give each the first value. */
static saltus_status choose_values(const HostSetup *setup, const char *text, Buffer *value, Buffer *out,
                                   saltus_error *error) {
  for (Word word = next_word(text, SPACES); word.length > 0; word = word_after(word, SPACES)) {
    TRY(take_value(word, value, error));
    if (!is_for_each_replica(value)) continue;
    Word own = next_word((const char *)value->data + strlen(FOR_EACH_REPLICA), ", \t\r\n");
    for (int m = 0; m < setup->member; m++) own = word_after(own, ", \t\r\n");
    if (own.length == 0) {
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "%.*s has fewer values than there are simulations.", (int)word.length,
                  word.text);
    }
    buffer_append(out, text, word.text + strcspn(word.text, "=") + 1 - text);
    buffer_append(out, own.text, own.length);
    text = word.text + word.length;
  }
  buffer_printf(out, "%s\n", text);
  return buffer_terminate(out, error);
}

static saltus_status note_word(const HostSetup *setup, Word word, const Buffer *value, Script *script,
                               saltus_error *error) {
  const int interval = setup->exchange_interval;
  script->has_actions = true;
  if (is_for_each_replica(value)) script->needs_peers = "@replicas: in an included file";
  const long stride = is_word(word, "NL_STRIDE=") ? strtol((const char *)value->data, NULL, 10) : 0;
  if (stride > 0 && interval % stride != 0)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "-replex must be a multiple of PLUMED's NL_STRIDE, %ld.", stride);
  for (size_t w = 0; w < COUNT_OF(WORDS); w++) {
    if (!is_word(word, WORDS[w].word)) continue;
    script->reads_box |= (WORDS[w].meaning & READS_BOX) != 0;
    script->reads_all |= (WORDS[w].meaning & READS_ALL) != 0;
    if (WORDS[w].meaning & NEEDS_PEERS) script->needs_peers = WORDS[w].word;
    if (WORDS[w].meaning & NO_EXCHANGE && interval > 0)
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "-replex does not go with PLUMED's %.*s.", (int)word.length,
                  word.text);
  }
  return SALTUS_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): files include files, to a limited depth */
static saltus_status read_file(const HostSetup *setup, const char *name, int depth, Script *script,
                               saltus_error *error) {
  if (depth > MAX_INCLUDE_DEPTH) return FAIL(error, SALTUS_ERROR_FORMAT, "%s includes itself.", name);
  SCRATCH(Buffer, loaded, buffer_release);
  SCRATCH(Buffer, value, buffer_release);
  TRY(load(setup, name, loaded, error));
  const bool chooses = depth == 0 && setup->member_count > 0;
  if (chooses) TRY(choose_values(setup, (const char *)loaded->data, value, &script->own, error));
  const char *text = (const char *)(chooses ? script->own.data : loaded->data);
  bool includes = false;
  for (Word word = next_word(text, SPACES); word.length > 0 && !is_word(word, "ENDPLUMED");
       word = word_after(word, SPACES)) {
    TRY(take_value(word, value, error));
    TRY(note_word(setup, word, value, script, error));
    const bool names_file = is_word(word, "FILE=");
    if (includes && names_file && !is_for_each_replica(value))
      TRY(read_file(setup, (const char *)value->data, depth + 1, script, error));
    includes = is_word(word, "INCLUDE") || (includes && !names_file);
  }
  return SALTUS_OK;
}

saltus_status script_read(const HostSetup *setup, Script *script, saltus_error *error) {
  return read_file(setup, setup->input->plumed_file, 0, script, error);
}
