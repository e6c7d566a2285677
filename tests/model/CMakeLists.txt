saltus_add_test(test_model SOURCES model.c DEPENDS samples)
