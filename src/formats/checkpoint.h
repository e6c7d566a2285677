/* GROMACS's .cpt files: writes version 22 or 17, and reads those of GROMACS 2018 to 2026. Saltus's own end in a trailer
 * that GROMACS ignores, with a checksum of the whole file and room for what an exact restart needs. */
#pragma once

#include "formats/edr.h"
#include "model/state.h"

enum { CHECKPOINT_DIGEST_SPAN = 1 << 20, CHECKPOINT_DIGEST_SIZE = 16 };

/* An output file as it was at the checkpoint. */
typedef struct CheckpointFile {
  const char *name; /* as the user gave it; under 1024 bytes */
  int64_t length;
  int digest_span; /* how many bytes before `length` the digest covers: CHECKPOINT_DIGEST_SPAN or all; -1 for none */
  uint8_t digest[CHECKPOINT_DIGEST_SIZE];
} CheckpointFile;

/* The MD5 that CheckpointFile.digest holds. */
void checkpoint_digest(const void *bytes, size_t size, uint8_t digest[CHECKPOINT_DIGEST_SIZE]);

typedef struct Checkpoint {
  const char *program_version; /* NULL writes "Saltus" */
  const char *date;            /* free text; may be NULL */
  int simulation_part;
  double time;
  State state; /* its step is the checkpoint's. Box, kinetic energies and the like pass through single precision */
  EnergySums energies; /* before this step is counted; term_count may be 0 */
  Samples samples;     /* likewise; width may be 0 */
  int file_count;
  CheckpointFile *files; /* the log first */

  /* Of the run input, and so of a GROMACS that must be able to read it. The reader leaves these zero. */
  bool for_double_precision;
  int tpr_version;

  /* The caller's own bytes, and their version. NULL, with size 0, in a file from GROMACS. */
  uint32_t extension_version;
  size_t extension_size;
  const void *extension;

  /* Set in decoding, and ignored in encoding. */
  bool from_saltus; /* and so its checksum held */
  int file_version;
  bool is_modular; /* laid out for GROMACS's modular simulator, as is any state of md-vv that has no kinetics */
  Integrator integrator;
  uint32_t state_entries; /* GROMACS's state flags */
  const char *unusable;   /* NULL, or what a run would lose, such as "AWH history"; then the rest is not read */
} Checkpoint;

/* Appends the whole file. `parameters` decide which parts of the state go in, as they do in GROMACS. */
saltus_status checkpoint_encode(const Checkpoint *checkpoint, const Parameters *parameters, Buffer *out,
                                saltus_error *error);

/* All of `checkpoint` lives in `arena`. Parts of the state that the file lacks are zero. Errors name the file. */
saltus_status checkpoint_read(const char *path, Arena *arena, Checkpoint *checkpoint, saltus_error *error);
saltus_status checkpoint_decode(const void *bytes, size_t size, const char *name, Arena *arena, Checkpoint *checkpoint,
                                saltus_error *error);

/* Whether a run of `input` can go on from a checkpoint that was read: the same atom count, coupling groups, integrator
 * and state entries, a usable box, and nothing that would be lost. `name` is the checkpoint's, for the message. */
saltus_status checkpoint_match(const Checkpoint *checkpoint, const char *name, const RunInput *input,
                               saltus_error *error);
