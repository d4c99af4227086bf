ks_add_ui_library(widgets)
target_precompile_headers(ks_ui_widgets PRIVATE precompiled.h)

file(GLOB icons CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/resources/icons/*.svg")
qt_add_resources(ks_ui_widgets icons BASE "${PROJECT_SOURCE_DIR}/resources" PREFIX / FILES ${icons})
