saltus_add_library(simd SOURCES choice.c DEPENDS base)
