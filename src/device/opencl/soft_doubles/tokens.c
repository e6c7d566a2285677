#include "device/opencl/soft_doubles/tokens.h"

#include <ctype.h>
#include <stdint.h>

void source_fail(Source *source, const Token *at, const char *problem) {
  error_set(source->error, SALTUS_ERROR_DEVICE,
            "The device has no doubles, and line %d of %s cannot do without: %s, at '%s'.", at->place.line,
            at->place.file, problem, at->name->text);
  longjmp(source->failure, SALTUS_ERROR_DEVICE);
}

void *source_take(Source *source, size_t bytes) {
  void *memory = arena_take(&source->arena, 1, bytes, source->error);
  if (!memory) longjmp(source->failure, SALTUS_ERROR_MEMORY);
  return memory;
}

const char *source_join(Source *source, const char *first, const char *second, const char *third) {
  const size_t bytes = strlen(first) + strlen(second) + strlen(third) + 1;
  char *text = source_take(source, bytes);
  snprintf(text, bytes, "%s%s%s", first, second, third);
  return text;
}

static Name *name_of(Source *source, const char *text, size_t length) {
  uint32_t hash = 0;
  for (size_t i = 0; i < length; i++) hash = 31 * hash + (unsigned char)text[i];
  Name **bucket = &source->names[hash % NAME_BUCKETS];
  for (Name *name = *bucket; name; name = name->next)
    if (strncmp(name->text, text, length) == 0 && !name->text[length]) return name;
  Name *name = source_take(source, sizeof *name);
  *name = (Name){.text = memcpy(source_take(source, length + 1), text, length), .next = *bucket};
  return *bucket = name;
}

Name *source_name(Source *source, const char *text) {
  return name_of(source, text, strlen(text));
}

static bool is_in_word(char c) {
  return isalnum((unsigned char)c) || c == '_';
}

/* Passes white space and comments, and notes them in the token that follows. */
static const char *skip_space(const char *at, Token *token) {
  for (;; token->follows_space = true) {
    const char *end = at + 1;
    if (at[0] == '/' && at[1] == '*') {
      end = strstr(at + 2, "*/");
      end = end ? end + 2 : at + strlen(at);
    } else if (at[0] == '/' && at[1] == '/') {
      end = at + strcspn(at, "\n");
    } else if (at[0] == '\\' && at[1] == '\n') {
      end = at + 2;
    } else if (!isspace((unsigned char)*at)) {
      return at;
    }
    token->starts_line |= *at == '\n';
    for (; at < end; at++) token->place.line += *at == '\n';
  }
}

static size_t token_length(const char *at, TokenKind *kind) {
  static const char *const longest_first[] = {"<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
                                              "&&",  "||",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##"};
  size_t n = 1;
  *kind = TOKEN_OTHER;
  if (isdigit((unsigned char)at[*at == '.'])) {
    *kind = TOKEN_NUMBER;
    while (is_in_word(at[n]) || at[n] == '.' || ((at[n] == '+' || at[n] == '-') && strchr("eEpP", at[n - 1]))) n++;
  } else if (is_in_word(*at)) {
    *kind = TOKEN_WORD;
    while (is_in_word(at[n])) n++;
  } else if (*at == '"' || *at == '\'') {
    while (at[n] && at[n] != *at && at[n] != '\n') n += at[n] == '\\' && at[n + 1] ? 2 : 1;
    n += at[n] == *at;
  } else {
    for (size_t i = 0; i < COUNT_OF(longest_first); i++)
      if (strncmp(at, longest_first[i], strlen(longest_first[i])) == 0) return strlen(longest_first[i]);
  }
  return n;
}

TokenList tokens_read(Source *source, const char *text) {
  TokenList list = {0};
  Token token = {.place = {"\"the program\"", 1}, .starts_line = true, .before = "", .after = ""};
  while (*(text = skip_space(text, &token))) {
    const size_t length = token_length(text, &token.kind);
    token.name = name_of(source, text, length);
    token.text = token.name->text;
    tokens_append(source, &list, &token);
    token.starts_line = token.follows_space = false;
    text += length;
  }
  return list;
}

void tokens_write(const Token *first, FILE *out) {
  enum { MOST_BLANK_LINES = 8 };
  Place at = {0};
  for (const Token *token = first; token; token = token->next) {
    const Place place = token->place;
    if (place.file != at.file || place.line < at.line || place.line > at.line + MOST_BLANK_LINES) {
      fprintf(out, "\n#line %d %s\n", place.line, place.file);
      at = place;
    }
    for (; at.line < place.line; at.line++) fputc('\n', out);
    fprintf(out, token->kind == TOKEN_PRAGMA ? "\n%s%s%s" : "%s%s%s ", token->before, token->text, token->after);
    if (token->kind == TOKEN_PRAGMA) at.file = NULL;
  }
}

Token *tokens_append(Source *source, TokenList *list, const Token *token) {
  Token *copy = source_take(source, sizeof *copy);
  *copy = *token;
  copy->next = NULL;
  *(list->last ? &list->last->next : &list->first) = copy;
  return list->last = copy;
}

bool token_is_among(const Token *token, const char *choices) {
  const size_t length = token ? strlen(token->name->text) : 0;
  for (const char *at = choices; length > 0 && (at = strstr(at + 1, token->name->text));)
    if (at[-1] == ' ' && at[length] == ' ') return true;
  return false;
}

int token_precedence(const Token *token) {
  static const char *const loosest_first[] = {" || ",    " && ",        " | ",     " ^ ",   " & ",
                                              " == != ", " < > <= >= ", " << >> ", " + - ", " * / % "};
  for (size_t i = 0; i < COUNT_OF(loosest_first); i++)
    if (token_is_among(token, loosest_first[i])) return (int)i + 1;
  return 0;
}
