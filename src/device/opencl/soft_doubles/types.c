#include "device/opencl/soft_doubles/types.h"

const Type scalar_types[] = {
    {.kind = TYPE_OTHER}, {.kind = TYPE_BOOL}, {.kind = TYPE_INTEGER}, {.kind = TYPE_FLOAT}, {.kind = TYPE_DOUBLE}};

static const char QUALIFIERS[] =
    " const volatile restrict __restrict__ static inline extern __kernel __global __local __constant __private "
    "__attribute__ ";
static const char INTEGER_WORDS[] = " char short int long signed unsigned ";

Token *parser_advance(Parser *parser) {
  if (parser->at->kind == TOKEN_END) source_fail(parser->source, parser->at, "the program ends too soon");
  parser->previous = parser->at;
  parser->at = parser->at->next;
  return parser->previous;
}

bool parser_accept(Parser *parser, const char *text) {
  return token_is(parser->at, text) && parser_advance(parser);
}

void parser_expect(Parser *parser, const char *text) {
  if (!parser_accept(parser, text))
    source_fail(parser->source, parser->at, source_join(parser->source, "'", text, "' was expected"));
}

void parser_skip_brackets(Parser *parser) {
  int depth = 0;
  do {
    const Token *token = parser_advance(parser);
    depth += token_is_among(token, " ( [ { ") - token_is_among(token, " ) ] } ");
  } while (depth > 0);
}

static Binding *copy_of(Parser *parser, Binding binding) {
  return memcpy(source_take(parser->source, sizeof binding), &binding, sizeof binding);
}

void scope_add(Parser *parser, Binding binding) {
  if (!binding.name) return;
  binding.next = parser->newest;
  binding.shadowed = binding.name->binding;
  parser->newest = binding.name->binding = copy_of(parser, binding);
}

void scope_return(Parser *parser, const Binding *newest) {
  for (; parser->newest != newest; parser->newest = parser->newest->next)
    parser->newest->name->binding = parser->newest->shadowed;
}

static Type *new_type(Parser *parser, Type type) {
  return memcpy(source_take(parser->source, sizeof type), &type, sizeof type);
}

const Type *type_derived(Parser *parser, TypeKind kind, const Type *element) {
  return new_type(parser, (Type){.kind = kind, .element = element});
}

Parser parser_start(Source *source, Token *first) {
  static const struct {
    const char *name;
    TypeKind kind;
    bool has_vectors;
  } own[] = {{"void", TYPE_OTHER, false},     {"bool", TYPE_BOOL, false},         {"double", TYPE_DOUBLE, false},
             {"size_t", TYPE_INTEGER, false}, {"ptrdiff_t", TYPE_INTEGER, false}, {"uintptr_t", TYPE_INTEGER, false},
             {"float", TYPE_FLOAT, true},     {"char", TYPE_INTEGER, true},       {"uchar", TYPE_INTEGER, true},
             {"short", TYPE_INTEGER, true},   {"ushort", TYPE_INTEGER, true},     {"int", TYPE_INTEGER, true},
             {"uint", TYPE_INTEGER, true},    {"long", TYPE_INTEGER, true},       {"ulong", TYPE_INTEGER, true}};
  static const char *const widths[] = {"", "2", "4"};
  Parser parser = {.source = source, .at = first};
  for (size_t i = 0; i < COUNT_OF(own); i++) {
    const Type *scalar = &scalar_types[own[i].kind];
    for (size_t w = 0; w < (own[i].has_vectors ? COUNT_OF(widths) : 1); w++) {
      scope_add(&parser, (Binding){.name = source_name(source, source_join(source, own[i].name, widths[w], "")),
                                   .type = w ? type_derived(&parser, TYPE_VECTOR, scalar) : scalar,
                                   .is_type = true});
    }
  }
  return parser;
}

static bool names_type(const Token *token) {
  return token->name->binding && token->name->binding->is_type;
}

bool starts_type(const Token *token) {
  return names_type(token) || token_is_among(token, QUALIFIERS) || token_is_among(token, INTEGER_WORDS) ||
         token_is_among(token, " typedef struct union enum ");
}

static void skip_qualifiers(Parser *parser) {
  while (token_is_among(parser->at, QUALIFIERS))
    if (token_is(parser_advance(parser), "__attribute__")) parser_skip_brackets(parser);
}

static const Type *read_struct(Parser *parser) {
  skip_qualifiers(parser);
  Name *tag = parser->at->kind == TOKEN_WORD ? parser_advance(parser)->name : NULL;
  Type *type = tag ? tag->tagged : NULL;
  if (!type || (type->members && token_is(parser->at, "{"))) type = new_type(parser, (Type){.kind = TYPE_STRUCT});
  if (tag) tag->tagged = type;
  if (!parser_accept(parser, "{")) return type;
  for (Binding **end = &type->members; !parser_accept(parser, "}"); parser_expect(parser, ";")) {
    const Binding specifiers = read_specifiers(parser);
    do {
      *end = copy_of(parser, read_declarator(parser, specifiers));
      end = &(*end)->next;
    } while (parser_accept(parser, ","));
  }
  return type;
}

Binding read_specifiers(Parser *parser) {
  Binding result = {0};
  for (;;) {
    skip_qualifiers(parser);
    if (parser_accept(parser, "typedef")) {
      result.is_type = true;
    } else if (parser_accept(parser, "struct") || parser_accept(parser, "union")) {
      result.type = read_struct(parser);
    } else if (parser_accept(parser, "enum")) {
      if (parser->at->kind == TOKEN_WORD) parser_advance(parser);
      if (token_is(parser->at, "{")) parser_skip_brackets(parser);
      result.type = &scalar_types[TYPE_INTEGER];
    } else if (token_is_among(parser->at, INTEGER_WORDS)) {
      parser_advance(parser);
      result.type = &scalar_types[TYPE_INTEGER];
    } else if (!result.type && names_type(parser->at)) {
      result.type = parser_advance(parser)->name->binding->type;
    } else if (result.type) {
      return result;
    } else {
      source_fail(parser->source, parser->at, "a type was expected");
    }
  }
}

static const Type *read_suffixes(Parser *parser, const Type *base) {
  if (token_is(parser->at, "[")) {
    parser_skip_brackets(parser);
    return type_derived(parser, TYPE_ARRAY, read_suffixes(parser, base));
  }
  if (!parser_accept(parser, "(")) return base;
  Type *function = new_type(parser, (Type){.kind = TYPE_FUNCTION, .element = base});
  for (Binding **end = &function->members; !parser_accept(parser, ")"); end = &(*end)->next) {
    *end = copy_of(parser, read_declarator(parser, read_specifiers(parser)));
    if (!token_is(parser->at, ")")) parser_expect(parser, ",");
  }
  return function;
}

Binding read_declarator(Parser *parser, Binding specifiers) {
  Binding result = specifiers;
  for (; parser_accept(parser, "*"); skip_qualifiers(parser))
    result.type = type_derived(parser, TYPE_POINTER, result.type);
  if (parser_accept(parser, "(")) {
    Type *outer = new_type(parser, (Type){0}); /* known only after the brackets */
    const Type *base = result.type;
    result.type = outer;
    result = read_declarator(parser, result);
    parser_expect(parser, ")");
    *outer = *read_suffixes(parser, base);
  } else {
    if (parser->at->kind == TOKEN_WORD) result.name = parser_advance(parser)->name;
    result.type = read_suffixes(parser, result.type);
  }
  skip_qualifiers(parser);
  return result;
}
