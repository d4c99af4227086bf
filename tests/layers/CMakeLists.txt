ks_add_test(layers)
