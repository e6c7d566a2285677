saltus_add_library(pairs SOURCES audit.c buffers.c forms.c list_plan.c lj_table.c pairs.c screening.c 
  KERNELS pairs.kernel.c
  SIMD pairs.simd.c
  DEPENDS forces)
