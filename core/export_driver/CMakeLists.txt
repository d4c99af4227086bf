ks_add_library(export_driver PUBLIC ks_model PRIVATE ks_data ks_export ks_frontend ks_ir ks_plan)
