ks_add_library(test_harness PUBLIC ks_api ks_test_support)
add_dependencies(ks_test_harness ksmith-worker)
