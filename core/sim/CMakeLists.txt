ks_add_library(sim PUBLIC ks_ir)
