saltus_add_library(shell SOURCES shell.c DEPENDS samples)
target_compile_definitions(saltus_shell PRIVATE _GNU_SOURCE SALTUS_PROGRAM="$<TARGET_FILE:saltus>"
                                                DATA_DIR="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_compile_definitions(saltus_shell PRIVATE SALTUS_MPI_MODULE="${PROJECT_BINARY_DIR}/libsaltus-mpi.so"
                                                MPIEXEC="${MPIEXEC_EXECUTABLE}")
add_dependencies(saltus_shell saltus)

foreach(name commands restarts stored stops blowups results damaged_inputs ensembles plumed)
  saltus_add_test(test_run_${name} SOURCES ${name}.c DEPENDS shell)
endforeach()
# Starting MPI under a sanitizer is slow; the tests of ensembles and replicas do it once each.
if(NOT SALTUS_SANITIZE)
  saltus_add_test(test_run_launches SOURCES launches.c DEPENDS shell)
endif()
saltus_add_test(test_run_replicas SOURCES replicas.c DEPENDS shell run)
saltus_add_test(test_run_support SOURCES support.c DEPENDS samples run)
saltus_add_test(test_run_backlog SOURCES backlog.c DEPENDS samples run)
saltus_add_test(test_run_pinning SOURCES pinning.c DEPENDS shell run)
target_compile_definitions(test_run_pinning PRIVATE _GNU_SOURCE)
saltus_add_test(test_run_disk SOURCES disk.c DEPENDS shell run)
target_link_options(test_run_disk PRIVATE LINKER:--wrap=pwrite64,--wrap=fsync,--wrap=rename,--wrap=fcntl64)
target_compile_definitions(test_run_commands PRIVATE SALTUS_VERSION="${PROJECT_VERSION}")
add_test(NAME test_run_in_place_of_gmx COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in-place-of-gmx.sh $<TARGET_FILE:saltus-gmx>)
add_test(NAME test_run_resubmits COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/resubmits.sh $<TARGET_FILE:saltus>)
