ks_add_test(arrays ks_api ks_sim)
add_dependencies(tst_arrays ksmith-worker)
