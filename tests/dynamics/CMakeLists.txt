foreach(name baths leap_frog minimisers sites verlet)
  saltus_add_test(test_dynamics_${name} SOURCES ${name}.c DEPENDS saltus_support)
endforeach()
