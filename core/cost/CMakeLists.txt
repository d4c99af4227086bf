ks_add_library(cost PUBLIC ks_model)
