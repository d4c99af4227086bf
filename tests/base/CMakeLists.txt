ks_add_test(base ks_model)
