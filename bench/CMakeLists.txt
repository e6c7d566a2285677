saltus_add_executable(saltus-bench SOURCES variants.c DEPENDS run)
saltus_add_executable(saltus-cores SOURCES cores.c)
