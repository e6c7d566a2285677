saltus_add_test(test_engine_pairs SOURCES pairs.c DEPENDS saltus_support)
