ks_add_folders(core/frontend)
ks_add_folders(core/frontend/python)
ks_add_library(frontend PUBLIC ks_sema PRIVATE ks_data ks_frontend_cuda)
