saltus_add_library(perturbed
  SOURCES listed.c masses.c soft_core.c soft_pairs.c
  KERNELS listed.kernel.c masses.kernel.c soft_pairs.kernel.c
  DEPENDS saltus_bonded saltus_pairs)
