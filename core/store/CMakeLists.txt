ks_add_library(store PUBLIC ks_model PRIVATE ks_data nlohmann_json::nlohmann_json SQLiteCpp)
