ks_add_test(record ks_test_harness ks_worker SQLiteCpp)
add_dependencies(tst_record ksmith ks_fake_driver)
