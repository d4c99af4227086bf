ks_add_library(record PUBLIC ks_store PRIVATE ks_data ks_plan ks_worker nlohmann_json::nlohmann_json)
