# What the tests that drive whole simulations share.
saltus_add_library(support SOURCES all_pairs.c film.c leap_frog.c mixture.c ../ewald/reference.c DEPENDS saltus_samples engine)
# The exact sums are most of the time of many tests.
set_property(SOURCE all_pairs.c mixture.c ../ewald/reference.c APPEND PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=all)
