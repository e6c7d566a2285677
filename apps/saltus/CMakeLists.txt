file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(saltus_commands OBJECT)
saltus_fill_target(saltus_commands SOURCES ${sources})
saltus_add_executable(saltus DEPENDS commands api)
