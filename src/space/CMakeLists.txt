saltus_add_library(space
  SOURCES clusters.c list_shape.c pair_list.c queue.c system.c
  KERNELS prune.kernel.c search.kernel.c sort.kernel.c tiles.kernel.c
  DEPENDS base device model m)
