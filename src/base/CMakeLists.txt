file(GLOB sources CONFIGURE_DEPENDS *.c)
saltus_add_library(base SOURCES ${sources} DEPENDS m Threads::Threads)
