ks_add_library(ir PUBLIC ks_model)
