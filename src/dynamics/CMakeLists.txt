saltus_add_library(
  dynamics
  SOURCES check.c constraint_graph.c couplings.c description.c dynamics.c growth.c inertia.c leap_frog.c meter.c mover.c schemes.c
          site_list.c sites.c steepest.c tiles.c verlet.c
  KERNELS annealing.kernel.c coupling.kernel.c large_sets.kernel.c growth.kernel.c measure.kernel.c move.kernel.c sites.kernel.c
          spin.kernel.c survey.kernel.c
  DEPENDS space)
