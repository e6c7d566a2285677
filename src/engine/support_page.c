/* Writes the rules of support.c as a page, with the options that they never refuse. */
#include <string.h>

#include "base/arena.h"
#include "engine/support.h"

static const struct {
  const char *options, *effect;
} OTHER_OPTIONS[] = {
    {"tinit, dt, nsteps, init-step, simulation-part, comm-mode, nstcomm, comm-grps, bd-fric, ld-seed", "Honoured"},
    {"emtol, emstep, nstcgsteep, nbfgscorr", "Honoured by the minimisers that are supported"},
    {"nstxout, nstvout, nstfout, nstlog, nstcalcenergy, nstenergy, nstxout-compressed, compressed-x-precision, "
     "compressed-x-grps, energygrps",
     "Honoured"},
    {"periodic-molecules, rcoulomb, epsilon-r, epsilon-rf, rvdw, rvdw-switch, DispCorr, fourier-nx, fourier-ny, "
     "fourier-nz, pme-order (3 to 12), ewald-rtol, ewald-rtol-lj, lj-pme-comb-rule",
     "Honoured"},
    {"ewald-geometry, epsilon-surface", "Honoured, with the dipole of whole molecules and, as in GROMACS, no virial"},
    {"verlet-buffer-tolerance, verlet-buffer-pressure-tolerance", "Honoured, with Saltus's own lists"},
    {"nstlist, rlist", "Without verlet-buffer-tolerance, the error that they would give is the tolerance"},
    {"ensemble-temperature-setting, ensemble-temperature, nsttcouple, nh-chain-length, tc-grps, tau-t, ref-t, "
     "annealing, "
     "annealing-npoints, annealing-time, annealing-temp",
     "Honoured"},
    {"pcoupltype, nstpcouple, tau-p, compressibility, ref-p, refcoord-scaling", "Honoured"},
    {"continuation, lincs-order, lincs-iter", "Honoured"},
    {"constraint-algorithm, shake-tol", "SHAKE is solved by LINCS, and each step checks that it reaches shake-tol"},
    {"nwall, wall-atomtype, wall-density, wall-r-linpot, wall-ewald-zfac",
     "Honoured. Mu-X and Mu-Y are then of single atoms, put in the box every nstlist steps and at each list build"},
    {"disre-weighting, disre-fc", "Honoured"},
    {"acc-grps, accelerate, freezegrps, freezedim, electric-field-x, electric-field-y, electric-field-z", "Honoured"},
    {"pull, pull-ngroups, pull-ncoords, pull-cylinder-r, pull-constr-tol, pull-print-com, pull-print-ref-value, "
     "pull-print-components, pull-nstxout, pull-nstfout, pull-pbc-ref-prev-step-com; each group's name, weights and "
     "pbcatom; each coordinate's groups, dim, origin, vec, start, init, rate, k and kB",
     "Honoured"},
    {"init-lambda, init-lambda-state, delta-lambda, nstdhdl, fep-lambdas, mass-lambdas, coul-lambdas, vdw-lambdas, "
     "bonded-lambdas, restraint-lambdas, calc-lambda-neighbors, dhdl-print-energy, dhdl-derivatives, sc-function, "
     "sc-alpha, sc-power, sc-sigma, sc-coul, sc-gapsys-scale-linpoint-lj, sc-gapsys-scale-linpoint-q, "
     "sc-gapsys-sigma-lj",
     "Honoured"},
    {"include, define, mass-repartition-factor, fourierspacing, gen-vel, gen-temp, gen-seed, constraints, morse, "
     "couple-moltype, couple-lambda0, couple-lambda1, couple-intramol",
     "Already applied by grompp"},
    {"table-extension", "No effect: listed pairs count at any distance"},
    {"Shake-SOR, lincs-warnangle, nstdisreout, user1-grps, user2-grps, userint1 to userint4, userreal1 to userreal4",
     "No effect"},
    {"density-guided-simulation-active, qmmm-cp2k-active, colvars-active, nnpot-active, fmm-backend, and any module "
     "that Saltus does not know",
     "Refused when on"},
    {"orire, orire-fc, orire-tau, orire-fitgrp, nstorireout", "Refused if there are orientation restraints"},
    {"niter, fcstep, rtpi, rcoulomb-switch, disre-mixed, temperature-lambdas, "
     "dh_hist_size, dh_hist_spacing, QMMM-grps, deform-init-flow, and those of mts, AWH, rotation, swapping, "
     "tempering and expanded ensembles",
     "Matter only with a method or value that has a rule above"},
};

typedef struct Page {
  FILE *out;
  const char *topic; /* of the last limit */
  bool has_interactions;
} Page;

static void print_values(FILE *out, Choice choice, unsigned values) {
  const char *before = " ";
  for (int value = 0; value < choice.count; value++) {
    if (!(values >> value & 1)) continue;
    fprintf(out, "%s%s", before, choice.names[value]);
    before = ", ";
  }
  fputs(" |", out);
}

static void print_choice(void *self, Choice choice) {
  FILE *out = ((Page *)self)->out;
  fprintf(out, "| `%s` |", choice.option);
  print_values(out, choice, choice.supported);
  print_values(out, choice, ~choice.supported);
  fputs("\n", out);
}

static void print_limit(void *self, const char *topic, Limit limit) {
  Page *page = self;
  if (!page->topic) fputs("\n## Refused settings\n\n| Topic | Saltus refuses |\n|---|---|\n", page->out);
  fprintf(page->out, "| %s | %s |\n", page->topic && strcmp(page->topic, topic) == 0 ? "" : topic, limit.what);
  page->topic = topic;
}

static void print_other_options(FILE *out) {
  fputs("\n## The other options\n\nWithin the rules above:\n\n| Options | In Saltus |\n|---|---|\n", out);
  for (size_t o = 0; o < COUNT_OF(OTHER_OPTIONS); o++)
    fprintf(out, "| %s | %s |\n", OTHER_OPTIONS[o].options, OTHER_OPTIONS[o].effect);
}

static void print_interaction(void *self, InteractionType type, bool supported, bool perturbable) {
  Page *page = self;
  if (!page->has_interactions) {
    print_other_options(page->out);
    fputs(
        "\n## Interactions\n\nEach may also stand under `[ intermolecular_interactions ]`.\n\n"
        "| In a topology | Name | Supported | With a B state |\n|---|---|---|---|\n",
        page->out);
  }
  page->has_interactions = true;
  fprintf(page->out, "| %s | %s | %s | %s |\n", interaction_info[type].topology_name,
          interaction_info[type].energy_name, supported ? "yes" : "refused", perturbable ? "yes" : "");
}

void support_print_page(FILE *out) {
  fputs(
      "# What Saltus supports\n\n"
      "Saltus honours each setting of an input, or refuses the input and names every reason. `saltus check FILE.tpr`\n"
      "tells which. With `-rerun`, the integrator and the couplings do not matter.\n\n"
      "This page is written from the rules in `src/engine/support.c`, by `test_support_page --print`.\n\n"
      "## Options with named values\n\n| Option | Supported | Refused |\n|---|---|---|\n",
      out);
  const Judge judge = {&(Page){.out = out}, print_choice, print_limit, print_interaction};
  support_go_through(&(RunInput){0}, false, &judge);
  support_go_through_ranks(&(RunInput){0}, &judge);
}
