/* Reading types and declarators, as far as it takes to tell which expressions are doubles. */
#pragma once

#include "device/opencl/soft_doubles/tokens.h"

/* TYPE_OTHER is void, or the type of a value that is known only not to be a double. */
typedef enum TypeKind {
  TYPE_OTHER,
  TYPE_BOOL,
  TYPE_INTEGER,
  TYPE_FLOAT,
  TYPE_DOUBLE,
  TYPE_VECTOR,
  TYPE_POINTER,
  TYPE_ARRAY,
  TYPE_STRUCT,
  TYPE_FUNCTION
} TypeKind;

/* A member, a parameter, a variable or a type's name. */
typedef struct Binding {
  Name *name; /* NULL in a cast, and for some parameters */
  const struct Type *type;
  bool is_type;
  struct Binding *next, *shadowed;
} Binding;

typedef struct Type {
  TypeKind kind;
  const struct Type *element; /* or what a function returns */
  Binding *members;           /* or its parameters */
} Type;

/* By kind, up to TYPE_DOUBLE. */
extern const Type scalar_types[];

typedef struct Parser {
  Source *source;
  Token *at, *previous; /* the list ends with TOKEN_END */
  Binding *newest;      /* of those in scope */
} Parser;

/* With OpenCL's own types in scope. */
Parser parser_start(Source *source, Token *first);
Token *parser_advance(Parser *parser);
bool parser_accept(Parser *parser, const char *text);
void parser_expect(Parser *parser, const char *text);
/* From an opening bracket of any kind past its partner. */
void parser_skip_brackets(Parser *parser);

void scope_add(Parser *parser, Binding binding);
/* Forgets all that came after `newest`. */
void scope_return(Parser *parser, const Binding *newest);

const Type *type_derived(Parser *parser, TypeKind kind, const Type *element);
bool starts_type(const Token *token);
/* What comes before the declarators. The result has no name. */
Binding read_specifiers(Parser *parser);
Binding read_declarator(Parser *parser, Binding specifiers);
