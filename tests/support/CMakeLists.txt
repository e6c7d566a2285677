# What the tests that drive whole simulations share.
saltus_add_library(support SOURCES all_pairs.c film.c leap_frog.c mixture.c ../ewald/reference.c DEPENDS saltus_samples engine)
