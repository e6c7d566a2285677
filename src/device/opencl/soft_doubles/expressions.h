/* Reading expressions, and turning each operation on doubles into a call. */
#pragma once

#include "device/opencl/soft_doubles/types.h"

typedef struct Expression {
  const Type *type;
  Token *first, *last;
  bool is_constant; /* an integer literal, or a double made of literals */
  double value;
} Expression;

/* With commas, and without. */
Expression read_expression(Parser *parser);
Expression read_assignment(Parser *parser);

/* Writes out what C would do by itself, where either side is a double. */
void expression_convert(Parser *parser, Expression *expression, const Type *target);
