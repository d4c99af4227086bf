ks_add_test(codegen ks_test_samples ks_codegen)
