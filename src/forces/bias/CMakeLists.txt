saltus_add_library(bias SOURCES field.c pull.c KERNELS field.kernel.c pull.kernel.c DEPENDS forces)
