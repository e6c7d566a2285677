saltus_add_library(pixel
  SOURCES bench.c cabling.c clusterer.c commands.c container.c csv.c event.c input.c options.c room.c routes.c
          unpacker.c
  KERNELS unpack.kernel.c fragments.kernel.c cluster.kernel.c
  DEPENDS device m)
saltus_add_executable(saltus-pixel SOURCES main.c DEPENDS pixel)
