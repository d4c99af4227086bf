ks_add_test(passes ks_test_samples ks_passes)
