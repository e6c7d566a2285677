file(GLOB sources CONFIGURE_DEPENDS *.c)
saltus_add_library(model SOURCES ${sources} DEPENDS base)
