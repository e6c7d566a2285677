#include "device/opencl/soft_doubles/expressions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/c_locale.h"

static const Type *const OTHER = &scalar_types[TYPE_OTHER];
static const Type *const DOUBLE = &scalar_types[TYPE_DOUBLE];
static const Type *const BOOL = &scalar_types[TYPE_BOOL];
static const char ASSIGNMENTS[] = " = += -= *= /= %= &= |= ^= <<= >>= ";

static bool is_double(Expression expression) {
  return expression.type->kind == TYPE_DOUBLE;
}

/* All that was read from `first` on. */
static Expression read_since(const Parser *parser, Token *first, const Type *type) {
  return (Expression){.type = type, .first = first, .last = parser->previous};
}

static void wrap(Parser *parser, Expression expression, const char *before, const char *after) {
  expression.first->before = source_join(parser->source, before, expression.first->before, "");
  expression.last->after = source_join(parser->source, expression.last->after, after, "");
}

static void erase(Token *first, const Token *last) {
  for (Token *token = first;; token = token->next) {
    token->before = token->text = token->after = "";
    if (token == last) return;
  }
}

/* The device's compiler would not work out the calls for a constant, so it gets the result. */
static Expression make_constant(Parser *parser, Expression expression, double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  char digits[24];
  snprintf(digits, sizeof digits, "%" PRIx64, bits);
  erase(expression.first, expression.last);
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an expression has a token */
  expression.first->text = source_join(parser->source, "f64_of_bits(0x", digits, "UL)");
  return (Expression){DOUBLE, expression.first, expression.last, true, value};
}

void expression_convert(Parser *parser, Expression *expression, const Type *target) {
  static const char *const calls[] = {[TYPE_BOOL] = "f64_is_true((",
                                      [TYPE_INTEGER] = "f64_to_long((",
                                      [TYPE_FLOAT] = "f64_to_float((",
                                      [TYPE_DOUBLE] = "f64_of(("};
  if (is_double(*expression) == (target->kind == TYPE_DOUBLE)) return;
  if (target->kind == TYPE_OTHER || target->kind > TYPE_DOUBLE)
    source_fail(parser->source, expression->first, "a double goes to something that is no known number");
  if (expression->is_constant && target->kind == TYPE_DOUBLE) {
    *expression = make_constant(parser, *expression, expression->value);
    return;
  }
  wrap(parser, *expression, calls[target->kind], "))");
  *expression = (Expression){.type = target, .first = expression->first, .last = expression->last};
}

static Expression read_number(Parser *parser) {
  Token *token = parser_advance(parser);
  const char *text = token->text;
  Expression number = read_since(parser, token, OTHER);
  if (!strpbrk(text, strpbrk(text, "xX") ? "pP" : ".eE")) {
    number.is_constant = true;
    number.value = (double)strtoull(text, NULL, 0);
  } else if (!strchr("fF", text[strlen(text) - 1])) {
    IN_C_LOCALE(number.value = strtod(text, NULL));
    number = make_constant(parser, number, number.value);
  }
  return number;
}

static Expression read_primary(Parser *parser) {
  if (parser->at->kind == TOKEN_NUMBER) return read_number(parser);
  Token *first = parser_advance(parser);
  if (token_is(first, "(")) {
    Expression inner = read_expression(parser);
    parser_expect(parser, ")");
    inner.first = first;
    inner.last = parser->previous;
    return inner;
  }
  if (first->kind != TOKEN_WORD && !strchr("\"'", *first->text))
    source_fail(parser->source, first, "an expression was expected");
  while (*first->text == '"' && *parser->at->text == '"') parser_advance(parser);
  return read_since(parser, first, first->name->binding ? first->name->binding->type : OTHER);
}

/* One of OpenCL's own functions gives way to f64_name if an argument is a double. */
static Expression read_call(Parser *parser, Expression callee) {
  enum { MOST_ARGUMENTS = 64 };
  Expression arguments[MOST_ARGUMENTS];
  int count = 0;
  bool has_double = false;
  while (!parser_accept(parser, ")")) {
    if (count == MOST_ARGUMENTS) source_fail(parser->source, callee.first, "the call has too many arguments");
    if (count > 0) parser_expect(parser, ",");
    arguments[count] = read_assignment(parser);
    has_double |= is_double(arguments[count++]);
  }
  const Type *function = callee.type;
  if (function->kind != TYPE_FUNCTION) {
    if (!has_double) return read_since(parser, callee.first, OTHER);
    const Name *name = source_name(parser->source, source_join(parser->source, "f64_", callee.first->text, ""));
    if (!name->binding) source_fail(parser->source, callee.first, "this function of doubles is not emulated");
    callee.first->text = name->text;
    function = name->binding->type;
  }
  const Binding *parameter = function->members;
  for (int i = 0; i < count && parameter; i++, parameter = parameter->next)
    expression_convert(parser, &arguments[i], parameter->type);
  return read_since(parser, callee.first, function->element);
}

static const Type *element_of(const Type *type) {
  return type->element ? type->element : OTHER;
}

static const Type *member_of(const Type *type, const Name *name) {
  if (type->kind == TYPE_VECTOR) return strlen(name->text) == 1 ? type->element : OTHER;
  for (const Binding *member = type->members; member; member = member->next)
    if (member->name == name) return member->type;
  return OTHER;
}

static Expression read_postfix(Parser *parser) {
  for (Expression operand = read_primary(parser);;) {
    const Type *type = operand.type;
    if (parser_accept(parser, "(")) {
      type = read_call(parser, operand).type;
    } else if (parser_accept(parser, "[")) {
      read_expression(parser);
      parser_expect(parser, "]");
      type = element_of(type);
    } else if (parser_accept(parser, ".")) {
      type = member_of(type, parser_advance(parser)->name);
    } else if (parser_accept(parser, "->")) {
      type = member_of(element_of(type), parser_advance(parser)->name);
    } else if (!parser_accept(parser, "++") && !parser_accept(parser, "--")) {
      return operand;
    }
    operand = read_since(parser, operand.first, type);
  }
}

static bool starts_cast(const Token *token) {
  return token_is(token, "(") && starts_type(token->next);
}

static Expression read_unary(Parser *parser);

static Expression read_cast(Parser *parser) {
  Token *first = parser_advance(parser);
  const Type *target = read_declarator(parser, read_specifiers(parser)).type;
  parser_expect(parser, ")");
  if (target->kind == TYPE_DOUBLE) erase(first, parser->previous); /* C has no casts to a struct */
  Expression operand = read_unary(parser);
  if (target->kind != TYPE_OTHER) expression_convert(parser, &operand, target);
  return (Expression){target, first, operand.last, operand.is_constant && is_double(operand), operand.value};
}

static Expression read_unary(Parser *parser) {
  Token *first = parser->at;
  if (starts_cast(first)) return read_cast(parser);
  if (!token_is_among(first, " sizeof + - ! ~ * & ++ -- ")) return read_postfix(parser);
  parser_advance(parser);
  if (token_is(first, "sizeof") && starts_cast(parser->at)) {
    parser_skip_brackets(parser);
    return read_since(parser, first, OTHER);
  }
  Expression operand = read_unary(parser);
  if (token_is(first, "*")) return read_since(parser, first, element_of(operand.type));
  if (token_is(first, "&")) return read_since(parser, first, type_derived(parser, TYPE_POINTER, operand.type));
  if (token_is(first, "!")) expression_convert(parser, &operand, BOOL);
  const Expression whole = read_since(parser, first, token_is(first, "sizeof") ? OTHER : operand.type);
  if (!is_double(whole) || !token_is_among(first, " + - ")) return whole;
  if (operand.is_constant) return make_constant(parser, whole, token_is(first, "-") ? -operand.value : operand.value);
  first->text = "";
  wrap(parser, whole, token_is(first, "-") ? "f64_negate(" : "(", ")");
  return whole;
}

/* The start of the call that stands for an operator, or for its assignment. */
static const char *call_for(Parser *parser, const Token *operation) {
  static const char *const calls[][2] = {
      {" + += ", "f64_add("}, {" - -= ", "f64_subtract("}, {" * *= ", "f64_multiply("}, {" / /= ", "f64_divide("},
      {" < ", "f64_below("},  {" > ", "f64_above("},       {" <= ", "f64_at_most("},    {" >= ", "f64_at_least("},
      {" == ", "f64_equal("}, {" != ", "!f64_equal("}};
  for (size_t i = 0; i < COUNT_OF(calls); i++)
    if (token_is_among(operation, calls[i][0])) return calls[i][1];
  source_fail(parser->source, operation, "doubles have no such operator");
}

/* Of two types that are no doubles, the one that a sum or a choice of them has, if that is more than a number. */
static const Type *richer_of(const Type *a, const Type *b) {
  return a->kind > TYPE_DOUBLE ? a : b->kind > TYPE_DOUBLE ? b : OTHER;
}

static Expression combine(Parser *parser, Expression left, Token *operation, Expression right) {
  const bool is_arithmetic = token_is_among(operation, " + - * / ");
  if (!is_double(left) && !is_double(right))
    return read_since(parser, left.first, is_arithmetic ? richer_of(left.type, right.type) : OTHER);
  const bool is_logical = token_is_among(operation, " && || ");
  expression_convert(parser, &left, is_logical ? BOOL : DOUBLE);
  expression_convert(parser, &right, is_logical ? BOOL : DOUBLE);
  const Expression whole = read_since(parser, left.first, is_arithmetic ? DOUBLE : OTHER);
  if (is_logical) return whole;
  if (is_arithmetic && left.is_constant && right.is_constant) {
    const double a = left.value, b = right.value;
    const char sign = *operation->text;
    return make_constant(parser, whole, sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b);
  }
  wrap(parser, whole, call_for(parser, operation), ")");
  operation->text = ",";
  return whole;
}

static Expression read_binary(Parser *parser, int least_precedence) {
  Expression left = read_unary(parser);
  while (token_precedence(parser->at) >= least_precedence) {
    Token *operation = parser_advance(parser);
    left = combine(parser, left, operation, read_binary(parser, token_precedence(operation) + 1));
  }
  return left;
}

static Expression read_conditional(Parser *parser) {
  Expression condition = read_binary(parser, 1);
  if (!parser_accept(parser, "?")) return condition;
  expression_convert(parser, &condition, BOOL);
  Expression yes = read_expression(parser);
  parser_expect(parser, ":");
  Expression no = read_conditional(parser);
  if (!is_double(yes) && !is_double(no)) return read_since(parser, condition.first, richer_of(yes.type, no.type));
  expression_convert(parser, &yes, DOUBLE);
  expression_convert(parser, &no, DOUBLE);
  return read_since(parser, condition.first, DOUBLE);
}

static const char *text_of(Parser *parser, Expression expression) {
  const char *text = "";
  for (const Token *token = expression.first; token != expression.last->next; token = token->next)
    text =
        source_join(parser->source, text, " ", source_join(parser->source, token->before, token->text, token->after));
  return text;
}

static bool may_have_effects(Expression expression) {
  for (const Token *token = expression.first; token != expression.last->next; token = token->next) {
    const bool calls = token->kind == TOKEN_WORD && token_is(token->next, "(");
    if (calls || token_is_among(token, " ++ -- ") || token_is_among(token, ASSIGNMENTS)) return true;
  }
  return false;
}

/* a += b becomes a = f64_add(a, b). If a must be evaluated only once, its address is kept. */
static void rewrite_compound(Parser *parser, Expression target, Token *operation, Expression value) {
  Source *source = parser->source;
  const bool by_address = may_have_effects(target);
  const char *old = by_address ? "*f64_target" : text_of(parser, target);
  if (!is_double(target)) old = source_join(source, "f64_of(", old, ")");
  expression_convert(parser, &value, DOUBLE);
  wrap(parser, value, source_join(source, call_for(parser, operation), old, ", "), ")");
  value.is_constant = false;
  expression_convert(parser, &value, target.type);
  operation->text = "=";
  if (!by_address) return;
  wrap(parser, target, source_join(source, "({ __typeof__(&", text_of(parser, target), ") f64_target = &"),
       "; *f64_target");
  wrap(parser, value, "", "; })");
}

Expression read_assignment(Parser *parser) {
  const Expression target = read_conditional(parser);
  if (!token_is_among(parser->at, ASSIGNMENTS)) return target;
  Token *operation = parser_advance(parser);
  Expression value = read_assignment(parser);
  if (token_is(operation, "=")) {
    expression_convert(parser, &value, target.type);
  } else if (is_double(target) || is_double(value)) {
    rewrite_compound(parser, target, operation, value);
  }
  return read_since(parser, target.first, target.type);
}

Expression read_expression(Parser *parser) {
  Expression whole = read_assignment(parser);
  while (parser_accept(parser, ",")) {
    const Type *type = read_assignment(parser).type;
    whole = read_since(parser, whole.first, type);
  }
  return whole;
}
