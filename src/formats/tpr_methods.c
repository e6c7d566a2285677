/* The parameters of a .tpr's methods that have no MethodFormat: free energy is read, and ion swapping stepped over. */
#include <float.h>

#include "formats/tpr_parts.h"

#define FIELDS_OF FreeEnergy
static const Field lambda_start[] = {INT(init_lambda_state, ANY), DOUBLE(init_lambda, ANY), DOUBLE(delta_lambda, ANY)};
static const Field separate_dvdl[] = {BOOL(separate_dvdl)};
static const Field soft_core[] = {
    REAL(sc_alpha, ANY), INT(sc_power, ANY), REAL(sc_r_power, ANY),
    REAL(sc_sigma, ANY), BOOL(sc_coul),      INT(nstdhdl, ANY),
};
static const Field dhdl_output[] = {
    INT(dh_hist_size, ANY),
    DOUBLE(dh_hist_spacing, ANY),
    CHOICE(dhdl_print_energy, DHDL_PRINT_ENERGY_COUNT),
    INT(sc_function, 0, SC_FUNCTION_COUNT - 1, .since = TPR_GAPSYS),
    REAL(sc_gapsys_scale_linpoint_lj, ANY, .since = TPR_GAPSYS),
    REAL(sc_gapsys_scale_linpoint_q, ANY, .since = TPR_GAPSYS),
    REAL(sc_gapsys_sigma_lj, ANY, .since = TPR_GAPSYS),
    INT(calc_lambda_neighbors, ANY),
};
#undef FIELDS_OF

#define FIELDS_OF Expanded
static const Field expanded_options[] = {
    INT(nstexpanded, ANY),
    CHOICE(lmc_move, LMC_MOVE_COUNT),
    CHOICE(lmc_stats, LMC_STATS_COUNT),
    INT(lmc_repeats, 1, INT32_MAX),
    INT(lmc_gibbsdelta, ANY),
    INT(lmc_forced_nstart, 0, INT32_MAX),
    INT(lmc_seed, ANY),
    REAL(mc_temperature, ANY),
    BOOL(symmetrized_transition_matrix),
    INT(nst_transition_matrix, ANY),
    INT(mininum_var_min, ANY),
    INT(weight_c_range, 0, INT32_MAX),
    REAL(wl_scale, 0, 1),
    REAL(wl_ratio, 0, 1),
    REAL(init_wl_delta, NOT_NEGATIVE),
    BOOL(wl_oneovert),
    CHOICE(lmc_weights_equil, LMC_EQUIL_COUNT),
    INT(weight_equil_number_steps, ANY),
    INT(weight_equil_number_samples, ANY),
    INT(weight_equil_number_all_lambda, ANY),
    REAL(weight_equil_wl_delta, ANY),
    REAL(weight_equil_count_ratio, ANY),
};
#undef FIELDS_OF

static void select_foreign_states(FreeEnergy *fep) {
  fep->end_foreign_state = fep->state_count;
  if (fep->calc_lambda_neighbors < 0 || fep->init_lambda_state < 0 || fep->init_lambda >= 0) return;
  const int64_t first = (int64_t)fep->init_lambda_state - fep->calc_lambda_neighbors;
  const int64_t end = (int64_t)fep->init_lambda_state + fep->calc_lambda_neighbors + 1;
  if (end < fep->state_count) fep->end_foreign_state = (int)end;
  if (first > 0) fep->first_foreign_state = first < fep->end_foreign_state ? (int)first : fep->end_foreign_state;
}

/* A number for each lambda state; zeros unless the file `has` them. */
static saltus_status read_of_states(Reader *reader, int count, bool has, double least, const char *name,
                                    double **values) {
  ALLOCATE(reader->arena, *values, count, reader->error);
  for (int i = 0; has && i < count; i++) (*values)[i] = read_real_in(reader, least, MAX_REAL, name);
  return reader->status;
}

/* It makes all states foreign, whatever calc-lambda-neighbors says. */
static saltus_status read_expanded_ensemble(const TprFile *file, FreeEnergy *fep, Expanded *expanded) {
  Reader *reader = file->reader;
  const int count = fep->state_count;
  const bool has_counts = file->version >= TPR_LAMBDA_COUNTS;
  TRY(read_of_states(reader, count, true, -MAX_REAL, "init-lambda-weights", &expanded->init_lambda_weights));
  if (count > 0 && !has_counts) reader_skip(reader, "b");
  READ_FIELDS(file, expanded_options, expanded);
  fep->first_foreign_state = 0;
  fep->end_foreign_state = count;
  fep->move_interval = expanded->nstexpanded > 0 ? expanded->nstexpanded : 0;
  fep->walks = fep->move_interval > 0 && expanded->lmc_move != LMC_MOVE_NO;
  TRY(read_of_states(reader, count, has_counts, 0, "init-lambda-counts", &expanded->init_lambda_counts));
  return read_of_states(reader, count, has_counts, 0, "init-wl-histogram-counts", &expanded->init_wl_histogram_counts);
}

saltus_status tpr_read_free_energy(const TprFile *file, Parameters *parameters) {
  Reader *reader = file->reader;
  FreeEnergy *fep = &parameters->fep;
  *fep =
      (FreeEnergy){.sc_gapsys_scale_linpoint_lj = 0.85, .sc_gapsys_scale_linpoint_q = 0.3, .sc_gapsys_sigma_lj = 0.3};
  READ_FIELDS(file, lambda_start, fep);
  fep->state_count = read_count(reader, LAMBDA_COUNT * sizeof(double), "lambda states");
  for (int c = 0; c < LAMBDA_COUNT; c++) {
    ALLOCATE(reader->arena, fep->lambdas[c], fep->state_count, reader->error);
    for (int i = 0; i < fep->state_count; i++)
      fep->lambdas[c][i] = reader_check(reader, read_double(reader), ANY, lambda_names[c]);
    /* The file repeats these switches after every component. */
    if (fep->state_count > 0) READ_FIELDS(file, separate_dvdl, fep);
  }
  if (fep->state_count == 0 && fep->init_lambda >= 0) fep->separate_dvdl[LAMBDA_FEP] = true;
  READ_FIELDS(file, soft_core, fep);
  /* These two are stored as 0 for yes. */
  fep->separate_dhdl_file = read_index(reader, 2, "separate-dhdl-file") == 0;
  fep->dhdl_derivatives = read_index(reader, 2, "dhdl-derivatives") == 0;
  READ_FIELDS(file, dhdl_output, fep);
  select_foreign_states(fep);

  parameters->simulated_tempering = read_bool(reader);
  if (parameters->simulated_tempering) {
    reader_skip(reader, "irr"); /* from which grompp has made the temperatures */
    TRY(read_of_states(reader, fep->state_count, true, FLT_MIN, "a temperature of simulated tempering",
                       &fep->temperatures));
  }
  parameters->expanded_ensemble = read_bool(reader);
  if (parameters->expanded_ensemble) TRY(read_expanded_ensemble(file, fep, &parameters->expanded));
  return reader->status;
}

/* The sizes of four groups come first, and their atoms last. */
static void skip_old_swap(const TprFile *file) {
  Reader *reader = file->reader;
  size_t atoms = 0;
  for (int g = 0; g < 4; g++) {
    atoms += read_count(reader, 4, "swap atoms");
    reader_skip(reader, g < 2 ? "" : "b");
  }
  reader_skip(reader, "iirrrrrrr");
  read_bytes(reader, atoms, 4);
  reader_skip(reader, file->version < TPR_SWAP_OFFSETS ? "iiii" : "iiiirr");
}

void tpr_skip_swap(const TprFile *file) {
  Reader *reader = file->reader;
  if (file->version < TPR_SWAP_GROUPS) {
    skip_old_swap(file);
    return;
  }
  const int groups = read_count(reader, 20, "swap groups");
  for (int g = 0; g < groups; g++) {
    read_string(reader);
    read_bytes(reader, read_count(reader, 4, "swap atoms"), 4);
    reader_skip(reader, "ii");
  }
  reader_skip(reader, "bbiirrrrrrrrr");
}
