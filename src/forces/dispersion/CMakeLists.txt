saltus_add_library(dispersion SOURCES dispersion.c KERNELS dispersion.kernel.c DEPENDS forces)
