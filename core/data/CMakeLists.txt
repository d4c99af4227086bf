ks_add_library(data PUBLIC ks_model)
