ks_add_library(data PUBLIC ks_model PRIVATE PkgConfig::libzip PkgConfig::libpng nlohmann_json::nlohmann_json)
# Fused multiply-adds would make generated inputs differ from one kind of processor to another.
target_compile_options(ks_data PRIVATE -ffp-contract=off)
