ks_add_library(worker PUBLIC ks_device PRIVATE ks_data)
