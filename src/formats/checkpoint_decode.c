#include <float.h>
#include <math.h>
#include <string.h>

#include "formats/checkpoint_layout.h"
#include "formats/size_limits.h"
#include "formats/source.h"
#include "formats/tree.h"

static bool is_checkpoint(const uint8_t *bytes, size_t size) {
  Reader reader = reader_over(bytes, size, NULL, NULL);
  return read_int(&reader) == CPT_OPENING_MAGIC;
}

/* Leaves the reader ending before the checksum. */
static saltus_status verify_checksum(Reader *reader) {
  if (reader_left(reader) >= CHECKPOINT_DIGEST_SIZE) {
    reader->end -= CHECKPOINT_DIGEST_SIZE;
    uint8_t digest[CHECKPOINT_DIGEST_SIZE];
    checkpoint_digest(reader->start, (size_t)(reader->end - reader->start), digest);
    if (memcmp(digest, reader->end, sizeof digest) == 0) return SALTUS_OK;
  }
  return FAIL(reader->error, SALTUS_ERROR_FORMAT,
              "The checkpoint is damaged or truncated: its checksum does not match.");
}

static saltus_status read_version(Reader *reader, Checkpoint *checkpoint) {
  if (read_int(reader) != CPT_OPENING_MAGIC)
    return FAIL(reader->error, SALTUS_ERROR_FORMAT, "This is not a checkpoint (.cpt) file.");
  checkpoint->program_version = read_xdr_string(reader);
  checkpoint->from_saltus = strcmp(read_xdr_string(reader), CPT_MARK) == 0;
  if (checkpoint->from_saltus) TRY(verify_checksum(reader));
  for (int i = 0; i < 3; i++) read_xdr_string(reader); /* the build's user and host, and the program */
  checkpoint->date = read_xdr_string(reader);
  checkpoint->file_version = read_int(reader);
  TRY(reader->status);
  if (checkpoint->file_version >= CPT_OLDEST && checkpoint->file_version <= CPT_NEWEST) return SALTUS_OK;
  return FAIL(
      reader->error, SALTUS_ERROR_UNSUPPORTED,
      "The checkpoint has version %d, from %.40s, and Saltus reads versions %d (GROMACS 2018) to %d (GROMACS 2026).",
      checkpoint->file_version, checkpoint->program_version, CPT_OLDEST, CPT_NEWEST);
}

static saltus_status read_header(Reader *reader, Checkpoint *checkpoint, uint32_t entries[SECTION_COUNT]) {
  static const struct {
    const char *name;
    int since;
  } histories[] = {{"expanded-ensemble history", 0},
                   {"essential-dynamics history", 0},
                   {"ion-swapping history", 0},
                   {"AWH history", 0},
                   {"averages for -px or -pf", CPT_OUTPUT_AVERAGES}};
  TRY(read_version(reader, checkpoint));
  reader_skip(reader, "i"); /* the precision, which each array gives again */
  read_xdr_string(reader);  /* host */
  const int atoms = read_count(reader, 12, "atoms");
  reader_check(reader, atoms, 1, MAX_ATOMS, "the number of atoms");
  const int groups = read_int_in(reader, 0, MAX_GROUPS, "the number of tc-grps");
  const int chain_length = read_int_in(reader, 0, MAX_CHAIN_LENGTH, "nh-chain-length");
  TRY(reader->status);
  TRY(state_create(&checkpoint->state, atoms, groups, chain_length, reader->arena, reader->error));
  reader_skip(reader, "ii"); /* the barostat's chains and the expanded ensemble's states */
  checkpoint->integrator = read_index(reader, INTEGRATOR_COUNT, "the integrator");
  checkpoint->simulation_part = read_int_in(reader, 0, INT32_MAX - 1, "the simulation part");
  checkpoint->state.step = read_int64(reader);
  reader_check(reader, (double)checkpoint->state.step, 0, 2 * MAX_STEP, "the step");
  checkpoint->time = reader_check(reader, read_double(reader), -FLT_MAX, FLT_MAX, "the time");
  reader_skip(reader, "iiiii"); /* ranks */
  for (int section = 0; section < SECTION_COUNT; section++) entries[section] = (uint32_t)read_int(reader);
  checkpoint->state_entries = entries[SECTION_STATE];
  for (size_t i = 0; i < COUNT_OF(histories); i++) {
    if (checkpoint->file_version >= histories[i].since && read_int(reader) != 0)
      checkpoint->unusable = histories[i].name;
  }
  checkpoint->is_modular = checkpoint->file_version >= CPT_MODULAR_SIMULATOR && read_int(reader) != 0;
  return reader->status;
}

static void read_real_type(Reader *reader) {
  const bool single = read_int_in(reader, ARRAY_OF_FLOAT, ARRAY_OF_DOUBLE, "an array's type") == ARRAY_OF_FLOAT;
  reader->real_size = single ? 4 : 8;
}

static void read_entry(Reader *reader, const Entry *entry) {
  const int count = (int)(entry->rows * entry->width);
  if (entry->kind == ENTRY_COUNTER) {
    *(int64_t *)entry->data = read_int64(reader);
    reader_check(reader, (double)*(int64_t *)entry->data, 0, MAX_STEP, entry->name);
    return;
  }
  const bool rows_fit = entry->kind != ENTRY_TENSORS || read_int(reader) == (int)entry->rows;
  if (read_int(reader) != count || !rows_fit) reader_fail(reader, "its %s has the wrong size", entry->name);
  if (entry->kind == ENTRY_INT) {
    read_int_in(reader, ARRAY_OF_INT, ARRAY_OF_INT, "an array's type");
    *(int *)entry->data = read_int_in(reader, -1, INT32_MAX, entry->name);
    return;
  }
  read_real_type(reader);
  if (entry->kind == ENTRY_VECTORS) {
    read_vectors(reader, entry->data, entry->rows, FLT_MAX, entry->name);
  } else {
    for (int i = 0; i < count; i++) read_reals(reader, entry_value(entry, i), 1, DBL_MAX, entry->name);
  }
}

/* The header does not give its length. */
static saltus_status read_stored_state(Reader *reader, const StoredState *stored, State *state) {
  const int count = read_count(reader, 4, stored->name);
  read_real_type(reader);
  TRY(reader->status);
  double *values;
  TRY(checkpoint_make_stored_state(state, stored, count, reader->arena, &values, reader->error));
  for (int i = 0; i < count; i++) {
    const double value = read_real(reader);
    values[i] = isnan(value) ? value : reader_check(reader, value, -FLT_MAX, FLT_MAX, stored->name);
  }
  return reader->status;
}

/* An energy in another state may be infinite. */
static saltus_status read_samples(Reader *reader, Samples *samples) {
  samples->width = read_count(reader, 8, "lists of samples");
  for (int column = 0; column < samples->width; column++) {
    const int count = read_count(reader, column == 0 ? 4 * (size_t)samples->width : 4, "samples");
    if (column == 0) samples->count = count;
    reader_check(reader, count, samples->count, samples->count, "the number of samples");
    read_real_type(reader);
    TRY(reader->status);
    if (column == 0) ALLOCATE(reader->arena, samples->values, (size_t)count * samples->width, reader->error);
    for (size_t row = 0; row < (size_t)count; row++)
      samples->values[row * samples->width + column] = (float)read_real(reader);
  }
  read_entry(reader, &(Entry){"samples' time", ENTRY_DOUBLES, &samples->start_time, 1, 1, 0});
  read_entry(reader, &(Entry){"samples' lambda", ENTRY_DOUBLES, &(double){0}, 1, 1, 0});
  return reader->status;
}

static saltus_status read_section(Reader *reader, Section section, uint32_t entries, Checkpoint *checkpoint) {
  const int groups = checkpoint->state.temperature_group_count;
  for (int bit = 0; bit < 32; bit++) {
    if (!(entries >> bit & 1)) continue;
    if (section == SECTION_STATE && stored_state_at(bit)) {
      TRY(read_stored_state(reader, stored_state_at(bit), &checkpoint->state));
      continue;
    }
    if (section == SECTION_ENERGIES && entries >> bit << bit == ENERGY_SAMPLE_ENTRIES)
      return read_samples(reader, &checkpoint->samples);
    if (section == SECTION_KINETICS && groups == 0) return reader_fail(reader, "it has kinetic energies but no groups");
    const Entry entry = checkpoint_entry(checkpoint, section, bit);
    if (entry.kind == ENTRY_UNKNOWN) {
      checkpoint->unusable = section == SECTION_ENERGIES ? "unknown data for the .edr file"
                                                         : "time-averaged restraints or other unknown state";
      return SALTUS_OK;
    }
    read_entry(reader, &entry);
    /* Counts that size the entries after them. */
    reader_check(reader, checkpoint->state.temperature_group_count, groups, groups, entry.name);
    if (section == SECTION_ENERGIES && bit == ENERGY_TERM_COUNT) {
      const int terms = checkpoint->energies.term_count;
      reader_check(reader, terms, 0, (double)reader_left(reader) / 8, entry.name);
      TRY(reader->status);
      TRY(energy_sums_create(&checkpoint->energies, terms, reader->arena, reader->error));
    }
    TRY(reader->status);
  }
  return SALTUS_OK;
}

static saltus_status read_files(Reader *reader, Checkpoint *checkpoint) {
  checkpoint->file_count = read_count(reader, 16 + 4 * CHECKPOINT_DIGEST_SIZE, "output files");
  ALLOCATE(reader->arena, checkpoint->files, checkpoint->file_count, reader->error);
  for (int f = 0; f < checkpoint->file_count; f++) {
    CheckpointFile *file = &checkpoint->files[f];
    file->name = read_xdr_string(reader);
    file->length = read_int64(reader);
    reader_check(reader, (double)file->length, 0, MAX_STEP, "an output file's length");
    file->digest_span =
        read_int_in(reader, -1, file->length < CHECKPOINT_DIGEST_SPAN ? (int)file->length : CHECKPOINT_DIGEST_SPAN,
                    "the span of a file's checksum");
    for (int i = 0; i < CHECKPOINT_DIGEST_SIZE; i++) file->digest[i] = read_byte(reader);
  }
  return reader->status;
}

static saltus_status read_trailer(Reader *reader, Checkpoint *checkpoint) {
  if (!checkpoint->from_saltus) {
    /* Other bytes after the end are harmless, but our own trailer means that the header's mark was damaged. */
    const size_t length = strlen(CPT_MARK);
    const bool marked = reader_left(reader) >= 4 + length && memcmp(reader->at + 4, CPT_MARK, length) == 0;
    return marked ? reader_fail(reader, "its header does not match its trailer") : SALTUS_OK;
  }
  read_xdr_string(reader);
  const int version = read_int(reader);
  TRY(reader->status);
  if (version != CPT_TRAILER_VERSION) {
    return FAIL(reader->error, SALTUS_ERROR_UNSUPPORTED,
                "The checkpoint is from a newer Saltus: its trailer has version %d, not %d.", version,
                CPT_TRAILER_VERSION);
  }
  checkpoint->extension_version = (uint32_t)read_int(reader);
  const size_t size = (size_t)read_int64(reader);
  const uint8_t *bytes = read_bytes(reader, size, 1);
  if (!bytes || size == 0) return reader->status;
  uint8_t *copy;
  ALLOCATE(reader->arena, copy, size, reader->error);
  checkpoint->extension = memcpy(copy, bytes, size);
  checkpoint->extension_size = size;
  return SALTUS_OK;
}

static saltus_status decode(Reader *reader, Checkpoint *checkpoint) {
  uint32_t entries[SECTION_COUNT];
  TRY(read_header(reader, checkpoint, entries));
  for (int section = 0; section < SECTION_COUNT && !checkpoint->unusable; section++)
    TRY(read_section(reader, section, entries[section], checkpoint));
  if (checkpoint->unusable) return SALTUS_OK;
  checkpoint->state.has_kinetics = entries[SECTION_KINETICS] != 0;
  TRY(read_files(reader, checkpoint));
  TreeNode tree;
  if (checkpoint->file_version >= CPT_MODULES) TRY(tree_read(reader, &tree));
  if (checkpoint->is_modular) {
    TRY(checkpoint_read_modular(reader, checkpoint));
  } else if (checkpoint->file_version >= CPT_MODULAR_SIMULATOR) {
    TRY(tree_read(reader, &tree));
  }
  if (read_int(reader) != CPT_CLOSING_MAGIC) return reader_fail(reader, "it does not end as a checkpoint should");
  return read_trailer(reader, checkpoint);
}

saltus_status checkpoint_decode(const void *bytes, size_t size, const char *name, Arena *arena, Checkpoint *checkpoint,
                                saltus_error *error) {
  Reader reader = reader_over(bytes, size, arena, error);
  *checkpoint = (Checkpoint){0};
  const saltus_status status = decode(&reader, checkpoint);
  if (status != SALTUS_OK) error_prefix(error, "%s: ", name);
  return status;
}

saltus_status checkpoint_read(const char *path, Arena *arena, Checkpoint *checkpoint, saltus_error *error) {
  Buffer contents = {0};
  saltus_status status = source_load(path, is_checkpoint, &contents, error);
  if (status == SALTUS_OK) status = checkpoint_decode(contents.data, contents.size, path, arena, checkpoint, error);
  buffer_release(&contents);
  return status;
}
