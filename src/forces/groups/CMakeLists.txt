saltus_add_library(groups SOURCES groups.c items.c neighbours.c KERNELS groups.kernel.c DEPENDS saltus_bonded saltus_pairs)
