saltus_add_library(device KERNELS sanity.kernel.c DEPENDS base)
