foreach(name baths flow leap_frog minimisers sites verlet)
  saltus_add_test(test_dynamics_${name} SOURCES ${name}.c DEPENDS saltus_support)
endforeach()

# One test that goes through three integrators and the sites with few variants of the kernels.
add_test(NAME test_dynamics_sites_opencl COMMAND test_dynamics_sites opencl every_kind*)
set_tests_properties(test_dynamics_sites_opencl PROPERTIES SKIP_RETURN_CODE 77)
