find_library(MD_LIBRARY md REQUIRED) # MD5, from libmd-dev
file(GLOB sources CONFIGURE_DEPENDS *.c)
saltus_add_library(formats SOURCES ${sources} DEPENDS model ${MD_LIBRARY})
