/* The layout of a .cpt file, for its writer and reader. After the header come three sections, for the state, the
 * kinetic energies and the energy sums. The header has a bit for each entry that a section holds. */
#pragma once

#include "formats/checkpoint.h"
#include "formats/method_formats.h"
#include "formats/xdr_reader.h"

enum { CPT_OPENING_MAGIC = 171817, CPT_CLOSING_MAGIC = 171819, CPT_MAX_STRING = 1023 };

enum {
  CPT_OLDEST = 17, /* GROMACS 2018 */
  CPT_OUTPUT_AVERAGES = 18,
  CPT_MODULES = 21,
  CPT_MODULAR_SIMULATOR = 22, /* GROMACS 2021 */
  CPT_NEWEST = 23             /* differs only in AWH's history */
};

/* Saltus puts this in the header's unused build time, so that the loss of the trailer shows, and starts the trailer
 * with it. Then come the trailer's version, the extension's version, its 64-bit size and bytes, and an MD5 of all
 * before. */
#define CPT_MARK "Saltus checkpoint"
enum { CPT_TRAILER_VERSION = 1 };

typedef enum Section { SECTION_STATE, SECTION_KINETICS, SECTION_ENERGIES, SECTION_COUNT } Section;

enum {
  STATE_LAMBDA = 0,
  STATE_BOX,
  STATE_BOX_REL,
  STATE_BOX_VELOCITY,
  STATE_PREVIOUS_PRESSURE,
  STATE_XI,
  STATE_THERMOSTAT_INTEGRAL,
  STATE_X,
  STATE_V,
  STATE_CONSTRAINT_VIRIAL = 17,
  STATE_VXI,
  STATE_VETA,
  STATE_INITIAL_VOLUME,
  STATE_BAROSTAT_XI,
  STATE_BAROSTAT_VXI,
  STATE_FORCE_VIRIAL,
  STATE_LAMBDA_STATE,
  STATE_BAROSTAT_INTEGRAL = 27,
  STATE_ENTRY_COUNT /* a method's StoredState comes after these */
};
enum { KINETIC_ENTRY_COUNT = 10 };
enum {
  ENERGY_TERM_COUNT,
  ENERGY_SQUARED_DEVIATION,
  ENERGY_SUM,
  ENERGY_SAMPLES,
  ENERGY_TOTAL_SUM,
  ENERGY_TOTAL_SAMPLES,
  ENERGY_STEPS,
  ENERGY_TOTAL_STEPS,
  ENERGY_ENTRY_COUNT
};
/* The four entries after those come together: the samples' width as a bare int, an array for each column, the first
 * one's time, and a lambda that no reader uses. */
enum { ENERGY_SAMPLE_ENTRIES = 15 << ENERGY_ENTRY_COUNT };

/* An array is stored as its length, one of these, and its values. */
enum { ARRAY_OF_INT, ARRAY_OF_FLOAT, ARRAY_OF_DOUBLE };

typedef enum EntryKind {
  ENTRY_UNKNOWN,
  ENTRY_INT,     /* an array of one */
  ENTRY_COUNTER, /* a bare int64_t */
  ENTRY_VECTORS, /* floats, three in a row */
  ENTRY_DOUBLES,
  ENTRY_REALS,  /* doubles that the file has in its own precision */
  ENTRY_TENSORS /* the same, with the number of rows in front */
} EntryKind;

/* Where an entry's values are in a Checkpoint: `rows` runs of `width` values, `stride` bytes apart. */
typedef struct Entry {
  const char *name;
  EntryKind kind;
  void *data;
  size_t rows, width, stride;
} Entry;

/* Entry `bit` of a section, by the sizes that `checkpoint` has now. */
Entry checkpoint_entry(Checkpoint *checkpoint, Section section, int bit);

static inline double *entry_value(const Entry *entry, size_t i) {
  return (double *)((char *)entry->data + i / entry->width * entry->stride) + i % entry->width;
}

/* The state entries that GROMACS keeps for a run with these parameters. */
uint32_t checkpoint_state_entries(const Parameters *parameters);

/* What `state` has of a method's, or nothing. */
ModuleState checkpoint_stored_state(const State *state, const StoredState *stored);
/* Gives it `count` zeros in place of that. */
saltus_status checkpoint_make_stored_state(State *state, const StoredState *stored, int count, Arena *arena,
                                           double **values, saltus_error *error);

/* The tree of the modular simulator. What is read replaces what the sections gave. */
void checkpoint_write_modular(const Checkpoint *checkpoint, const Parameters *parameters, Buffer *out);
saltus_status checkpoint_read_modular(Reader *reader, Checkpoint *checkpoint);
