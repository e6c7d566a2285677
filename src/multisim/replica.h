/* What one replica tells the others of itself, and whether they can exchange. Acceptance knows the temperature, the
 * pressure and the lambda state, so all else that shapes the distribution must be the same. With -hrex it knows the
 * topology's energy too. */
#pragma once

#include "formats/buffer.h"
#include "model/state.h"

/* Any more share a digest. */
enum { MAX_REPLICA_SETTINGS = 128 };

/* Plain bytes, to go between ranks. */
typedef struct Replica {
  double temperature;
  double pressure, tension;    /* the work is pressure V - tension A, in bar nm^3; zeros without a barostat */
  bool has_barostat, has_work; /* unequal stresses have no such function of the box */
  int lambda_state;            /* or -1 */
  int first_foreign_state, end_foreign_state;
  double mass_lambda, length_lambda; /* 0 unless masses or constraints are perturbed */
  double volume;
  double piston_lightness[3][3]; /* Parrinello-Rahman's inverse masses, but for a factor that goes with the box */
  bool hamiltonian;
  bool has_own_bias; /* of a method on the host */
  int64_t seed, first_step, last_step;
  uint64_t stresses, mechanics, settings[MAX_REPLICA_SETTINGS]; /* digests */
} Replica;

/* Leaves the steps at zero. Fails if the input cannot be a replica at all. */
saltus_status replica_describe(const RunInput *input, int interval, bool hamiltonian, Replica *replica,
                               saltus_error *error);

/* `any_pair`: not only neighbours are tried. Adds to `remarks` what is allowed but unwise. */
saltus_status replicas_compare(const Replica *replicas, const char *const *names, int count, bool any_pair,
                               Buffer *remarks, saltus_error *error);
