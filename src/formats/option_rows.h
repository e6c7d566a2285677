/* Options as the lines of a log. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "formats/buffer.h"

/* A line "name = value". The name may be spelt with underscores, so that a member's own will do. */
typedef struct Row {
  const char *name;
  const char *word; /* or NULL for a number */
  bool capital, is_real;
  int64_t integer;
  double real;
} Row;

#define WORD(key, text) ((Row){.name = (key), .word = (text)})
#define CAPITAL(key, text) ((Row){.name = (key), .word = (text), .capital = true})
#define FLAG(key, value) WORD(key, (value) ? "true" : "false")
#define INTEGER(key, value) ((Row){.name = (key), .integer = (value)})
#define NUMBER(key, value) ((Row){.name = (key), .is_real = true, .real = (value)})
/* The same for members of *p. */
#define CHOICE(member) WORD(#member, member##_names[p->member])
#define BOOL(member) FLAG(#member, p->member)
#define INT(member) INTEGER(#member, p->member)
#define REAL(member) NUMBER(#member, p->member)
#define ROWS(prefix, ...) option_rows_write(out, prefix, (const Row[]){__VA_ARGS__, {0}})

/* The rows end with {0}. */
void option_rows_write(Buffer *out, const char *prefix, const Row *rows);
