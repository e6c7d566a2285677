saltus_add_library(walls SOURCES walls.c KERNELS walls.kernel.c DEPENDS forces)
