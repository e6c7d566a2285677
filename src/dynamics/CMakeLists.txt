saltus_add_library(
  dynamics
  SOURCES constraint_graph.c dynamics.c meter.c mover.c schemes.c steepest.c tiles.c
  KERNELS coupling.kernel.c large_sets.kernel.c measure.kernel.c move.kernel.c survey.kernel.c
  DEPENDS space)
