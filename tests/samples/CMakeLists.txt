ks_add_library(test_samples PUBLIC ks_api ks_test_support PRIVATE ks_sim nlohmann_json::nlohmann_json)
add_dependencies(ks_test_samples ksmith-worker)
