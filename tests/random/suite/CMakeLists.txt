ks_add_test(random ks_test_samples ks_random_kernels ${CMAKE_DL_LIBS})
