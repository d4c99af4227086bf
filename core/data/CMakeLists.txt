ks_add_library(data PUBLIC ks_model PRIVATE PkgConfig::libzip)
