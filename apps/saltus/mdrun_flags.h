/* The flags of `saltus mdrun`: those of gmx mdrun, and a few of its own. */
#pragma once

#include "flags.h"
#include "model/method_table.h"

#define MDRUN_OUTPUT(option, ...) MDRUN_##option,

/* Positions in mdrun_flags. The other flags that are ignored or refused follow these. */
typedef enum MdrunFlag {
  MDRUN_DEFFNM,
  MDRUN_S,
  MDRUN_CPI,
  MDRUN_RERUN,
  MDRUN_G,
  MDRUN_E,
  MDRUN_X,
  MDRUN_O,
  MDRUN_C,
  OUTPUT_ROWS(MDRUN_OUTPUT) MDRUN_XVG,
  MDRUN_AWH,
  MDRUN_CPO,
  MDRUN_TABLEB,
  MDRUN_PLUMED,
  MDRUN_MULTIDIR,
  MDRUN_REPLEX,
  MDRUN_NEX,
  MDRUN_RESEED,
  MDRUN_HREX,
  MDRUN_V,
  MDRUN_STEPOUT,
  MDRUN_NSTEPS,
  MDRUN_MAXH,
  MDRUN_CPT,
  MDRUN_CPNUM,
  MDRUN_APPEND,
  MDRUN_BACKUP,
  MDRUN_DEVICE,
  MDRUN_NB,
  MDRUN_GPU_ID,
  MDRUN_NT,
  MDRUN_NTOMP,
  MDRUN_NTMPI,
  MDRUN_PIN,
  MDRUN_PINOFFSET,
  MDRUN_PINSTRIDE,
  MDRUN_DD,
  MDRUN_NPME,
  MDRUN_DLB,
  MDRUN_TUNEPME,
  MDRUN_REPROD,
  MDRUN_CONFOUT,
  MDRUN_RESETSTEP,
  MDRUN_RESETHWAY,
  MDRUN_PROFILE,
  MDRUN_PROFILE_TRACE,
  MDRUN_AUDIT,
  MDRUN_PFORCE,
  MDRUN_FALLBACK,
  MDRUN_H,
  MDRUN_VERSION,
  MDRUN_GPUTASKS,
  MDRUN_GCOM
} MdrunFlag;

/* Positions among the choices of -nb. */
typedef enum Placement { PLACEMENT_AUTO, PLACEMENT_CPU, PLACEMENT_GPU } Placement;

/* And of -xvg. */
typedef enum XvgStyle { XVG_XMGRACE, XVG_XMGR, XVG_NONE } XvgStyle;

enum { MDRUN_MAX_FLAGS = 128 };
extern const Flag mdrun_flags[];
extern const int mdrun_flag_count;

static inline int simulation_count(const FlagValue *values) {
  return values[MDRUN_MULTIDIR].word_count > 0 ? values[MDRUN_MULTIDIR].word_count : 1;
}
