/* An MD program of one's own on saltus/nonbonded.h: an argon crystal at constant energy, by velocity Verlet.
 * Usage: example_argon [DEVICE]. It fails unless the energy is conserved. */
#include <math.h>
#include <saltus/nonbonded.h>
#include <stdio.h>

enum { CELLS = 5, ATOMS = 4 * CELLS * CELLS * CELLS, STEPS = 200, SEARCH_INTERVAL = 20 };
static const float lattice = 0.535F, mass = 39.948F, dt = 0.005F;
static const double sigma = 0.3405, epsilon = 0.996;

typedef struct Atoms {
  float x[3 * ATOMS], v[3 * ATOMS], box[9];
  int32_t types[ATOMS];
} Atoms;

static void make_crystal(Atoms *atoms) {
  for (int i = 0; i < ATOMS; i++) {
    const int cell[] = {i / 4 % CELLS, i / 4 / CELLS % CELLS, i / 4 / CELLS / CELLS};
    for (int d = 0; d < 3; d++) {
      atoms->x[3 * i + d] = lattice * ((float)cell[d] + (i % 4 == 3 || i % 4 == d ? 0 : 0.5F));
      atoms->v[3 * i + d] = 0.25F * sinf((float)((3 * i + d) * (3 * i + d)));
      atoms->box[4 * d] = lattice * CELLS;
    }
  }
}

static saltus_status find_forces(saltus_nonbonded *pairs, const Atoms *atoms, int step,
                                 const saltus_nonbonded_results **results, saltus_error *error) {
  SALTUS_TRY(saltus_nonbonded_upload(pairs, atoms->x, atoms->box, error));
  if (step % SEARCH_INTERVAL == 0) SALTUS_TRY(saltus_nonbonded_search(pairs, error));
  SALTUS_TRY(saltus_nonbonded_launch(pairs, step % 50 == 0 ? SALTUS_NONBONDED_ENERGIES : 0, error));
  /* Bonded or long-range forces would be computed here, meanwhile. */
  return saltus_nonbonded_wait(pairs, results, error);
}

static double kick(Atoms *atoms, const float *forces) {
  double kinetic = 0;
  for (int n = 0; n < 3 * ATOMS; n++) {
    atoms->v[n] += 0.5F * dt * forces[n] / mass;
    kinetic += 0.5 * mass * atoms->v[n] * atoms->v[n];
  }
  return kinetic;
}

static saltus_status simulate(saltus_nonbonded *pairs, Atoms *atoms, double *drift, saltus_error *error) {
  const saltus_nonbonded_results *results = NULL;
  double first_energy = 0;
  SALTUS_TRY(find_forces(pairs, atoms, 1, &results, error));
  for (int step = 1; step <= STEPS; step++) {
    kick(atoms, results->forces);
    for (int n = 0; n < 3 * ATOMS; n++) atoms->x[n] += dt * atoms->v[n];
    SALTUS_TRY(find_forces(pairs, atoms, step, &results, error));
    const double kinetic = kick(atoms, results->forces);
    if (step % 50 != 0) continue;
    printf("step %3d: kinetic %8.2f, total %9.2f kJ/mol\n", step, kinetic, kinetic + results->vdw_energy);
    if (step == 50) first_energy = kinetic + results->vdw_energy;
    *drift = (kinetic + results->vdw_energy - first_energy) / kinetic;
  }
  printf("%.0f us a step in the pair kernel\n", 1e6 * results->force_seconds / STEPS);
  return SALTUS_OK;
}

int main(int argc, char **argv) {
  static Atoms atoms;
  make_crystal(&atoms);
  const double c6 = 4 * epsilon * pow(sigma, 6);
  const double c12 = 4 * epsilon * pow(sigma, 12);
  const saltus_nonbonded_model model = {.size = sizeof model,
                                        .atom_count = ATOMS,
                                        .type_count = 1,
                                        .types = atoms.types,
                                        .c6 = &c6,
                                        .c12 = &c12,
                                        .positions = atoms.x,
                                        .box = atoms.box,
                                        .cutoff = 1.0,
                                        .list_radius = 1.1,
                                        .pruned_radius = 1.03,
                                        .prune_interval = 4,
                                        .device = argc > 1 ? argv[1] : NULL,
                                        .timed = true};
  saltus_nonbonded *pairs = NULL;
  saltus_error error;
  double drift = NAN;
  saltus_status status = saltus_nonbonded_create(&model, &pairs, &error);
  if (status == SALTUS_OK) status = simulate(pairs, &atoms, &drift, &error);
  if (status != SALTUS_OK) fprintf(stderr, "%s\n", error.message);
  saltus_nonbonded_destroy(pairs);
  return status != SALTUS_OK || !(fabs(drift) < 1e-3);
}
