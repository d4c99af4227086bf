ks_add_ui_library(bridge ks_api ks_ui_widgets)
