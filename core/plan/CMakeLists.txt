ks_add_library(plan PUBLIC ks_model PRIVATE ks_codegen ks_data ks_frontend ks_frontend_cuda ks_passes)
