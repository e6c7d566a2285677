saltus_add_library(
  dynamics
  SOURCES check.c constraint_graph.c couplings.c description.c directions.c dynamics.c flow.c growth.c inertia.c
          leap_frog.c line_search.c meter.c minimiser.c mover.c schemes.c site_list.c sites.c slow_forces.c steepest.c
          tiles.c verlet.c
  KERNELS annealing.kernel.c coupling.kernel.c flow.kernel.c growth.kernel.c large_sets.kernel.c measure.kernel.c
          sites.kernel.c slow_forces.kernel.c spin.kernel.c survey.kernel.c
  GPU_KERNELS move.kernel.c
  SIMD move.simd.c
  DEPENDS space)
