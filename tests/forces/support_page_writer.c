#include "support_page_writer.h"

#include "dynamics/constraints/graph.h"
#include "dynamics/sites/site_list.h"
#include "engine/modules.h"
#include "engine/support.h"
#include "formats/size_limits.h"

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
     "Honoured. With PME, rcoulomb and ewald-rtol set the accuracy of a [shorter sum](mdrun.md#the-ewald-sum)"},
    {"ewald-geometry, epsilon-surface", "Honoured, with the dipole of whole molecules and, as in GROMACS, no virial"},
    {"verlet-buffer-tolerance, verlet-buffer-pressure-tolerance",
     "Honoured, with Saltus's own lists, which tighten themselves if atoms heat, stream or are compressed"},
    {"nstlist, rlist", "Without verlet-buffer-tolerance, the error that they would give is the tolerance"},
    {"ensemble-temperature-setting, ensemble-temperature, nsttcouple, nh-chain-length, tc-grps, tau-t, ref-t, "
     "annealing, "
     "annealing-npoints, annealing-time, annealing-temp",
     "Honoured"},
    {"pcoupltype, nstpcouple, tau-p, compressibility, ref-p, refcoord-scaling", "Honoured"},
    {"continuation, lincs-order, lincs-iter",
     "Honoured. Waters in [ settles ] use SETTLE, with each hydrogen's own mass"},
    {"constraint-algorithm, shake-tol", "SHAKE is solved by LINCS, and each step checks that it reaches shake-tol"},
    {"nwall, wall-atomtype, wall-density, wall-r-linpot, wall-ewald-zfac",
     "Honoured. Mu-X and Mu-Y are then of single atoms, put in the box every nstlist steps and at each list build"},
    {"disre-weighting, disre-fc", "Honoured"},
    {"acc-grps, accelerate, freezegrps, freezedim", "Honoured"},
    {"include, define, mass-repartition-factor, fourierspacing, gen-vel, gen-temp, gen-seed, constraints, morse, "
     "couple-moltype, couple-lambda0, couple-lambda1, couple-intramol",
     "Already applied by grompp"},
    {"table-extension", "No effect: listed pairs count at any distance"},
    {"Shake-SOR, lincs-warnangle, user1-grps, user2-grps, userint1 to userint4, userreal1 to userreal4",
     "No effect, except as named above"},
    {"density-guided-simulation-active, qmmm-cp2k-active, colvars-active, nnpot-active, fmm-backend, and any module "
     "that Saltus does not know",
     "Refused when on"},
    {"fcstep, rcoulomb-switch, QMMM-grps, deform-init-flow, and those of mts and swapping",
     "Matter only with a method or value that has a rule above"},
};

typedef struct Page {
  FILE *out;
  const char *topic; /* of the last limit */
  bool perturbable[INTERACTION_COUNT];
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
  fprintf(page->out, "| %s | %s |\n", page->topic && strcmp(page->topic, topic) == 0 ? "" : topic, limit.what);
  page->topic = topic;
}

/* What check_atoms in src/engine/support.c finds. */
static void print_atom_rules(FILE *out) {
  fprintf(out,
          "| Masses | an atom without mass that is not a virtual site or a shell |\n"
          "|  | a mass of %g u or more; with integrator = bd, such a friction, or none |\n"
          "| Constraints | flexible constraints, which have a length of 0 in either state |\n"
          "|  | a constraint or [ settles ] entry that holds an atom without mass |\n"
          "|  | a constraint of an atom with itself |\n"
          "|  | more than %d constraints on one atom |\n"
          "|  | a [ settles ] entry that shares an atom with another, or with a constraint |\n"
          "|  | [ settles ] with distances that make no triangle. |\n"
          "| Virtual sites | a site that has mass, or is built twice |\n"
          "|  | sites that rest on each other in a circle, or in more than %d layers |\n"
          "| Shells | a shell that has mass, is part of a virtual site, or has no spring to a nucleus |\n"
          "|  | a polarisation term that takes the charge of a perturbed atom |\n"
          "| Orientation restraints | orire-tau, unless orire-fitgrp is three or more atoms of one molecule |\n"
          "|  | orientation restraints with -multidir, where GROMACS averages them over the simulations |\n",
          FROZEN_MASS, MAX_CONSTRAINTS_AN_ATOM, MAX_SITE_DEPTH);
}

/* What the reader of a .tpr finds. */
static void print_file_rules(FILE *out) {
  fprintf(out,
          "| Ranges | pme-order outside 3 to 12, or more than %d grid points along an axis |\n"
          "|  | lincs-order or lincs-iter above %d |\n"
          "|  | nh-chain-length above %d |\n"
          "|  | nbfgscorr or wall-ewald-zfac outside 1 to 1000 |\n"
          "|  | a dihedral's multiplicity above %d |\n"
          "|  | more than %d atom types, or %d groups of one kind |\n"
          "|  | any other size beyond [the limits of the formats](formats.md#limits) |\n"
          "| Files | a .tpr of an [unknown version](formats.md), or from a modified or development GROMACS |\n"
          "|  | deform in a .tpr from before GROMACS 2024 |\n",
          MAX_GRID_SIDE, MAX_CONSTRAINT_ITERATIONS, MAX_CHAIN_LENGTH, MAX_MULTIPLICITY, MAX_ATOM_TYPES, MAX_GROUPS);
}

static void print_rank_limit(void *self, const char *topic, Limit limit) {
  (void)topic;
  fprintf(self, "- %s\n", limit.what);
}

static void print_rank_rules(FILE *out) {
  fputs(
      "\n## Refused on several ranks\n\n`saltus check` names these too, but accepts the input, since one rank can run "
      "it.\n\n",
      out);
  support_visit(&(RunInput){0}, false, &(RuleVisitor){.self = out, .rank_limit = print_rank_limit});
}

static void print_other_refusals(FILE *out) {
  fputs(
      "\n## Refusals that depend on more than the input\n\n"
      "`saltus check` reads only the `.tpr`. These are found when a run starts, or by the call.\n\n"
      "| With | Saltus refuses |\n|---|---|\n"
      "| Flags | those that `saltus mdrun --help` lists as [refused](mdrun.md#flags) |\n"
      "| Several ranks | `-audit`, `-gputasks`, devices of different kinds, and [a division that does not "
      "fit](mdrun.md#several-ranks) |\n"
      "| `-dd` on the GPUs of one process | `-audit`, over 32 domains, and [GPUs that cannot share a "
      "system](mdrun.md#several-gpus) |\n"
      "| `-tableb` | a table that is missing or has no forces, and more than 2²⁴ points in all |\n"
      "| `-cpi` | a checkpoint that [does not fit the input](mdrun.md#restarts), has an unknown version, or holds the "
      "[history of a method from GROMACS](formats.md) |\n"
      "| `-awh` | [user data](sampling.md#user-data) that is missing, malformed or too narrow |\n"
      "| `awh-share-multisim` | `-plumed`, and [walkers that do not fit each other](sampling.md#walkers) |\n"
      "| `-rerun` | a trajectory in [another format](formats.md) |\n"
      "| `-replex` | an interval that is no multiple of mts-level2-factor, and [replicas that could not be exchanged "
      "correctly](ensembles.md#what-is-refused) |\n"
      "| `-hrex` | replicas that [differ in more than their energies](ensembles.md#different-topologies) |\n"
      "| Any device | a system whose terms, exclusions or lists outgrow 32-bit indices |\n"
      "| The library | [some calls](library.md) with annealing, delta-lambda, perturbed masses or constraints, "
      "periodic molecules, external forces or several ranks |\n",
      out);
}

static void print_other_options(FILE *out) {
  fputs("\n## The other options\n\nWithin the rules above:\n\n| Options | In Saltus |\n|---|---|\n", out);
  for (const Module *const *module = MODULES; *module; module++) {
    if ((*module)->options) fprintf(out, "| %s | Honoured |\n", (*module)->options);
    if ((*module)->without_effect.options)
      fprintf(out, "| %s | No effect: %s |\n", (*module)->without_effect.options, (*module)->without_effect.reason);
  }
  for (size_t o = 0; o < COUNT_OF(OTHER_OPTIONS); o++)
    fprintf(out, "| %s | %s |\n", OTHER_OPTIONS[o].options, OTHER_OPTIONS[o].effect);
}

static void note_perturbation(void *self, InteractionType type, bool supported) {
  ((Page *)self)->perturbable[type] = supported;
}

static void print_interaction(void *self, InteractionType type, bool supported) {
  const Page *page = self;
  fprintf(page->out, "| %s | %s | %s | %s |\n", interaction_info[type].topology_name,
          interaction_info[type].energy_name, supported ? "yes" : "refused", page->perturbable[type] ? "yes" : "");
}

void support_print_page(FILE *out) {
  fputs(
      "# What Saltus supports\n\n"
      "Saltus honours each setting of an input, or refuses the input and names every reason. `saltus check FILE.tpr`\n"
      "tells which. With `-rerun`, the integrator, the couplings and the constraints do not matter.\n\n"
      "This page is written from the rules in `src/engine/support.c` and in the modules, by `test_support_page "
      "--print`.\n\n"
      "## Options with named values\n\n| Option | Supported | Refused |\n|---|---|---|\n",
      out);
  const RunInput empty = {0};
  Page page = {.out = out};
  support_visit(&empty, false,
                &(RuleVisitor){.self = &page, .choice = print_choice, .perturbation = note_perturbation});
  fputs("\n## Refused settings\n\n| Topic | Saltus refuses |\n|---|---|\n", out);
  support_visit(&empty, false, &(RuleVisitor){.self = &page, .limit = print_limit});
  print_atom_rules(out);
  print_file_rules(out);
  print_rank_rules(out);
  print_other_refusals(out);
  print_other_options(out);
  fputs(
      "\n## Interactions\n\nEach may also stand under `[ intermolecular_interactions ]`.\n\n"
      "| In a topology | Name | Supported | With a B state |\n|---|---|---|---|\n",
      out);
  support_visit(&empty, false, &(RuleVisitor){.self = &page, .interaction = print_interaction});
}
