#include "formats/pull_text.h"

#include "formats/option_rows.h"

static void write_vector(Buffer *out, const char *name, const double vector[3]) {
  buffer_printf(out, "   %s (3):\n", name);
  for (int d = 0; d < 3; d++) buffer_printf(out, "      %s[%d]=%12.5e\n", name, d, vector[d]);
}

static void write_pull_coord(Buffer *out, const PullCoord *p) {
  ROWS("", WORD("type", pull_type_names[p->type]));
  if (p->type == PULL_TYPE_EXTERNAL_POTENTIAL) ROWS("", WORD("potential-provider", p->potential_provider));
  ROWS("", WORD("geometry", pull_geometry_names[p->geometry]));
  for (int g = 0; g < p->group_count; g++) buffer_printf(out, "   group[%d]%22s = %d\n", g, "", p->groups[g]);
  buffer_printf(out, "   dim (3):\n");
  for (int d = 0; d < 3; d++) buffer_printf(out, "      dim[%d]=%d\n", d, p->dim[d]);
  write_vector(out, "origin", p->origin);
  write_vector(out, "vec", p->vec);
  ROWS("", BOOL(start), REAL(init), REAL(rate), REAL(k), NUMBER("kB", p->kb));
}

void pull_write_options(const Parameters *parameters, Buffer *out) {
  const Pull *p = pull_input(parameters);
  ROWS("pull-", REAL(cylinder_r), REAL(constr_tol), FLAG("print-COM", p->print_com), BOOL(print_ref_value),
       BOOL(print_components), INT(nstxout), INT(nstfout), BOOL(pbc_ref_prev_step_com), BOOL(xout_average),
       BOOL(fout_average), INT(ngroups));
  for (int g = 0; g < p->ngroups; g++)
    buffer_printf(out, "   pull-group %d:\n     %-30s = %d\n", g, "pbcatom", p->groups[g].pbcatom);
  ROWS("pull-", INT(ncoords));
  for (int c = 0; c < p->ncoords; c++) {
    buffer_printf(out, "   pull-coord %d:\n", c);
    write_pull_coord(out, &p->coords[c]);
  }
}
