ks_add_library(frontend_cuda PUBLIC ks_ir ks_model PRIVATE ks_data nlohmann_json::nlohmann_json)
