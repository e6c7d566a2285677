saltus_add_test(test_domain_split SOURCES split.c DEPENDS saltus_support)
if(NOT TARGET saltus-mpi)
  return()
endif()

saltus_add_executable(test_domain_ranks SOURCES ranks.c DEPENDS saltus_support ${CMOCKA_LIBRARY})
target_include_directories(test_domain_ranks PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test_domain_ranks PRIVATE TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
# Open MPI's settings: any user, more ranks than cores, and no network. It leaks on purpose.
set(settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1
             OMPI_MCA_btl=^tcp,ofi,openib,uct OMPI_MCA_mpi_yield_when_idle=1 ASAN_OPTIONS=detect_leaks=0)
foreach(count 2 4)
  add_test(NAME test_domain_${count}_ranks COMMAND ${MPIEXEC_EXECUTABLE} -n ${count} $<TARGET_FILE:test_domain_ranks>)
  set_tests_properties(test_domain_${count}_ranks PROPERTIES ENVIRONMENT "${settings}" PROCESSORS ${count} TIMEOUT 300)
endforeach()
