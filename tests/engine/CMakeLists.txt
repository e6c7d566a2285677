saltus_add_test(test_engine_pairs SOURCES pairs.c DEPENDS saltus_support)
saltus_add_test(test_engine_couplings SOURCES couplings.c DEPENDS saltus_support)
saltus_add_test(test_engine_instruments SOURCES instruments.c DEPENDS saltus_support)
saltus_add_test(test_engine_screening SOURCES screening.c DEPENDS saltus_support)

# The tests named plain_* share few variants of the kernels, which are slow to compile for OpenCL on a CPU.
foreach(name pairs couplings)
  add_test(NAME test_engine_${name}_opencl COMMAND test_engine_${name} opencl plain_*)
  set_tests_properties(test_engine_${name}_opencl PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
