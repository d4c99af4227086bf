ks_add_test(export ks_test_samples)
