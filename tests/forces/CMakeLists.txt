foreach(name bonded buffers long_range perturbed pull)
  saltus_add_test(test_forces_${name} SOURCES ${name}.c probe.c DEPENDS saltus_support)
endforeach()
saltus_add_test(test_forces_files SOURCES files.c DEPENDS saltus_shell)
saltus_add_test(test_support_page SOURCES support_page.c DEPENDS saltus_samples engine)

# The tests named plain_* share few variants of the kernels, which are slow to compile for OpenCL on a CPU.
foreach(name perturbed pull)
  add_test(NAME test_forces_${name}_opencl COMMAND test_forces_${name} opencl plain_*)
  set_tests_properties(test_forces_${name}_opencl PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
