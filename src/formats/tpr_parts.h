/* What the parts of the .tpr reader share. */
#pragma once

#include <stddef.h>

#include "formats/size_limits.h"
#include "formats/xdr_reader.h"
#include "model/state.h"

/* The file versions that changed the layout, by what came or went. */
enum {
  TPR_OLDEST = 100,         /* GROMACS 5.0 */
  TPR_INTERMOLECULAR = 103, /* 5.1 */
  TPR_SWAP_OFFSETS = 104,
  TPR_SWAP_GROUPS = 105,
  TPR_NO_ADRESS = 106,
  TPR_NO_TWIN_RANGE = 108,
  TPR_MODULES = 111,
  TPR_AWH = 112, /* 2018 */
  TPR_NO_IMPLICIT_SOLVENT = 113,
  TPR_INTERNAL_PARAMETERS = 117,
  TPR_VSITE_2FD = 118,
  TPR_PACKED_BODY = 119, /* 2020 */
  TPR_EXCLUSION_GROUP = 120,
  TPR_VSITE_1 = 121,
  TPR_MTS = 122, /* 2021 */
  TPR_NO_ACCELERATION = 123,
  TPR_GAPSYS = 125,
  TPR_ACCELERATION_AGAIN = 126,
  TPR_NO_THOLE_RFAC = 127, /* 2022 */
  TPR_NO_ATOM_TYPES = 128,
  TPR_ENSEMBLE_TEMPERATURE = 129, /* 2023 */
  TPR_AWH_GROWTH_FACTOR = 130,
  TPR_DEFORM_FLOW = 130,
  TPR_MASS_REPARTITION = 131,
  TPR_AWH_METRIC_SCALING = 132,
  TPR_PRESSURE_TOLERANCE = 133, /* 2024 */
  TPR_MARTINI_B_STATE = 134,
  TPR_RESTRAINT_CENTRES = 135,
  TPR_LAMBDA_COUNTS = 136,
  TPR_NEURAL_POTENTIAL = 137,        /* 2025 */
  TPR_AWH_HISTOGRAM_TOLERANCE = 138, /* 2026 */
  TPR_OUTPUT_MODULE = 139,
  TPR_NEWEST = 139
};

typedef struct TprFile {
  Reader *reader;
  int version;
  int symbol_count;
  const char **symbols;
  bool may_be_subset; /* it has the shape that gmx convert-tpr -n gives */
  Subset *subset;
} TprFile;

typedef enum FieldKind { FIELD_INT, FIELD_INT64, FIELD_BOOL, FIELD_REAL, FIELD_DOUBLE, FIELD_UNUSED } FieldKind;

/* A stored value, or a fixed array of them, and where it goes in a struct. Both FIELD_REAL and FIELD_DOUBLE go to a
 * double. A field that a file lacks is left as it was. */
typedef struct Field {
  FieldKind kind;
  const char *name; /* for FIELD_UNUSED, a layout for reader_skip */
  size_t offset, size;
  double low, high;
  int since, until; /* the first version with it, and the first without; 0 for no bound */
} Field;

/* Rows of a table, for the struct that FIELDS_OF names. After the bounds may come .since and .until. */
#define FIELD(kind_, member, low_, ...)                                                                                \
  {                                                                                                                    \
    .kind = (kind_), .name = #member, .offset = offsetof(FIELDS_OF, member), .size = sizeof(((FIELDS_OF *)0)->member), \
    .low = (low_), .high = __VA_ARGS__                                                                                 \
  }
#define INT(member, ...) FIELD(FIELD_INT, member, __VA_ARGS__)
#define INT64(member, ...) FIELD(FIELD_INT64, member, __VA_ARGS__)
#define REAL(member, ...) FIELD(FIELD_REAL, member, __VA_ARGS__)
#define DOUBLE(member, ...) FIELD(FIELD_DOUBLE, member, __VA_ARGS__)
#define BOOL(member) FIELD(FIELD_BOOL, member, 0, 1)
#define BOOL_SINCE(member, version) FIELD(FIELD_BOOL, member, 0, 1, .since = (version))
#define CHOICE(member, count) INT(member, 0, (count)-1)
#define UNUSED(...) \
  { .kind = FIELD_UNUSED, .name = __VA_ARGS__ }
#define ANY -MAX_REAL, MAX_REAL
#define NOT_NEGATIVE 0, MAX_REAL

#define READ_FIELDS(file, table, target) tpr_read_fields(file, table, COUNT_OF(table), target)
void tpr_read_fields(const TprFile *file, const Field *fields, size_t count, void *target);

/* A count, then that many atom indices. */
saltus_status tpr_read_atom_list(Reader *reader, int atom_count, int *count, int32_t **atoms);
bool tpr_any_atom_beyond(const int32_t *atoms, size_t count, int atom_count);

/* tpr_interactions.c */
saltus_status tpr_read_force_field(const TprFile *file, Topology *topology);
saltus_status tpr_read_term_lists(const TprFile *file, const Topology *topology, int atom_count, TermList *lists);
saltus_status tpr_read_cmap(const TprFile *file, Topology *topology);

/* tpr_topology.c */
saltus_status tpr_read_topology(TprFile *file, Topology *topology);

/* tpr_parameters.c */
saltus_status tpr_read_parameters(const TprFile *file, const Topology *topology, Parameters *parameters);

/* tpr_methods.c */
saltus_status tpr_read_free_energy(const TprFile *file, Parameters *parameters);
void tpr_skip_swap(const TprFile *file);

/* tpr_modules.c */
saltus_status tpr_read_modules(const TprFile *file, Parameters *parameters);

/* tpr_checks.c: what must hold between the parts. */
saltus_status tpr_check(Reader *reader, const RunInput *input);

/* tpr_subset.c. For a value that only fits a larger system: whether the file can be a subset, which it is then known
 * as. */
bool tpr_excuse_leftover(const TprFile *file);
/* The bound on atom numbers that may be those of a larger system. tpr_settle_leftovers then drops or refuses them. */
int tpr_leftover_atom_count(const TprFile *file, int atom_count);
saltus_status tpr_settle_leftovers(const TprFile *file, RunInput *input);
