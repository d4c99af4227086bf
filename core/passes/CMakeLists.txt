ks_add_library(passes PUBLIC ks_ir PRIVATE ks_cost)
