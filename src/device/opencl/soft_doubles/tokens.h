/* OpenCL C as a list of tokens, each of which can be replaced or given text on either side. */
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"

/* One for each spelling, with what it means at present. */
typedef struct Name {
  const char *text;
  struct Macro *macro;
  struct Binding *binding;
  struct Type *tagged; /* the struct or union */
  struct Name *next;
} Name;

typedef struct Place {
  const char *file; /* in quotes */
  int line;
} Place;

typedef enum TokenKind { TOKEN_WORD, TOKEN_NUMBER, TOKEN_OTHER, TOKEN_PRAGMA, TOKEN_MACRO_END, TOKEN_END } TokenKind;

typedef struct Token {
  TokenKind kind;
  Name *name;
  Place place;
  bool starts_line, follows_space;
  bool is_final;                     /* no macro expands it any more */
  const char *before, *text, *after; /* what is written for it */
  struct Token *next;
} Token;

/* Starts as {0}. The last token's `next` is NULL. */
typedef struct TokenList {
  Token *first, *last;
} TokenList;

enum { NAME_BUCKETS = 4096 };

/* What lasts for one translation. A function that fails does not return, but jumps to `failure` with its status. */
typedef struct Source {
  Arena arena;
  Name *names[NAME_BUCKETS];
  saltus_error *error;
  jmp_buf failure;
} Source;

_Noreturn void source_fail(Source *source, const Token *at, const char *problem);
/* Zeroed. */
void *source_take(Source *source, size_t bytes);
const char *source_join(Source *source, const char *first, const char *second, const char *third);
Name *source_name(Source *source, const char *text);

TokenList tokens_read(Source *source, const char *text);
/* With #line where the place jumps. */
void tokens_write(const Token *first, FILE *out);
/* Appends a copy, and returns it. */
Token *tokens_append(Source *source, TokenList *list, const Token *token);

static inline bool token_is(const Token *token, const char *text) {
  return token && strcmp(token->name->text, text) == 0;
}
/* `choices` have a space before and after each. */
bool token_is_among(const Token *token, const char *choices);
/* Of a binary operator: from 1 for || to 10 for a product. 0 for any other token. */
int token_precedence(const Token *token);
