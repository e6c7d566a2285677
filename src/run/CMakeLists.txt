file(GLOB sources CONFIGURE_DEPENDS *.c)
saltus_add_library(run SOURCES ${sources} DEPENDS engine formats ranks)
# _GNU_SOURCE brings the locks that belong to an open file, not to a process.
target_compile_definitions(saltus_run PRIVATE _GNU_SOURCE PUBLIC SALTUS_VERSION="${PROJECT_VERSION}")
