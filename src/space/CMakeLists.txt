saltus_add_library(space SOURCES queue.c system.c DEPENDS base device model m)
