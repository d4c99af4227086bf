ks_add_library(codegen PUBLIC ks_ir)
