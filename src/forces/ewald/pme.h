/* The reciprocal part of smooth particle-mesh Ewald (Essmann et al., J. Chem. Phys. 103, 8577, 1995), with the term
 * for a net charge. The self and exclusion terms belong to the short-range part. */
#pragma once

#include "forces/ewald/convolution/convolution.h"
#include "forces/term.h"

/* The choices that concern speed alone. */
typedef struct PmePlan {
  MeshPlan mesh;
  ConvolutionPlan convolution;
} PmePlan;

/* Follows from the input and the kind of device. The input's grid and order must be valid. */
PmePlan pme_plan(const System *system, const Device *device, const float *charges);

/* Gives no term if the input has no PME, no charges or perturbed atoms. */
ForceTermCreate pme_create;

bool pme_is_needed(const System *system, const float *charges);

/* For any charges, and with a plan of the caller's; NULL means pme_plan's. */
saltus_status pme_create_for(const TermSetup *setup, MeshSource source, const PmePlan *plan, ForceTerm *term,
                             saltus_error *error);
