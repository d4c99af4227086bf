ks_add_library(model PUBLIC ks_base)
