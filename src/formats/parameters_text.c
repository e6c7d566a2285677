#include "formats/parameters_text.h"

#include <math.h>

#include "formats/method_formats.h"
#include "formats/option_rows.h"

static void write_matrix(Buffer *out, const char *name, const double (*rows)[3], int count) {
  buffer_printf(out, "   %s (%dx3):\n", name, count);
  for (int i = 0; i < count; i++)
    buffer_printf(out, "      %s[%5d]={%12.5e, %12.5e, %12.5e}\n", name, i, rows[i][0], rows[i][1], rows[i][2]);
}

static const char *mts_force_name(int force) {
  return force < MTS_METHODS ? mts_force_names[force] : METHOD_FORMATS[force - MTS_METHODS]->name;
}

static void write_run_control(Buffer *out, const Parameters *p) {
  ROWS("", CHOICE(integrator), REAL(tinit), REAL(dt), INT(nsteps), INT(init_step), INT(simulation_part), BOOL(mts));
  for (int level = 1; p->mts && level < p->mts_levels; level++) {
    buffer_printf(out, "   mts-level%d-%-19s =", level + 1, "forces");
    for (int force = 0; force < MTS_COUNT; force++) {
      if (p->mts_level[level].forces >> force & 1) buffer_printf(out, " %s", mts_force_name(force));
    }
    buffer_printf(out, "\n   mts-level%d-%-19s = %d\n", level + 1, "factor", p->mts_level[level].factor);
  }
  ROWS("", REAL(mass_repartition_factor), CHOICE(comm_mode), INT(nstcomm), REAL(bd_fric), INT(ld_seed), REAL(emtol),
       REAL(emstep), INT(niter), REAL(fcstep), INT(nstcgsteep), INT(nbfgscorr), REAL(rtpi), INT(nstxout), INT(nstvout),
       INT(nstfout), INT(nstlog), INT(nstcalcenergy), INT(nstenergy), INT(nstxout_compressed),
       REAL(compressed_x_precision));
}

static void write_non_bonded(Buffer *out, const Parameters *p) {
  ROWS("", CAPITAL("cutoff-scheme", cutoff_scheme_names[p->cutoff_scheme]), INT(nstlist), CHOICE(pbc),
       BOOL(periodic_molecules), REAL(verlet_buffer_tolerance), REAL(verlet_buffer_pressure_tolerance), REAL(rlist),
       CHOICE(coulombtype), WORD("coulomb-modifier", modifier_names[p->coulomb_modifier]), REAL(rcoulomb_switch),
       REAL(rcoulomb), NUMBER("epsilon-r", p->epsilon_r != 0 ? p->epsilon_r : INFINITY),
       NUMBER("epsilon-rf", p->epsilon_rf != 0 ? p->epsilon_rf : INFINITY), WORD("vdw-type", vdwtype_names[p->vdwtype]),
       WORD("vdw-modifier", modifier_names[p->vdw_modifier]), REAL(rvdw_switch), REAL(rvdw),
       CAPITAL("DispCorr", dispcorr_names[p->dispcorr]), REAL(table_extension), REAL(fourierspacing),
       INTEGER("fourier-nx", p->fourier_n[0]), INTEGER("fourier-ny", p->fourier_n[1]),
       INTEGER("fourier-nz", p->fourier_n[2]), INT(pme_order), REAL(ewald_rtol), REAL(ewald_rtol_lj),
       CHOICE(lj_pme_comb_rule), CHOICE(ewald_geometry), REAL(epsilon_surface));
}

static void write_coupling(Buffer *out, const Parameters *p) {
  static const char *const shapes[PCOUPLTYPE_COUNT] = {"Isotropic", "Semiisotropic", "Anisotropic", "Surface-Tension"};
  static const char *const scalings[REFCOORD_SCALING_COUNT] = {"No", "All", "COM"};
  const bool lacks_temperature = p->ensemble_temperature_setting == ENSEMBLE_TEMPERATURE_NOT_AVAILABLE;
  ROWS("", lacks_temperature ? WORD("ensemble-temperature-setting", "not available")
                             : CHOICE(ensemble_temperature_setting));
  if (p->ensemble_temperature_setting == ENSEMBLE_TEMPERATURE_CONSTANT) ROWS("", REAL(ensemble_temperature));
  ROWS("", CAPITAL("tcoupl", tcoupl_names[p->tcoupl]), INT(nsttcouple), INT(nh_chain_length),
       BOOL(print_nose_hoover_chain_variables), CAPITAL("pcoupl", pcoupl_names[p->pcoupl]));
  if (p->pcoupl != PCOUPL_NO) {
    ROWS("", WORD("pcoupltype", shapes[p->pcoupltype]), INT(nstpcouple), REAL(tau_p));
    write_matrix(out, "compressibility", p->compressibility, 3);
    write_matrix(out, "ref-p", p->ref_p, 3);
  }
  ROWS("", WORD("refcoord-scaling", scalings[p->refcoord_scaling]));
  if (p->refcoord_scaling != REFCOORD_SCALING_COM || p->posres_com_count == 0) return;
  write_matrix(out, "posres-com", (const double(*)[3])p->posres_com, p->posres_com_count);
  write_matrix(out, "posres-comB", (const double(*)[3])p->posres_com_b, p->posres_com_count);
}

static void write_free_energy(Buffer *out, const FreeEnergy *p) {
  ROWS("", REAL(init_lambda), INT(init_lambda_state), REAL(delta_lambda), INT(nstdhdl),
       INTEGER("n-lambdas", p->state_count));
  if (p->state_count > 0) {
    buffer_printf(out, "   separate-dvdl:\n");
    for (int c = 0; c < LAMBDA_COUNT; c++)
      buffer_printf(out, "%18s =   %s\n", lambda_names[c], p->separate_dvdl[c] ? "TRUE" : "FALSE");
    buffer_printf(out, "all-lambdas:\n");
    for (int c = 0; c < LAMBDA_COUNT; c++) {
      buffer_printf(out, "%18s = ", lambda_names[c]);
      for (int i = 0; i < p->state_count; i++) buffer_printf(out, "  %10g", p->lambdas[c][i]);
      buffer_printf(out, "\n");
    }
  }
  ROWS("", INT(calc_lambda_neighbors), CHOICE(dhdl_print_energy), REAL(sc_alpha), INT(sc_power), REAL(sc_r_power),
       REAL(sc_sigma), NUMBER("sc-sigma-min", p->sc_sigma), BOOL(sc_coul), INT(dh_hist_size), REAL(dh_hist_spacing),
       WORD("separate-dhdl-file", p->separate_dhdl_file ? "yes" : "no"),
       WORD("dhdl-derivatives", p->dhdl_derivatives ? "yes" : "no"), CHOICE(sc_function),
       REAL(sc_gapsys_scale_linpoint_lj), REAL(sc_gapsys_scale_linpoint_q), REAL(sc_gapsys_sigma_lj));
}

static void write_expanded(Buffer *out, const Expanded *p) {
  const LmcWeightsEquil equil = p->lmc_weights_equil;
  ROWS("", INT(nstexpanded), CHOICE(lmc_stats), CHOICE(lmc_move), CHOICE(lmc_weights_equil));
  if (equil == LMC_EQUIL_NUMBER_ALL_LAMBDA) ROWS("", INT(weight_equil_number_all_lambda));
  if (equil == LMC_EQUIL_NUMBER_SAMPLES) ROWS("", INT(weight_equil_number_samples));
  if (equil == LMC_EQUIL_NUMBER_STEPS) ROWS("", INT(weight_equil_number_steps));
  if (equil == LMC_EQUIL_WL_DELTA) ROWS("", REAL(weight_equil_wl_delta));
  if (equil == LMC_EQUIL_COUNT_RATIO) ROWS("", REAL(weight_equil_count_ratio));
  ROWS("", INT(lmc_seed), REAL(mc_temperature), INT(lmc_repeats), INT(lmc_gibbsdelta), INT(lmc_forced_nstart),
       BOOL(symmetrized_transition_matrix), INT(nst_transition_matrix), INT(mininum_var_min), INT(weight_c_range),
       REAL(wl_scale), REAL(wl_ratio), REAL(init_wl_delta), BOOL(wl_oneovert));
}

static void write_methods(Buffer *out, const Parameters *p) {
  ROWS("", FLAG("QMMM", p->qmmm),
       WORD("constraint-algorithm", p->constraint_algorithm == CONSTRAINT_ALGORITHM_LINCS ? "Lincs" : "Shake"),
       BOOL(continuation), FLAG("Shake-SOR", p->shake_sor), REAL(shake_tol), INT(lincs_order), INT(lincs_iter),
       REAL(lincs_warnangle), INT(nwall), CHOICE(wall_type), REAL(wall_r_linpot), INT(wall_atomtype[0]),
       INT(wall_atomtype[1]), REAL(wall_density[0]), REAL(wall_density[1]), REAL(wall_ewald_zfac));
  for (int m = 0; m < METHOD_INPUT_COUNT; m++) {
    ROWS("", FLAG(METHOD_FORMATS[m]->name, p->method_inputs[m]));
    if (p->method_inputs[m] && METHOD_FORMATS[m]->write) METHOD_FORMATS[m]->write(p, out);
  }
  ROWS("", FLAG("interactiveMD", p->imd), CAPITAL("disre", disre_names[p->disre]),
       CAPITAL("disre-weighting", disre_weighting_names[p->disre_weighting]), BOOL(disre_mixed),
       NUMBER("dr-fc", p->disre_fc), NUMBER("dr-tau", p->disre_tau), INT(nstdisreout), REAL(orire_fc), REAL(orire_tau),
       INT(nstorireout), CHOICE(free_energy));
  if (p->free_energy != FREE_ENERGY_NO || p->expanded_ensemble) write_free_energy(out, &p->fep);
  if (p->expanded_ensemble) write_expanded(out, &p->expanded);
  ROWS("", REAL(cos_acceleration));
  write_matrix(out, "deform", p->deform, 3);
  ROWS("", BOOL(simulated_tempering));
  if (!p->swapcoords) ROWS("", WORD("swapcoords", "no"));
  for (int i = 0; i < 4; i++) buffer_printf(out, "   userint%-23d = %d\n", i + 1, p->userint[i]);
  for (int i = 0; i < 4; i++) buffer_printf(out, "   userreal%-22d = %g\n", i + 1, p->userreal[i]);
  buffer_printf(out, "   applied-forces:\n     electric-field:\n");
  for (int d = 0; d < 3; d++) {
    const ElectricField *field = &p->electric_field[d];
    const Row rows[] = {NUMBER("E0", field->e0), NUMBER("omega", field->omega), NUMBER("t0", field->t0),
                        NUMBER("sigma", field->sigma)};
    buffer_printf(out, "       %c:\n", 'x' + d);
    for (size_t i = 0; i < COUNT_OF(rows); i++) buffer_printf(out, "         %-24s = %g\n", rows[i].name, rows[i].real);
  }
}

static void write_annealing(Buffer *out, const char *name, int group, const double *values, int count) {
  if (count == 0) return;
  buffer_printf(out, "\nannealing-%s [%d]:\t", name, group);
  for (int i = 0; i < count; i++) buffer_printf(out, "  %10.1f", values[i]);
}

static void write_groups(Buffer *out, const Parameters *p) {
  static const char *const annealings[ANNEALING_COUNT] = {"No", "Single", "Periodic"};
  const TemperatureGroup *groups = p->temperature_groups;
  const int count = p->temperature_group_count;
  buffer_printf(out, "grpopts:\n   nrdf:");
  for (int g = 0; g < count; g++) buffer_printf(out, "  %10g", groups[g].degrees_of_freedom);
  buffer_printf(out, "\n   ref-t:");
  for (int g = 0; g < count; g++) buffer_printf(out, "  %10g", groups[g].ref_t);
  buffer_printf(out, "\n   tau-t:");
  for (int g = 0; g < count; g++) buffer_printf(out, "  %10g", groups[g].tau_t);
  buffer_printf(out, "\nannealing:");
  for (int g = 0; g < count; g++) buffer_printf(out, "  %10s", annealings[groups[g].annealing]);
  buffer_printf(out, "\nannealing-npoints:");
  for (int g = 0; g < count; g++) buffer_printf(out, "  %10d", groups[g].annealing_npoints);
  for (int g = 0; g < count; g++) {
    write_annealing(out, "time", g, groups[g].annealing_time, groups[g].annealing_npoints);
    write_annealing(out, "temp", g, groups[g].annealing_temp, groups[g].annealing_npoints);
  }
  buffer_printf(out, "\n   acc:\t");
  for (int i = 0; i < 3 * p->acceleration_group_count; i++) buffer_printf(out, "  %10g", p->accelerate[i / 3][i % 3]);
  buffer_printf(out, "\n   nfreeze:");
  for (int i = 0; i < 3 * p->freeze_group_count; i++)
    buffer_printf(out, "  %10s", p->freezedim[i / 3][i % 3] ? "Y" : "N");
  for (int a = 0; a < p->energy_group_count; a++) {
    buffer_printf(out, "\n   energygrp-flags[%3d]:", a);
    for (int b = 0; b < p->energy_group_count; b++)
      buffer_printf(out, " %d", p->energy_group_flags[a * p->energy_group_count + b]);
  }
}

void parameters_encode(const Parameters *parameters, Buffer *out) {
  buffer_printf(out, "Input Parameters:\n");
  write_run_control(out, parameters);
  write_non_bonded(out, parameters);
  write_coupling(out, parameters);
  write_methods(out, parameters);
  write_groups(out, parameters);
  buffer_printf(out, "\n\n");
}
