#include "api/system_settings.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "api/text.h"
#include "base/c_locale.h"
#include "base/demand.h"
#include "formats/size_limits.h"
#include "model/splitting.h"

enum { MAX_NUMBERS = 6 };

/* What has no default starts as NaN. */
typedef struct Given {
  Parameters p;
  double ref_t, tau_t, fudge_qq;
  double ref_p[MAX_NUMBERS], compressibility[MAX_NUMBERS], mean_lj[2];
} Given;

typedef enum OptionKind { OPTION_CHOICE, OPTION_SWITCH, OPTION_INT, OPTION_INT64, OPTION_REALS } OptionKind;

typedef struct Option {
  const char *name;
  OptionKind kind;
  size_t offset, size;
  double low, high;
  const char *const *names; /* of a choice, from 0 to `high` */
} Option;

static const char *const switch_names[] = {"no", "yes"};

#define OPTION(name, kind, member, ...) \
  { name, kind, offsetof(Given, member), sizeof(((Given *)0)->member), __VA_ARGS__ }
#define CHOICE(name, member, names) OPTION(name, OPTION_CHOICE, p.member, 0, (int)COUNT_OF(names) - 1, names)
#define INT(name, member, low, high) OPTION(name, OPTION_INT, p.member, low, high, NULL)
#define INTERVAL(name, member) INT(name, member, 0, INT32_MAX)
#define REALS(name, member, low, high) OPTION(name, OPTION_REALS, member, low, high, NULL)

/* The bounds that depend on other options are those of a file: see formats/tpr_checks.c. */
static const Option OPTIONS[] = {
    CHOICE("integrator", integrator, integrator_names),
    REALS("dt", p.dt, MIN_TIME_STEP, MAX_TIME_STEP),
    REALS("tinit", p.tinit, -MAX_REAL, MAX_REAL),
    OPTION("init-step", OPTION_INT64, p.init_step, 0, MAX_STEP, NULL),
    OPTION("ld-seed", OPTION_INT64, p.ld_seed, 0, 0x1p63, NULL),
    CHOICE("comm-mode", comm_mode, comm_mode_names),
    INT("nstcomm", nstcomm, 1, INT32_MAX),
    REALS("bd-fric", p.bd_fric, 0, MAX_REAL),
    REALS("emtol", p.emtol, 0, MAX_REAL),
    REALS("emstep", p.emstep, 1e-20, MAX_CUTOFF),
    INTERVAL("nstxout", nstxout),
    INTERVAL("nstvout", nstvout),
    INTERVAL("nstfout", nstfout),
    INTERVAL("nstlog", nstlog),
    INTERVAL("nstcalcenergy", nstcalcenergy),
    INTERVAL("nstenergy", nstenergy),
    INTERVAL("nstxout-compressed", nstxout_compressed),
    REALS("compressed-x-precision", p.compressed_x_precision, 0, MAX_REAL),
    OPTION("periodic-molecules", OPTION_SWITCH, p.periodic_molecules, 0, 1, switch_names),
    REALS("verlet-buffer-tolerance", p.verlet_buffer_tolerance, 1e-20, MAX_REAL),
    CHOICE("coulombtype", coulombtype, coulombtype_names),
    CHOICE("coulomb-modifier", coulomb_modifier, modifier_names),
    REALS("rcoulomb", p.rcoulomb, 0, MAX_CUTOFF),
    REALS("epsilon-r", p.epsilon_r, 0, MAX_REAL),
    REALS("epsilon-rf", p.epsilon_rf, 0, MAX_REAL),
    CHOICE("vdwtype", vdwtype, vdwtype_names),
    CHOICE("vdw-modifier", vdw_modifier, modifier_names),
    REALS("rvdw-switch", p.rvdw_switch, 0, MAX_CUTOFF),
    REALS("rvdw", p.rvdw, 0, MAX_CUTOFF),
    CHOICE("DispCorr", dispcorr, dispcorr_names),
    REALS("DispCorr-means", mean_lj, -MAX_LENNARD_JONES, MAX_LENNARD_JONES),
    REALS("fudgeQQ", fudge_qq, -MAX_REAL, MAX_REAL),
    REALS("fourierspacing", p.fourierspacing, 1.0 / MAX_GRID_POINTS_PER_NM, MAX_CUTOFF),
    INT("fourier-nx", fourier_n[0], 0, MAX_GRID_SIDE),
    INT("fourier-ny", fourier_n[1], 0, MAX_GRID_SIDE),
    INT("fourier-nz", fourier_n[2], 0, MAX_GRID_SIDE),
    INT("pme-order", pme_order, 3, 12),
    REALS("ewald-rtol", p.ewald_rtol, 0, 1),
    REALS("ewald-rtol-lj", p.ewald_rtol_lj, 0, 1),
    CHOICE("tcoupl", tcoupl, tcoupl_names),
    INT("nsttcouple", nsttcouple, 1, INT32_MAX),
    INT("nh-chain-length", nh_chain_length, 1, MAX_CHAIN_LENGTH),
    REALS("tau-t", tau_t, 1e-20, MAX_REAL),
    REALS("ref-t", ref_t, 0, MAX_TEMPERATURE),
    CHOICE("pcoupl", pcoupl, pcoupl_names),
    CHOICE("pcoupltype", pcoupltype, pcoupltype_names),
    INT("nstpcouple", nstpcouple, 1, INT32_MAX),
    REALS("tau-p", p.tau_p, 0, MAX_REAL),
    REALS("ref-p", ref_p, -MAX_REAL, MAX_REAL),
    REALS("compressibility", compressibility, 0, MAX_REAL),
    CHOICE("refcoord-scaling", refcoord_scaling, refcoord_scaling_names),
    CHOICE("constraint-algorithm", constraint_algorithm, constraint_algorithm_names),
    OPTION("continuation", OPTION_SWITCH, p.continuation, 0, 1, switch_names),
    REALS("shake-tol", p.shake_tol, 1e-20, 1),
    INT("lincs-order", lincs_order, 0, MAX_CONSTRAINT_ITERATIONS),
    INT("lincs-iter", lincs_iter, 0, MAX_CONSTRAINT_ITERATIONS),
};

/* grompp's, but for the couplings' intervals. */
static const Given DEFAULTS = {.p = {.dt = 0.001,
                                     .nsteps = -1,
                                     .simulation_part = 1,
                                     .mass_repartition_factor = 1,
                                     .nstcomm = 100,
                                     .ld_seed = -1,
                                     .emtol = 10,
                                     .emstep = 0.01,
                                     .nstcgsteep = 1000,
                                     .nbfgscorr = 10,
                                     .nstlog = 1000,
                                     .nstcalcenergy = 100,
                                     .nstenergy = 1000,
                                     .compressed_x_precision = 1000,
                                     .nstlist = 10,
                                     .verlet_buffer_tolerance = 0.005,
                                     .verlet_buffer_pressure_tolerance = 0.5,
                                     .coulomb_modifier = MODIFIER_POTENTIAL_SHIFT,
                                     .rcoulomb = 1,
                                     .epsilon_r = 1,
                                     .vdw_modifier = MODIFIER_POTENTIAL_SHIFT,
                                     .rvdw = 1,
                                     .fourierspacing = 0.12,
                                     .pme_order = 4,
                                     .ewald_rtol = 1e-5,
                                     .ewald_rtol_lj = 1e-3,
                                     .nsttcouple = 10,
                                     .nstpcouple = 10,
                                     .tau_p = 5,
                                     .shake_tol = 1e-4,
                                     .lincs_warnangle = 30,
                                     .lincs_order = 4,
                                     .lincs_iter = 1,
                                     .wall_ewald_zfac = 3},
                               .ref_t = NAN,
                               .tau_t = NAN,
                               .fudge_qq = 1,
                               .ref_p = {NAN, NAN, NAN, NAN, NAN, NAN},
                               .compressibility = {NAN, NAN, NAN, NAN, NAN, NAN},
                               .mean_lj = {NAN, NAN}};

/* As in an .mdp file, neither case nor dashes and underscores count. Nor do the blanks around `word`. */
static bool is_word(const char *word, const char *name) {
  for (word += strspn(word, " \t");; word++, name++) {
    word += strspn(word, "-_");
    name += strspn(name, "-_");
    if (!*name) return word[strspn(word, " \t\r")] == '\0';
    if (tolower((unsigned char)*word) != tolower((unsigned char)*name)) return false;
  }
}

static saltus_status read_choice(const Option *option, const char *text, void *place, saltus_error *error) {
  for (int choice = 0; choice <= (int)option->high; choice++) {
    if (!is_word(text, option->names[choice])) continue;
    if (option->kind == OPTION_SWITCH) *(bool *)place = choice;
    if (option->kind == OPTION_CHOICE) memcpy(place, &choice, sizeof choice);
    return SALTUS_OK;
  }
  return FAIL(error, SALTUS_ERROR_ARGUMENT, "The setting %s has no choice '%.60s'.", option->name, text);
}

static saltus_status read_numbers(const Option *option, const char *text, void *place, saltus_error *error) {
  const size_t most = option->kind == OPTION_REALS ? option->size / sizeof(double) : 1;
  const char *at = text;
  for (size_t n = 0; n == 0 || at[strspn(at, " \t\r")]; n++) {
    char *end = NULL;
    errno = 0;
    const int64_t whole = option->kind == OPTION_REALS ? 0 : strtoll(at, &end, 10);
    const double value = option->kind == OPTION_REALS ? strtod(at, &end) : (double)whole;
    DEMAND(n < most && end != at && errno == 0 && strchr(" \t\r", *end), error, "The setting %s cannot be '%.60s'.",
           option->name, text);
    DEMAND(value >= option->low && value <= option->high, error, "The setting %s is %.10g, outside %.10g to %.10g.",
           option->name, value, option->low, option->high);
    if (option->kind == OPTION_INT) *(int *)place = (int)whole;
    if (option->kind == OPTION_INT64) *(int64_t *)place = whole;
    if (option->kind == OPTION_REALS) ((double *)place)[n] = value;
    at = end;
  }
  return SALTUS_OK;
}

static saltus_status read_line(char *line, bool *is_given, Given *given, saltus_error *error) {
  line[strcspn(line, ";")] = '\0';
  if (is_word(line, "")) return SALTUS_OK;
  char *equals = strchr(line, '=');
  DEMAND(equals, error, "The line '%.60s' of the settings has no =.", line);
  const char *value = equals + 1 + strspn(equals + 1, " \t");
  for (*equals = '\0'; equals > line && isblank((unsigned char)equals[-1]);) *--equals = '\0';
  for (size_t o = 0; o < COUNT_OF(OPTIONS); o++) {
    const Option *option = &OPTIONS[o];
    if (!is_word(line, option->name)) continue;
    DEMAND(!is_given[o], error, "The setting %s is given twice.", option->name);
    is_given[o] = true;
    return (option->names ? read_choice : read_numbers)(option, value, (char *)given + option->offset, error);
  }
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "A system from arrays has no setting '%.60s'.", line);
}

static saltus_status read_lines(char *text, Given *given, Md5 *identity, saltus_error *error) {
  bool is_given[COUNT_OF(OPTIONS)] = {0};
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    TRY(read_line(line, is_given, given, error));
  for (size_t o = 0; o < COUNT_OF(OPTIONS); o++) {
    if (!is_given[o]) continue;
    md5_add(identity, OPTIONS[o].name, strlen(OPTIONS[o].name));
    md5_add(identity, (const char *)given + OPTIONS[o].offset, OPTIONS[o].size);
  }
  return SALTUS_OK;
}

static saltus_status complete_bath(const Given *given, Arena *arena, Parameters *p, saltus_error *error) {
  const bool has_friction = p->integrator == INTEGRATOR_SD || p->integrator == INTEGRATOR_BD;
  const bool has_bath = has_friction || p->tcoupl != TCOUPL_NO;
  const bool needs_tau = has_bath && !(p->integrator == INTEGRATOR_BD && p->bd_fric > 0);
  DEMAND(has_bath != (bool)isnan(given->ref_t) && needs_tau != (bool)isnan(given->tau_t), error,
         "The settings ref-t and tau-t must be given with a thermostat, sd or bd, and only then.");
  DEMAND(!parameters_use_seed(p) || p->ld_seed >= 0, error,
         "These settings draw random numbers, so they need an ld-seed.");
  ALLOCATE(arena, p->temperature_groups, 1, error);
  p->temperature_group_count = 1;
  p->temperature_groups->ref_t = has_bath ? given->ref_t : 0;
  p->temperature_groups->tau_t = needs_tau ? given->tau_t : 0;
  p->ensemble_temperature_setting = has_bath ? ENSEMBLE_TEMPERATURE_CONSTANT : ENSEMBLE_TEMPERATURE_NOT_AVAILABLE;
  p->ensemble_temperature = has_bath ? given->ref_t : -1;
  if (p->nh_chain_length == 0) p->nh_chain_length = IS_VELOCITY_VERLET(p->integrator) ? 10 : 1;
  if (p->tcoupl != TCOUPL_NOSE_HOOVER) p->nh_chain_length = 0;
  return SALTUS_OK;
}

static saltus_status fill_tensor(const char *name, const double *numbers, const Parameters *p, double tensor[3][3],
                                 saltus_error *error) {
  static const int counts[PCOUPLTYPE_COUNT] = {1, 2, 6, 2};
  const int wanted = p->pcoupl == PCOUPL_NO ? 0 : counts[p->pcoupltype];
  int count = 0;
  while (count < MAX_NUMBERS && !isnan(numbers[count])) count++;
  DEMAND(count == wanted, error, "With pcoupl = %s and pcoupltype = %s, the setting %s takes %d numbers, not %d.",
         pcoupl_names[p->pcoupl], pcoupltype_names[p->pcoupltype], name, wanted, count);
  for (int d = 0; d < 3 && count > 0; d++) tensor[d][d] = numbers[count == MAX_NUMBERS ? d : (count - 1) * (d / 2)];
  for (int row = 1, n = 3; row < 3 && count == MAX_NUMBERS; row++) {
    for (int column = 0; column < row; column++) tensor[row][column] = tensor[column][row] = numbers[n++];
  }
  return SALTUS_OK;
}

static void complete_grid(const Box *box, Parameters *p) {
  for (int d = 0; d < 3 && (parameters_use_pme_grid(p) || p->coulombtype == COULOMB_EWALD); d++) {
    const double points = ceil(hypot(box->m[d][0], hypot(box->m[d][1], box->m[d][2])) / p->fourierspacing - 1e-4);
    if (p->fourier_n[d] == 0) p->fourier_n[d] = smooth_grid_size((int)fmin(fmax(points, 2 * p->pme_order), INT16_MAX));
  }
}

saltus_status system_settings_read(const char *text, Arena *arena, RunInput *input, Md5 *identity,
                                   saltus_error *error) {
  SCRATCH_ARENA(scratch);
  Given given = DEFAULTS;
  const char *copy = NULL;
  TRY(arena_copy_text(scratch, text ? text : "", &copy, error));
  saltus_status status;
  IN_C_LOCALE(status = read_lines((char *)copy, &given, identity, error));
  TRY(status);

  Parameters *p = &input->parameters;
  *p = given.p;
  p->rlist = fmax(p->rcoulomb, p->rvdw);
  if (p->comm_mode == COMM_NONE) p->nstcomm = 0;
  if (p->refcoord_scaling == REFCOORD_SCALING_COM)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "A system from arrays cannot have refcoord-scaling = com.");
  TRY(complete_bath(&given, arena, p, error));
  TRY(fill_tensor("ref-p", given.ref_p, p, p->ref_p, error));
  TRY(fill_tensor("compressibility", given.compressibility, p, p->compressibility, error));
  complete_grid(&input->state.box, p);

  input->topology.fudge_qq = given.fudge_qq;
  if (isnan(given.mean_lj[0])) return SALTUS_OK;
  DEMAND(!isnan(given.mean_lj[1]) && p->dispcorr != DISPCORR_NO && p->vdwtype == VDW_CUTOFF, error,
         "The setting DispCorr-means takes c6 and c12, and needs DispCorr with vdwtype = Cut-off.");
  ALLOCATE(arena, input->topology.mean_lj, 1, error);
  *input->topology.mean_lj = (LennardJones){given.mean_lj[0], given.mean_lj[1]};
  return SALTUS_OK;
}
