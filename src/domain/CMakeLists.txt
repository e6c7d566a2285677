saltus_add_library(domain SOURCES borders.c domain.c gather.c imports.c migration.c runs.c split.c units.c DEPENDS space)
