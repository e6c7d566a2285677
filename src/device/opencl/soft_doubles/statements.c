#include "device/opencl/soft_doubles/statements.h"

#include "device/opencl/soft_doubles/expressions.h"

static void read_initialiser(Parser *parser, const Type *type) {
  if (!parser_accept(parser, "{")) {
    Expression value = read_assignment(parser);
    const bool is_aggregate = type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
    if (!is_aggregate || value.type->kind == TYPE_STRUCT) {
      expression_convert(parser, &value, type);
    } else if (!token_is(value.first, "0") || value.first != value.last || !token_is(parser->at, "}")) {
      source_fail(parser->source, value.first, "an array or struct needs braces of its own");
    }
    return;
  }
  for (const Binding *member = type->members; !parser_accept(parser, "}"); member = member ? member->next : NULL) {
    read_initialiser(parser, member ? member->type : type->element ? type->element : type);
    if (!token_is(parser->at, "}")) parser_expect(parser, ",");
  }
}

/* `result` is the type that the function returns. */
static void read_statement(Parser *parser, const Type *result);

static void read_function_body(Parser *parser, const Type *function) {
  const Binding *outer = parser->newest;
  for (const Binding *parameter = function->members; parameter; parameter = parameter->next)
    scope_add(parser, *parameter);
  read_statement(parser, function->element);
  scope_return(parser, outer);
}

static void read_declaration(Parser *parser) {
  const Binding specifiers = read_specifiers(parser);
  do {
    const Binding declared = read_declarator(parser, specifiers);
    scope_add(parser, declared);
    if (declared.type->kind == TYPE_FUNCTION && token_is(parser->at, "{")) {
      read_function_body(parser, declared.type);
      return;
    }
    if (parser_accept(parser, "=")) read_initialiser(parser, declared.type);
  } while (parser_accept(parser, ","));
  parser_expect(parser, ";");
}

/* Any expression up to `end`, and that too. Its value goes to `target`, unless that is NULL. */
static void read_until(Parser *parser, const char *end, const Type *target) {
  if (parser_accept(parser, end)) return;
  Expression value = read_expression(parser);
  if (target) expression_convert(parser, &value, target);
  parser_expect(parser, end);
}

static void read_for(Parser *parser, const Type *result) {
  const Binding *outer = parser->newest;
  parser_expect(parser, "(");
  read_statement(parser, result);
  read_until(parser, ";", &scalar_types[TYPE_BOOL]);
  read_until(parser, ")", NULL);
  read_statement(parser, result);
  scope_return(parser, outer);
}

static void skip_labels_and_pragmas(Parser *parser) {
  while (parser_accept(parser, "case") || parser_accept(parser, "default")) read_until(parser, ":", NULL);
  while (parser->at->kind == TOKEN_PRAGMA || token_is(parser->at, "_Pragma"))
    if (token_is(parser_advance(parser), "_Pragma")) parser_skip_brackets(parser);
}

/* The `while` of a `do` passes for a loop with an empty body. */
static void read_statement(Parser *parser, const Type *result) {
  skip_labels_and_pragmas(parser);
  if (starts_type(parser->at)) {
    read_declaration(parser);
  } else if (parser_accept(parser, "{")) {
    const Binding *outer = parser->newest;
    while (!parser_accept(parser, "}")) read_statement(parser, result);
    scope_return(parser, outer);
  } else if (token_is_among(parser->at, " if while switch ")) {
    const bool is_if = token_is(parser_advance(parser), "if");
    parser_expect(parser, "(");
    read_until(parser, ")", &scalar_types[TYPE_BOOL]);
    read_statement(parser, result);
    if (is_if && parser_accept(parser, "else")) read_statement(parser, result);
  } else if (parser_accept(parser, "do")) {
    read_statement(parser, result);
    read_statement(parser, result);
  } else if (parser_accept(parser, "for")) {
    read_for(parser, result);
  } else if (parser_accept(parser, "__asm__")) {
    parser_accept(parser, "volatile");
    parser_skip_brackets(parser);
    parser_expect(parser, ";");
  } else if (parser->at->kind != TOKEN_END) {
    read_until(parser, ";", parser_accept(parser, "return") ? result : NULL);
  } else if (result) {
    source_fail(parser->source, parser->at, "the program ends too soon");
  }
}

void rewrite_program(Source *source, Token *first) {
  for (Token *token = first; token; token = token->next)
    if (token_is(token, "double")) token->text = "F64";
  Parser parser = parser_start(source, first);
  while (parser.at->kind != TOKEN_END) read_statement(&parser, NULL);
}
