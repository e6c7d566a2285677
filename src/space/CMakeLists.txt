saltus_add_library(space
  SOURCES builds.c census.c clusters.c list_shape.c pair_list.c profile.c system.c
  KERNELS prune.kernel.c search.kernel.c sort.kernel.c tiles.kernel.c
  SIMD prune.simd.c returns.simd.c
  DEPENDS base ranks simd device model m OpenMP::OpenMP_C)
