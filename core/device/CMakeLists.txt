ks_add_library(device PUBLIC ks_model PRIVATE ks_data)
