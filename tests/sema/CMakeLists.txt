ks_add_test(sema ks_api ks_sema ks_sim)
