#include "formats/option_rows.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void option_rows_write(Buffer *out, const char *prefix, const Row *rows) {
  for (const Row *row = rows; row->name; row++) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s%s", prefix, row->name);
    for (char *c = strchr(name, '_'); c; c = strchr(c, '_')) *c = '-';
    buffer_printf(out, "   %-30s = ", name);
    if (row->word) {
      buffer_printf(out, "%c%s\n", row->capital ? toupper(row->word[0]) : row->word[0], row->word + 1);
    } else if (row->is_real) {
      buffer_printf(out, "%g\n", row->real);
    } else {
      buffer_printf(out, "%" PRId64 "\n", row->integer);
    }
  }
}
