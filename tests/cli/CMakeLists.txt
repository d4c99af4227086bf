ks_add_test(cli ks_test_harness)
add_dependencies(tst_cli ksmith)
