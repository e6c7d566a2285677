saltus_add_library(ewald
  SOURCES dipole.c fused_convolution.c influence.c lanes_convolution.c library_convolution.c mesh.c plain.c plan.c
          pme.c slab.c slab_convolution.c solver.c states.c windows.c
  KERNELS dipole.kernel.c fused.kernel.c gather.kernel.c plain.kernel.c planes.kernel.c slab.kernel.c solve.kernel.c
          spread.kernel.c states.kernel.c strips.kernel.c windows.kernel.c
  SIMD lanes.simd.c mesh.simd.c
  DEPENDS forces)
# On the host only tests run these, and their DFTs take minutes to optimise when their sizes are not constants.
set_property(SOURCE fused.kernel.c planes.kernel.c strips.kernel.c
             APPEND PROPERTY COMPILE_OPTIONS -Og -DSALTUS_HOST_CLONES=)
# Only then does a loop with floorf become vectors.
set_property(SOURCE windows.kernel.c APPEND PROPERTY COMPILE_OPTIONS -fno-trapping-math)
