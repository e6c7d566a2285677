#include "forces/pairs/forms.h"

#include <math.h>

#include "forces/pairs/screening.h"
#include "model/nonbonded.h"

static ScaledPower scaled(PowerShape shape, double power) {
  return (ScaledPower){(float)(shape.a / power), (float)(shape.b / power), (float)(shape.shift / power)};
}

PairForms pair_forms(const Parameters *parameters, bool has_charges, bool has_vdw) {
  const CoulombShape coulomb = coulomb_shape(parameters);
  const VdwShape vdw = vdw_shape(parameters);
  const double width = vdw.cutoff - vdw.switch_start;
  PairForms forms = {.cutoff_squared = (float)(coulomb.cutoff * coulomb.cutoff),
                     .vdw_cutoff_squared = (float)(vdw.cutoff * vdw.cutoff),
                     .vdw_is_shorter = (vdw.cutoff < coulomb.cutoff),
                     .coulomb_factor = (float)coulomb.factor,
                     .beta = (float)coulomb.beta,
                     .k_rf = (float)coulomb.k_rf,
                     .coulomb_shift = (float)coulomb.shift,
                     .switch_start = (float)vdw.switch_start,
                     .inverse_switch_width = width > 0 ? (float)(1 / width) : 0,
                     .narrow_switch = width <= 1,
                     .dispersion = scaled(vdw.dispersion, 6),
                     .repulsion = scaled(vdw.repulsion, 12)};
  if (has_charges && coulomb.factor != 0) forms.coulomb = coulomb.ewald ? COULOMB_FORM_EWALD : COULOMB_FORM_FIELD;
  if (forms.coulomb == COULOMB_FORM_EWALD) forms.screening = screening_fit(coulomb.beta, coulomb.cutoff, false);
  if (has_vdw) {
    forms.vdw = vdw.modifier == MODIFIER_FORCE_SWITCH       ? VDW_FORM_FORCE_SWITCH
                : vdw.modifier == MODIFIER_POTENTIAL_SWITCH ? VDW_FORM_POTENTIAL_SWITCH
                                                            : VDW_FORM_PLAIN;
  }
  return forms;
}

void pair_forms_split(PairForms *forms, const Splitting *splitting) {
  if (forms->coulomb == COULOMB_FORM_NONE) return;
  if (splitting->is_for_crystal) forms->screening = screening_fit(splitting->beta, splitting->cutoff, true);
  if (!splitting->is_polynomial) return;
  forms->coulomb = COULOMB_FORM_POLYNOMIAL;
  forms->split = splitting_polynomial(splitting);
  forms->cutoff_squared = fmaxf(forms->split.cutoff_squared, forms->vdw_cutoff_squared);
  forms->vdw_is_shorter = forms->vdw_cutoff_squared < forms->cutoff_squared;
}

PairForms mesh_share_forms(const Parameters *parameters) {
  const float square = (float)(parameters->rvdw * parameters->rvdw);
  return (PairForms){.vdw = VDW_FORM_MESH_SHARE,
                     .cutoff_squared = square,
                     .vdw_cutoff_squared = square,
                     .mesh_share = mesh_share(parameters)};
}
