saltus_add_executable(saltus-bench SOURCES variants.c DEPENDS run)
