ks_add_test(conformance ks_api nlohmann_json::nlohmann_json)
