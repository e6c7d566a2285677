#include "device/opencl/soft_doubles/macros.h"

enum { MOST_PARAMETERS = 64 };

typedef struct Macro {
  bool takes_arguments, is_variadic;
  bool is_active; /* its own expansion is being read */
  int parameter_count;
  const Name *parameters[MOST_PARAMETERS];
  const Token *body;
} Macro;

void macro_define(Source *source, Token *name) {
  Macro *macro = name->name->macro = source_take(source, sizeof *macro);
  const Token *token = name->next;
  macro->takes_arguments = token_is(token, "(") && !token->follows_space;
  if (macro->takes_arguments) {
    for (token = token->next; !token_is(token, ")"); token = token->next) {
      if (!token || macro->parameter_count == MOST_PARAMETERS) source_fail(source, name, "its parameters do not end");
      if (token->kind == TOKEN_WORD) macro->parameters[macro->parameter_count++] = token->name;
      macro->is_variadic |= token_is(token, "..."); /* the build has given those a name */
    }
    token = token->next;
  }
  macro->body = token;
}

static Token *take(Token **tokens) {
  for (; *tokens && (*tokens)->kind == TOKEN_MACRO_END; *tokens = (*tokens)->next)
    (*tokens)->name->macro->is_active = false;
  Token *token = *tokens;
  if (!token) return NULL;
  *tokens = token->next;
  token->is_final |= token->name->macro && token->name->macro->is_active;
  return token;
}

static bool starts_arguments(const Token *tokens) {
  while (tokens && tokens->kind == TOKEN_MACRO_END) tokens = tokens->next;
  return token_is(tokens, "(");
}

static void take_arguments(Source *source, const Token *call, Token **tokens, TokenList *arguments) {
  const Macro *macro = call->name->macro;
  take(tokens);
  for (int depth = 0, n = 0;;) {
    const Token *token = take(tokens);
    if (!token) source_fail(source, call, "the macro's arguments do not end");
    depth += token_is(token, "(") - token_is(token, ")");
    if (depth < 0) return;
    if (depth > 0 || !token_is(token, ",") || (macro->is_variadic && n + 1 == macro->parameter_count)) {
      tokens_append(source, &arguments[n], token);
    } else if (++n >= macro->parameter_count) {
      source_fail(source, call, "the macro has too many arguments");
    }
  }
}

/* -1 if it names none. */
static int parameter_of(const Macro *macro, const Token *token) {
  for (int n = 0; token && n < macro->parameter_count; n++)
    if (macro->parameters[n] == token->name) return n;
  return -1;
}

static void append_all(Source *source, TokenList *out, const Token *tokens) {
  for (; tokens; tokens = tokens->next) tokens_append(source, out, tokens);
}

static Token *quoted(Source *source, const Token *tokens) {
  const char *text = "";
  for (; tokens; tokens = tokens->next)
    text = source_join(source, text, *text && tokens->follows_space ? " " : "", tokens->text);
  return tokens_read(source, source_join(source, "\"", text, "\"")).first;
}

static void paste(Source *source, Token *left, const Token *right) {
  const TokenList joined = tokens_read(source, source_join(source, left->text, right->text, ""));
  if (!joined.first || joined.first != joined.last) source_fail(source, right, "## makes no single token");
  *left = *joined.first;
}

static TokenList substitute(Source *source, const Macro *macro, const TokenList *arguments) {
  TokenList out = {0};
  bool left_is_empty = true;
  for (const Token *token = macro->body; token; token = token->next) {
    const bool is_pasted = token_is(token, "##") && token->next;
    if (is_pasted) token = token->next;
    const int n = parameter_of(macro, token);
    TokenList piece = {0};
    if (token_is(token, "#") && token->next && parameter_of(macro, token->next) >= 0) {
      token = token->next;
      append_all(source, &piece, quoted(source, arguments[parameter_of(macro, token)].first));
    } else if (n < 0) {
      tokens_append(source, &piece, token);
    } else {
      append_all(source, &piece, arguments[n].first);
    }
    if (n >= 0 && !is_pasted && !token_is(token->next, "##")) {
      macros_expand(source, piece.first, &out);
      continue;
    }
    const bool joins = is_pasted && !left_is_empty && out.last && piece.first;
    if (joins) paste(source, out.last, piece.first);
    append_all(source, &out, joins ? piece.first->next : piece.first);
    left_is_empty = !piece.first && (!is_pasted || left_is_empty);
  }
  return out;
}

void macros_expand(Source *source, Token *tokens, TokenList *out) {
  for (const Token *token; (token = take(&tokens));) {
    Macro *macro = token->is_final ? NULL : token->name->macro;
    if (!macro || (macro->takes_arguments && !starts_arguments(tokens))) {
      tokens_append(source, out, token);
      continue;
    }
    TokenList arguments[MOST_PARAMETERS] = {0};
    if (macro->takes_arguments) take_arguments(source, token, &tokens, arguments);
    TokenList expansion = substitute(source, macro, arguments);
    for (Token *made = expansion.first; made; made = made->next) made->place = token->place;
    Token *end = tokens_append(source, &expansion, token);
    end->kind = TOKEN_MACRO_END;
    end->next = tokens;
    tokens = expansion.first;
    macro->is_active = true;
  }
}
