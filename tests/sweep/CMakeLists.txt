ks_add_test(sweep ks_api)
add_dependencies(tst_sweep ksmith-worker)
