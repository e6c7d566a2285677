#include "device/opencl/soft_doubles/directives.h"

#include <stdint.h>
#include <stdlib.h>

#include "device/opencl/soft_doubles/macros.h"

/* The expression of an #if, as far as it is unread. */
typedef struct Condition {
  Source *source;
  const Token *directive, *at;
} Condition;

static const Token *next_of(Condition *condition) {
  const Token *token = condition->at;
  if (!token) source_fail(condition->source, condition->directive, "the condition ends too soon");
  condition->at = token->next;
  return token;
}

static int64_t evaluate(Condition *condition, int least_precedence);

static int64_t evaluate_operand(Condition *condition) {
  const Token *token = next_of(condition);
  if (token->kind != TOKEN_OTHER) return token->kind == TOKEN_NUMBER ? strtoll(token->text, NULL, 0) : 0;
  if (token_is(token, "!")) return !evaluate_operand(condition);
  if (token_is(token, "-")) return -evaluate_operand(condition);
  const int64_t value = token_is(token, "(") ? evaluate(condition, 1) : 0;
  if (!token_is(token, "(") || !token_is(next_of(condition), ")"))
    source_fail(condition->source, token, "the condition is not understood");
  return value;
}

static int64_t evaluate(Condition *condition, int least_precedence) {
  int64_t a = evaluate_operand(condition);
  while (token_precedence(condition->at) >= least_precedence) {
    const Token *operation = next_of(condition);
    const int64_t b = evaluate(condition, token_precedence(operation) + 1);
    const uint64_t x = (uint64_t)a, y = (uint64_t)b;
    const struct {
      const char *spelling;
      int64_t value;
    } results[] = {{"||", a || b},
                   {"&&", a && b},
                   {"|", a | b},
                   {"^", a ^ b},
                   {"&", a & b},
                   {"==", a == b},
                   {"!=", a != b},
                   {"<", a < b},
                   {">", a > b},
                   {"<=", a <= b},
                   {">=", a >= b},
                   {"<<", (int64_t)(x << y % 64)},
                   {">>", a >> y % 64},
                   {"+", (int64_t)(x + y)},
                   {"-", (int64_t)(x - y)},
                   {"*", (int64_t)(x * y)},
                   {"/", b ? a / b : 0},
                   {"%", b ? a % b : 0}};
    for (size_t i = 0; i < COUNT_OF(results); i++)
      if (token_is(operation, results[i].spelling)) a = results[i].value;
  }
  return a;
}

static bool condition_holds(Source *source, const Token *directive) {
  if (token_is(directive, "else")) return true;
  if (!directive->next) source_fail(source, directive, "the condition is missing");
  if (token_is_among(directive, " ifdef ifndef "))
    return !directive->next->name->macro == token_is(directive, "ifndef");
  TokenList plain = {0}, expanded = {0};
  for (const Token *token = directive->next; token; token = token->next) {
    if (!token_is(token, "defined")) {
      tokens_append(source, &plain, token);
      continue;
    }
    const bool is_enclosed = token_is(token->next, "(");
    const Token *name = is_enclosed ? token->next->next : token->next;
    if (!name || (is_enclosed && !name->next)) source_fail(source, token, "the name is missing");
    tokens_append(source, &plain, tokens_read(source, name->name->macro ? "1" : "0").first);
    token = is_enclosed ? name->next : name;
  }
  macros_expand(source, plain.first, &expanded);
  Condition condition = {source, directive, expanded.first};
  const bool holds = evaluate(&condition, 1) != 0;
  if (condition.at) source_fail(source, condition.at, "the condition is not understood");
  return holds;
}

typedef struct Preprocessor {
  Source *source;
  TokenList *out;
  const char *file;
  int line_shift;
  int skipped_depth; /* of conditionals, counted from the one whose branch is being skipped */
  bool had_branch;   /* that one */
} Preprocessor;

static void follow_conditional(Preprocessor *self, const Token *directive) {
  const bool opens = token_is_among(directive, " if ifdef ifndef ");
  if (token_is(directive, "endif")) {
    self->skipped_depth -= self->skipped_depth > 0;
  } else if (opens && self->skipped_depth > 0) {
    self->skipped_depth++;
  } else if (!opens && self->skipped_depth == 0) {
    self->skipped_depth = 1;
    self->had_branch = true;
  } else if (opens || (self->skipped_depth == 1 && !self->had_branch)) {
    self->skipped_depth = !condition_holds(self->source, directive);
    self->had_branch = false;
  }
}

static void follow_directive(Preprocessor *self, Token *directive) {
  Token *first = directive->next;
  if (token_is_among(directive, " if ifdef ifndef elif else endif ")) {
    follow_conditional(self, directive);
  } else if (self->skipped_depth > 0) {
    return;
  } else if (first && token_is(directive, "define")) {
    macro_define(self->source, first);
  } else if (first && token_is(directive, "undef")) {
    first->name->macro = NULL;
  } else if (first && token_is(directive, "line")) {
    self->line_shift += (int)strtol(first->text, NULL, 10) - (directive->place.line + 1);
    if (first->next) self->file = first->next->text;
  } else if (token_is(directive, "pragma")) {
    Token *pragma = tokens_append(self->source, self->out, directive);
    pragma->kind = TOKEN_PRAGMA;
    pragma->before = "#";
    for (; first; first = first->next) pragma->after = source_join(self->source, pragma->after, " ", first->text);
  } else {
    source_fail(self->source, directive, "the directive is not understood");
  }
}

static bool starts_directive(const Token *token) {
  return token->starts_line && token_is(token, "#");
}

void preprocess(Source *source, const char *text, TokenList *out) {
  Token *rest = tokens_read(source, text).first;
  Preprocessor self = {.source = source, .out = out, .file = rest ? rest->place.file : NULL};
  while (rest) {
    /* Cuts off a directive, or all up to the next one. */
    Token *first = rest, *last = NULL;
    do {
      rest->place = (Place){self.file, rest->place.line + self.line_shift};
      last = rest;
      rest = rest->next;
    } while (rest && !(starts_directive(first) ? rest->starts_line : starts_directive(rest)));
    last->next = NULL;
    if (!starts_directive(first)) {
      if (self.skipped_depth == 0) macros_expand(source, first, out);
    } else if (first->next) {
      follow_directive(&self, first->next);
    }
  }
}
