saltus_add_library(forces SOURCES nonbonded.c DEPENDS space)
saltus_add_folders(*)
