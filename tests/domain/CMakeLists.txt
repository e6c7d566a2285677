saltus_add_test(test_domain_split SOURCES split.c DEPENDS saltus_support)
saltus_add_test(test_domain_launcher SOURCES launcher.c DEPENDS saltus_support)
saltus_add_test(test_domain_ranks SOURCES ranks.c DEPENDS saltus_support)
saltus_add_test(test_domain_nccl SOURCES nccl.c DEPENDS saltus_support)
saltus_add_test(test_domain_cards SOURCES cards.c DEPENDS saltus_support)
saltus_add_opencl_test(test_domain_cards plain_*)
if(NOT TARGET saltus-mpi)
  return()
endif()

# Open MPI's settings: any user, more ranks than cores, and no network. It leaks on purpose.
set(settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1
             OMPI_MCA_btl=^tcp,ofi,openib,uct OMPI_MCA_mpi_yield_when_idle=1 ASAN_OPTIONS=detect_leaks=0)
add_test(NAME test_domain_ranks_mpi COMMAND ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:test_domain_ranks>)
set_tests_properties(test_domain_ranks_mpi PROPERTIES ENVIRONMENT "${settings}" PROCESSORS 2 TIMEOUT 300)
saltus_add_executable(test_domain_peers SOURCES peers.c DEPENDS saltus_support ${CMOCKA_LIBRARY})
target_include_directories(test_domain_peers PRIVATE ${PROJECT_SOURCE_DIR}/tests)
add_test(NAME test_domain_peers COMMAND ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:test_domain_peers>)
set_tests_properties(test_domain_peers PROPERTIES ENVIRONMENT "${settings}" PROCESSORS 2 TIMEOUT 300)
