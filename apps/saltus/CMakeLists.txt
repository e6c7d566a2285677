file(GLOB sources CONFIGURE_DEPENDS *.c)
saltus_add_executable(saltus SOURCES ${sources} DEPENDS run)
