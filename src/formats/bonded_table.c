#include "formats/bonded_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/source.h"

enum { MAX_ROWS = 1 << 20, MAX_LINES = 2 * MAX_ROWS, COLUMNS = 3 };

static saltus_status read_rows(Source *source, Buffer *rows, saltus_error *error) {
  for (int number = 1; !source_at_end(source); number++) {
    char line[4096];
    TRY(source_read_line(source, line, sizeof line, error));
    if (number > MAX_LINES || rows->size / sizeof(double[COLUMNS]) >= MAX_ROWS) {
      return FAIL(error, SALTUS_ERROR_FORMAT, "it has over %d rows.", MAX_ROWS);
    }
    char *at = line + strspn(line, " \t");
    if (*at == '&') break;
    if (*at == '\0' || *at == '#' || *at == '@') continue;
    double row[COLUMNS];
    bool valid = true;
    for (int c = 0; c < COLUMNS; c++) {
      const char *start = at;
      row[c] = strtod(start, &at);
      valid = valid && at != start && fabs(row[c]) < 1e36;
    }
    if (!valid || at[strspn(at, " \t")] != '\0') {
      return FAIL(error, SALTUS_ERROR_FORMAT, "line %d is not three finite numbers.", number);
    }
    buffer_append(rows, row, sizeof row);
  }
  return buffer_status(rows, error);
}

static saltus_status fill_table(const double (*rows)[COLUMNS], Arena *arena, BondedTable *table, saltus_error *error) {
  const int count = table->count;
  if (count < 2) return FAIL(error, SALTUS_ERROR_FORMAT, "it has fewer than two rows.");
  const double first = table->atom_count == 4 ? -180 : 0;
  const double last = table->atom_count == 2 ? rows[count - 1][0] : 180;
  if (rows[0][0] != first || rows[count - 1][0] != last || !(last > first)) {
    return FAIL(error, SALTUS_ERROR_FORMAT, "its rows must run from %g %s.", first,
                table->atom_count == 2 ? "nm upwards" : "to 180 degrees");
  }
  table->spacing = (last - first) / (count - 1);
  ALLOCATE(arena, table->energy, count, error);
  ALLOCATE(arena, table->force, count, error);
  bool varies = false;
  bool pushes = false;
  for (int i = 0; i < count; i++) {
    if (i > 0 && !(fabs(rows[i][0] - rows[i - 1][0] - table->spacing) < 0.01 * table->spacing)) {
      return FAIL(error, SALTUS_ERROR_FORMAT, "its rows are not evenly spaced, near %g.", rows[i][0]);
    }
    table->energy[i] = rows[i][1];
    table->force[i] = rows[i][2];
    varies |= rows[i][1] != rows[0][1];
    pushes |= rows[i][2] != 0;
  }
  if (pushes || !varies) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "its third column is all zeros; Saltus needs the forces.");
}

static saltus_status read_table(const char *path, Arena *arena, BondedTable *table, saltus_error *error) {
  Source source;
  Buffer rows = {0};
  saltus_status status = source_open(&source, path, error);
  if (status == SALTUS_OK) {
    status = read_rows(&source, &rows, error);
    source_close(&source);
  }
  table->count = (int)(rows.size / sizeof(double[COLUMNS]));
  if (status == SALTUS_OK) status = fill_table((const double(*)[COLUMNS])rows.data, arena, table, error);
  buffer_release(&rows);
  if (status != SALTUS_OK) error_prefix(error, "%s: ", path);
  return status;
}

static const char *find_path(const char *const *paths, int path_count, const char *ending) {
  for (int i = 0; i < path_count; i++) {
    const size_t length = strlen(paths[i]);
    if (length >= strlen(ending) && strcmp(paths[i] + length - strlen(ending), ending) == 0) return paths[i];
  }
  return NULL;
}

static saltus_status read_for_terms(const char *const *paths, int path_count, const TermList *terms, Arena *arena,
                                    Topology *topology, saltus_error *error) {
  for (int t = 0; t < terms->count; t++) {
    const InteractionParameters *parameters = &topology->parameters[terms->parameter[t]];
    if (topology_find_table(topology, parameters)) continue;
    const InteractionInfo *info = &interaction_info[parameters->type];
    const char letters[] = {'b', 'a', 'd'};
    char ending[32];
    (void)snprintf(ending, sizeof ending, "_%c%d.xvg", letters[info->atom_count - 2], parameters->table);
    const char *path = find_path(paths, path_count, ending);
    if (!path) {
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "The topology's %s needs -tableb with a file that ends in %s.",
                  info->topology_name, ending);
    }
    BondedTable *table = &topology->tables[topology->table_count++];
    *table = (BondedTable){.atom_count = info->atom_count, .number = parameters->table};
    TRY(read_table(path, arena, table, error));
  }
  return SALTUS_OK;
}

saltus_status bonded_tables_read(const char *const *paths, int path_count, Arena *arena, Topology *topology,
                                 saltus_error *error) {
  static const InteractionType types[] = {INTERACTION_TABULATED_BOND, INTERACTION_TABULATED_BOND_NO_EXCLUSION,
                                          INTERACTION_TABULATED_ANGLE, INTERACTION_TABULATED_DIHEDRAL};
  topology->table_count = 0;
  ALLOCATE(arena, topology->tables, path_count, error);
  for (size_t t = 0; t < COUNT_OF(types); t++) {
    TRY(read_for_terms(paths, path_count, &topology->intermolecular[types[t]], arena, topology, error));
    for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
      const TermList *terms = &topology->molecule_types[block->type].terms[types[t]];
      if (block->molecule_count > 0) TRY(read_for_terms(paths, path_count, terms, arena, topology, error));
    }
  }
  return SALTUS_OK;
}
