ks_add_library(sema PUBLIC ks_ir ks_syntax)
