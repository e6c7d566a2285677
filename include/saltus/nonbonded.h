/* The engine's short-range pair forces on their own, for other MD codes. The conventions are those of saltus/saltus.h.
 *
 * They are Lennard-Jones and Coulomb between the pairs that are within the cut-off and not excluded. The reciprocal
 * sum, and the terms of Ewald or reaction field for excluded pairs and for an atom with itself, are the caller's. */
#ifndef SALTUS_NONBONDED_H
#define SALTUS_NONBONDED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "saltus/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct saltus_nonbonded saltus_nonbonded;

/* Each potential is shifted to zero at the cut-off. */
typedef enum saltus_coulomb {
  SALTUS_COULOMB_CUTOFF = 0,
  SALTUS_COULOMB_REACTION_FIELD = 1,
  SALTUS_COULOMB_EWALD = 2 /* erfc(beta r) / r */
} saltus_coulomb;

/* As GROMACS's vdw-modifier. */
typedef enum saltus_vdw_modifier {
  SALTUS_VDW_POTENTIAL_SHIFT = 0,
  SALTUS_VDW_NONE = 1,
  SALTUS_VDW_FORCE_SWITCH = 2,
  SALTUS_VDW_POTENTIAL_SWITCH = 3
} saltus_vdw_modifier;

/* The arrays are copied. */
typedef struct saltus_nonbonded_model {
  size_t size;
  int32_t atom_count, type_count;
  const int32_t *types;   /* of each atom, from 0 */
  const float *charges;   /* or NULL */
  const double *c6, *c12; /* symmetric tables of type_count squared: V = c12 / r^12 - c6 / r^6 */
  int64_t exclusion_count;
  const int32_t *exclusions; /* two atoms each, in any order */
  const float *positions;    /* typical ones, three an atom: consecutive atoms that are near and excluded are grouped */
  const float *box;          /* nine floats; each vector at least twice the cut-off */

  int32_t coulomb, vdw_modifier; /* a saltus_coulomb and a saltus_vdw_modifier */
  double cutoff;
  double vdw_cutoff; /* by default `cutoff`, and no more */
  double vdw_switch; /* where a switch starts */
  double epsilon_r;  /* by default 1 */
  double epsilon_rf; /* by default infinite */
  double ewald_beta; /* in 1/nm */

  /* A pair is missed if it comes within the cut-off from beyond `list_radius` before the next search, or from beyond
   * `pruned_radius` within `prune_interval` launches. */
  double list_radius;     /* by default `cutoff`, which needs a search after every upload */
  double pruned_radius;   /* by default `list_radius` */
  int64_t prune_interval; /* from 1 to 100; needed with `pruned_radius` */

  const char *device;
  int32_t host_threads;
  int32_t timed; /* whether to fill in the seconds of the results */

  int64_t halo_count; /* the last so many atoms are the halo, and the others are at home; see the end of this file */
} saltus_nonbonded_model;

/* The model's positions are uploaded and searched. */
saltus_status saltus_nonbonded_create(const saltus_nonbonded_model *model, saltus_nonbonded **nonbonded,
                                      saltus_error *error);
void saltus_nonbonded_destroy(saltus_nonbonded *nonbonded);

/* Only enqueues, and the arrays are free on return. Atoms may be in any periodic image, and change it at any time. */
saltus_status saltus_nonbonded_upload(saltus_nonbonded *nonbonded, const float *positions, const float *box,
                                      saltus_error *error);
/* Builds the lists from the last upload, and waits to see that they had room. */
saltus_status saltus_nonbonded_search(saltus_nonbonded *nonbonded, saltus_error *error);

enum { SALTUS_NONBONDED_VIRIAL = 1, SALTUS_NONBONDED_ENERGIES = 2 /* and the virial */ };

/* Only enqueues: the pruning when it is due, the forces, and the download of the results. */
saltus_status saltus_nonbonded_launch(saltus_nonbonded *nonbonded, int flags, saltus_error *error);

typedef struct saltus_nonbonded_results {
  const float *forces; /* three an atom */
  /* NaN unless they were asked for: */
  double vdw_energy, coulomb_energy;
  double virial[3][3]; /* -1/2 sum of x f */
  /* On the device, summed since creation: */
  double upload_seconds, search_seconds, force_seconds, download_seconds;
} saltus_nonbonded_results;

/* Both give the results of the last launch, which hold until the next. Polling gives NULL if they are not ready. */
saltus_status saltus_nonbonded_wait(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                    saltus_error *error);
saltus_status saltus_nonbonded_poll(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                    saltus_error *error);

/* ---- With a halo ----
 * The calls above then upload the home atoms, and compute the local part: the pairs among those, and forces on those
 * only. These do the same for the non-local part, the pairs of a home atom with one in the halo, on a stream of higher
 * priority. Its forces are on all atoms, and its results are to be added to the local ones. Pairs within the halo are
 * left out. A search serves both parts, so it follows both uploads. */

/* Three floats for each atom of the halo, before or after the home atoms'. */
saltus_status saltus_nonbonded_upload_halo(saltus_nonbonded *nonbonded, const float *positions, saltus_error *error);
saltus_status saltus_nonbonded_launch_non_local(saltus_nonbonded *nonbonded, int flags, saltus_error *error);
saltus_status saltus_nonbonded_wait_non_local(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                              saltus_error *error);
saltus_status saltus_nonbonded_poll_non_local(saltus_nonbonded *nonbonded, const saltus_nonbonded_results **results,
                                              saltus_error *error);

#ifdef __cplusplus
}
#endif

#endif
