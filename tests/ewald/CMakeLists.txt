saltus_add_test(test_pme SOURCES pme.c reference.c rig.c DEPENDS ewald)
saltus_add_opencl_test(test_pme follows_*)
