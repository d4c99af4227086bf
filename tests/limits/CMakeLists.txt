ks_add_test(limits ks_test_harness ks_cost ks_cuda)
add_dependencies(tst_limits ksmith ks_fake_driver ks_fake_cupti ks_fake_nvperf_host)
# Counters need the card to themselves.
set_tests_properties(limits PROPERTIES RUN_SERIAL ON)
