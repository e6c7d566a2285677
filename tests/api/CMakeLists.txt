saltus_add_test(test_api_simulation SOURCES simulation.c DEPENDS saltus_shell api)
saltus_add_test(test_api_external SOURCES external.c KERNELS spring.kernel.c DEPENDS saltus_shell api)
saltus_add_test(test_api_nonbonded SOURCES nonbonded.c DEPENDS saltus_shell api)

add_test(NAME exported_symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-symbols.sh $<TARGET_FILE:saltus_shared>
                                       $<TARGET_FILE:saltus_static>)

# The command line links only if it uses nothing but the public interface and src/base.
add_executable(saltus-on-shared $<TARGET_OBJECTS:saltus_commands>)
target_link_libraries(saltus-on-shared PRIVATE saltus_shared saltus_base)
