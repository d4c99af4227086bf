ks_add_test(sim ks_sim ks_api)
add_dependencies(tst_sim ksmith)
