saltus_add_library(bonded SOURCES bonded.c listing.c owned.c pool.c tiles.c KERNELS bonded.kernel.c
  SIMD bonded.simd.c DEPENDS forces)
