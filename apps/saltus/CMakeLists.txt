file(GLOB sources CONFIGURE_DEPENDS *.c)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report.py)
file(READ report.py script HEX)
string(REGEX REPLACE ".." "0x\\0," script ${script})
file(CONFIGURE OUTPUT report_script.c CONTENT "const char report_script[] = {${script}0};\n")

add_library(saltus_commands OBJECT)
saltus_fill_target(saltus_commands SOURCES ${sources} ${CMAKE_CURRENT_BINARY_DIR}/report_script.c)
saltus_add_executable(saltus DEPENDS commands api)
