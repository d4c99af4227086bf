ks_add_ui_library(data ks_ui_bridge)
