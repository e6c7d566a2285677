saltus_add_library(
  api
  SOURCES external.c files.c locality.c minimise.c native.c nonbonded.c pair_input.c quantities.c run.c settings.c
          simulation.c steps.c
  KERNELS external.kernel.c nonbonded.kernel.c
  DEPENDS run)
