/* The run parameters of a .tpr, in file order. Bounds here hold whether or not an option is in use, so they are wide:
 * grompp stores an unused one as it was typed. tpr_checks.c has the bounds that depend on other options. */
#include <math.h>

#include "formats/method_formats.h"
#include "formats/tpr_parts.h"

#define FIELDS_OF Parameters
#define INTERVAL 0, INT32_MAX

static const Field opening[] = {
    CHOICE(pbc, PBC_COUNT),
    BOOL(periodic_molecules),
    CHOICE(integrator, INTEGRATOR_COUNT),
    INT64(nsteps, -MAX_STEP, MAX_STEP),
    INT64(init_step, 0, MAX_STEP),
    INT(simulation_part, 0, INT32_MAX - 1),
    BOOL_SINCE(mts, TPR_MTS),
};

static const Field run_control[] = {
    REAL(mass_repartition_factor, NOT_NEGATIVE, .since = TPR_MASS_REPARTITION),
    INT(ensemble_temperature_setting, 0, ENSEMBLE_TEMPERATURE_COUNT - 1, .since = TPR_ENSEMBLE_TEMPERATURE),
    REAL(ensemble_temperature, -MAX_TEMPERATURE, MAX_TEMPERATURE, .since = TPR_ENSEMBLE_TEMPERATURE),
    INT(nstcalcenergy, ANY, .until = TPR_OUTPUT_MODULE),
    CHOICE(cutoff_scheme, CUTOFF_SCHEME_COUNT),
    UNUSED("i"),
    INT(nstlist, -1, INT32_MAX),
    UNUSED("i"),
    REAL(rtpi, ANY),
    INT(nstcomm, INTERVAL),
    CHOICE(comm_mode, COMM_COUNT),
    INT(nstcgsteep, ANY),
    INT(nbfgscorr, ANY),
    INT(nstlog, INTERVAL, .until = TPR_OUTPUT_MODULE),
    INT(nstxout, INTERVAL, .until = TPR_OUTPUT_MODULE),
    INT(nstvout, INTERVAL, .until = TPR_OUTPUT_MODULE),
    INT(nstfout, INTERVAL, .until = TPR_OUTPUT_MODULE),
    INT(nstenergy, INTERVAL, .until = TPR_OUTPUT_MODULE),
    INT(nstxout_compressed, INTERVAL, .until = TPR_OUTPUT_MODULE),
    DOUBLE(tinit, ANY),
    DOUBLE(dt, ANY),
    REAL(compressed_x_precision, ANY, .until = TPR_OUTPUT_MODULE),
};

static const Field non_bonded[] = {
    REAL(verlet_buffer_tolerance, ANY),
    REAL(verlet_buffer_pressure_tolerance, ANY, .since = TPR_PRESSURE_TOLERANCE),
    REAL(rlist, -MAX_CUTOFF, MAX_CUTOFF),
    UNUSED("r", .until = TPR_NO_TWIN_RANGE), /* rlistlong, which only the group scheme could set */
    UNUSED("i"),
    CHOICE(coulombtype, COULOMB_COUNT),
    CHOICE(coulomb_modifier, MODIFIER_COUNT),
    REAL(rcoulomb_switch, -MAX_CUTOFF, MAX_CUTOFF),
    REAL(rcoulomb, 0, MAX_CUTOFF),
    CHOICE(vdwtype, VDW_COUNT),
    CHOICE(vdw_modifier, MODIFIER_COUNT),
    REAL(rvdw_switch, -MAX_CUTOFF, MAX_CUTOFF),
    REAL(rvdw, 0, MAX_CUTOFF),
    CHOICE(dispcorr, DISPCORR_COUNT),
    REAL(epsilon_r, NOT_NEGATIVE),
    REAL(epsilon_rf, ANY),
    REAL(table_extension, -MAX_CUTOFF, MAX_CUTOFF),
    UNUSED("iirr", .until = TPR_NO_IMPLICIT_SOLVENT),
    FIELD(FIELD_BOOL, implicit_solvent, 0, 1, .until = TPR_NO_IMPLICIT_SOLVENT),
    UNUSED("rrrrrir", .until = TPR_NO_IMPLICIT_SOLVENT),
    REAL(fourierspacing, ANY),
    INT(fourier_n, ANY),
    INT(pme_order, ANY),
    REAL(ewald_rtol, ANY),
    REAL(ewald_rtol_lj, ANY),
    CHOICE(ewald_geometry, EWALD_GEOMETRY_COUNT),
    REAL(epsilon_surface, ANY),
    CHOICE(lj_pme_comb_rule, LJ_PME_COUNT),
};

static const Field coupling[] = {
    BOOL(continuation),
    CHOICE(tcoupl, TCOUPL_COUNT),
    BOOL(print_nose_hoover_chain_variables),
    INT(nsttcouple, ANY),
    CHOICE(pcoupl, PCOUPL_COUNT),
    CHOICE(pcoupltype, PCOUPLTYPE_COUNT),
    INT(nstpcouple, ANY),
    REAL(tau_p, ANY),
    REAL(ref_p, ANY),
    REAL(compressibility, ANY),
    CHOICE(refcoord_scaling, REFCOORD_SCALING_COUNT),
};

static const Field before_free_energy[] = {REAL(shake_tol, ANY), CHOICE(free_energy, FREE_ENERGY_COUNT)};

static const Field restraints_to_user_values[] = {
    CHOICE(disre, DISRE_COUNT),
    CHOICE(disre_weighting, DISRE_WEIGHTING_COUNT),
    BOOL(disre_mixed),
    REAL(disre_fc, ANY),
    REAL(disre_tau, ANY),
    INT(nstdisreout, ANY),
    REAL(orire_fc, ANY),
    REAL(orire_tau, ANY),
    INT(nstorireout, ANY),
    REAL(emstep, ANY),
    REAL(emtol, ANY),
    BOOL(shake_sor),
    INT(niter, ANY),
    REAL(fcstep, ANY),
    CHOICE(constraint_algorithm, CONSTRAINT_ALGORITHM_COUNT),
    INT(lincs_order, 0, MAX_CONSTRAINT_ITERATIONS),
    REAL(lincs_warnangle, ANY),
    INT(lincs_iter, 0, MAX_CONSTRAINT_ITERATIONS),
    REAL(bd_fric, ANY),
    INT64(ld_seed, ANY),
    REAL(deform, ANY),
    REAL(cos_acceleration, ANY),
    INT(userint, ANY),
    REAL(userreal, ANY),
};

static const Field walls[] = {
    INT(nwall, 0, 2),        CHOICE(wall_type, WALL_COUNT), REAL(wall_r_linpot, ANY),
    INT(wall_atomtype, ANY), REAL(wall_density, ANY),       REAL(wall_ewald_zfac, ANY),
};

static saltus_status read_mts_levels(Reader *reader, Parameters *p) {
  p->mts_levels = read_int_in(reader, 1, 16, "mts-levels");
  ALLOCATE(reader->arena, p->mts_level, p->mts_levels, reader->error);
  for (int i = 0; i < p->mts_levels; i++) {
    p->mts_level[i].forces = read_index(reader, 1 << MTS_COUNT, "mts-level-forces");
    p->mts_level[i].factor = read_int_in(reader, 1, INT32_MAX, "mts-level-factor");
  }
  return reader->status;
}

static saltus_status read_rows(Reader *reader, int count, double (**rows)[3], const char *what) {
  ALLOCATE(reader->arena, *rows, count, reader->error);
  for (int i = 0; i < count; i++) read_reals(reader, (*rows)[i], 3, MAX_REAL, what);
  return reader->status;
}

static saltus_status read_restraint_centres(const TprFile *file, Parameters *p) {
  Reader *reader = file->reader;
  p->posres_com_count = file->version < TPR_RESTRAINT_CENTRES
                            ? 1
                            : read_int_in(reader, 0, MAX_GROUPS + 1, "the number of restraint centres");
  TRY(read_rows(reader, p->posres_com_count, &p->posres_com, "a restraint centre"));
  return read_rows(reader, p->posres_com_count, &p->posres_com_b, "a restraint centre");
}

static saltus_status read_annealing(Reader *reader, Parameters *p) {
  TemperatureGroup *const end = p->temperature_groups + p->temperature_group_count;
  for (TemperatureGroup *g = p->temperature_groups; g < end; g++)
    g->annealing = read_index(reader, ANNEALING_COUNT, "annealing");
  for (TemperatureGroup *g = p->temperature_groups; g < end; g++)
    g->annealing_npoints = read_count(reader, 8, "annealing points");
  for (TemperatureGroup *g = p->temperature_groups; g < end; g++) {
    TRY(reader->status);
    if (g->annealing != ANNEALING_NO) reader_check(reader, g->annealing_npoints, 1, INT32_MAX, "annealing-npoints");
    ALLOCATE(reader->arena, g->annealing_time, g->annealing_npoints, reader->error);
    ALLOCATE(reader->arena, g->annealing_temp, g->annealing_npoints, reader->error);
    read_reals(reader, g->annealing_time, g->annealing_npoints, MAX_REAL, "annealing-time");
    for (int i = 0; i < g->annealing_npoints; i++)
      g->annealing_temp[i] = read_real_in(reader, 0, MAX_TEMPERATURE, "annealing-temp");
  }
  return reader->status;
}

/* The number of groups of one kind, which the topology has given already. */
static int read_group_count(Reader *reader, const Topology *topology, GroupKind kind, const char *what) {
  const int count = (int)reader_check(reader, topology->groups[kind].count, 1, MAX_GROUPS, what);
  return read_int_in(reader, count, count, what);
}

static saltus_status read_group_options(const TprFile *file, const Topology *topology, Parameters *p) {
  Reader *reader = file->reader;
  if (file->version >= TPR_NO_ACCELERATION && file->version < TPR_ACCELERATION_AGAIN) {
    return FAIL(reader->error, SALTUS_ERROR_UNSUPPORTED, "The file is from a development version of GROMACS 2022.");
  }
  const int groups = p->temperature_group_count =
      read_group_count(reader, topology, GROUP_TEMPERATURE, "the number of tc-grps");
  p->nh_chain_length = read_int_in(reader, 0, MAX_CHAIN_LENGTH, "nh-chain-length");
  p->acceleration_group_count = read_group_count(reader, topology, GROUP_ACCELERATION, "the number of acc-grps");
  p->freeze_group_count = read_group_count(reader, topology, GROUP_FREEZE, "the number of freezegrps");
  p->energy_group_count = read_group_count(reader, topology, GROUP_ENERGY, "the number of energygrps");
  const int pairs = p->energy_group_count * p->energy_group_count;
  ALLOCATE(reader->arena, p->temperature_groups, groups, reader->error);
  ALLOCATE(reader->arena, p->freezedim, p->freeze_group_count, reader->error);
  ALLOCATE(reader->arena, p->energy_group_flags, pairs, reader->error);
  /* Single precision may round the count up. */
  const double degrees_per_atom = 3.001;
  const double most_degrees = degrees_per_atom * tpr_leftover_atom_count(file, topology->atom_count);
  for (int g = 0; g < groups; g++) {
    const double degrees = read_real_in(reader, -most_degrees, most_degrees, "a group's degrees of freedom");
    file->subset->found |= fabs(degrees) > degrees_per_atom * topology->atom_count;
    p->temperature_groups[g].degrees_of_freedom = degrees;
  }
  for (int g = 0; g < groups; g++) p->temperature_groups[g].ref_t = read_real_in(reader, 0, MAX_TEMPERATURE, "ref-t");
  for (int g = 0; g < groups; g++) p->temperature_groups[g].tau_t = read_real_in(reader, ANY, "tau-t");
  for (int i = 0; i < 3 * p->freeze_group_count; i++) p->freezedim[i / 3][i % 3] = read_index(reader, 2, "freezedim");
  TRY(read_rows(reader, p->acceleration_group_count, &p->accelerate, "accelerate"));
  for (int i = 0; i < pairs; i++) p->energy_group_flags[i] = read_index(reader, 4, "an energy-group flag");
  return read_annealing(reader, p);
}

static void read_qmmm(Reader *reader, Parameters *p) {
  p->qmmm = read_bool(reader);
  reader_skip(reader, "ir");
  const int groups = read_int_in(reader, 0, MAX_GROUPS, "the number of QMMM-grps");
  for (int g = 0; p->qmmm && g < groups; g++) reader_skip(reader, "iiiibiirriii");
}

/* Each axis had a list of amplitudes and one of frequencies, each followed by phases that were never used. Only the
 * first amplitude counted, and three frequencies stood for the omega, t0 and sigma of a pulse. */
static void read_old_field(Reader *reader, ElectricField *field) {
  const int amplitudes = read_count(reader, 8, "terms of an electric field");
  const int frequencies = read_count(reader, 8, "terms of an electric field");
  double *const in_time[] = {&field->omega, &field->t0, &field->sigma};
  for (int i = 0; i < 2 * (int64_t)amplitudes; i++) {
    const double value = read_real_in(reader, ANY, "an electric-field value");
    if (i == 0) field->e0 = value;
  }
  for (int i = 0; i < 2 * (int64_t)frequencies; i++) {
    const double value = read_real_in(reader, ANY, "an electric-field value");
    if (amplitudes > 0 && i < (frequencies == 3 ? 3 : 1)) *in_time[i] = value;
  }
}

/* What GROMACS 2026 makes of older files. */
static void normalise(int version, Parameters *p) {
  if (p->nsteps < 0) p->nsteps = -1;
  if (version < TPR_MASS_REPARTITION) p->mass_repartition_factor = 1;
  if (version < TPR_PRESSURE_TOLERANCE) p->verlet_buffer_pressure_tolerance = -1;
  if (version >= TPR_ENSEMBLE_TEMPERATURE) return;
  bool varies = p->simulated_tempering;
  for (int g = 0; g < p->temperature_group_count; g++) varies |= p->temperature_groups[g].annealing != ANNEALING_NO;
  const bool has_bath = parameters_have_bath(p) || p->integrator == INTEGRATOR_TPI || p->integrator == INTEGRATOR_TPIC;
  p->ensemble_temperature_setting = varies ? ENSEMBLE_TEMPERATURE_VARIABLE : ENSEMBLE_TEMPERATURE_NOT_AVAILABLE;
  p->ensemble_temperature = -1;
  if (has_bath && !varies) {
    p->ensemble_temperature_setting = ENSEMBLE_TEMPERATURE_CONSTANT;
    p->ensemble_temperature = p->temperature_groups[0].ref_t;
  }
}

saltus_status tpr_read_parameters(const TprFile *file, const Topology *topology, Parameters *parameters) {
  Reader *reader = file->reader;
  READ_FIELDS(file, opening, parameters);
  if (parameters->mts) TRY(read_mts_levels(reader, parameters));
  READ_FIELDS(file, run_control, parameters);
  READ_FIELDS(file, non_bonded, parameters);
  READ_FIELDS(file, coupling, parameters);
  TRY(read_restraint_centres(file, parameters));
  READ_FIELDS(file, before_free_energy, parameters);
  TRY(tpr_read_free_energy(file, parameters));
  READ_FIELDS(file, restraints_to_user_values, parameters);
  if (file->version < TPR_NO_ADRESS && read_bool(reader))
    return FAIL(reader->error, SALTUS_ERROR_UNSUPPORTED, "The file uses adress, which is not supported.");
  for (int m = 0; m < METHOD_INPUT_COUNT; m++)
    TRY(METHOD_FORMATS[m]->read(file, tpr_leftover_atom_count(file, topology->atom_count), parameters));
  parameters->imd = read_bool(reader);
  if (parameters->imd) read_bytes(reader, read_count(reader, 4, "IMD atoms"), 4);
  TRY(read_group_options(file, topology, parameters));
  READ_FIELDS(file, walls, parameters);
  for (int d = 0; d < 3 && file->version < TPR_MODULES; d++) read_old_field(reader, &parameters->electric_field[d]);
  parameters->swapcoords = read_index(reader, 4, "swapcoords") != 0;
  if (parameters->swapcoords) tpr_skip_swap(file);
  read_qmmm(reader, parameters);
  if (file->version >= TPR_MODULES) TRY(tpr_read_modules(file, parameters));
  TRY(reader->status);
  normalise(file->version, parameters);
  return SALTUS_OK;
}
