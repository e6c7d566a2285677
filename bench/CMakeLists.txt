saltus_add_executable(saltus-bench SOURCES variants.c DEPENDS run)
saltus_add_executable(saltus-cores SOURCES cores.c)
saltus_add_executable(saltus-forecast SOURCES forecast.c DEPENDS domain)
