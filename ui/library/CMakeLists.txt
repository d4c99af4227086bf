ks_add_ui_library(library ks_ui_bridge)

file(GLOB_RECURSE examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/resources/examples/*")
qt_add_resources(ks_ui_library examples BASE "${PROJECT_SOURCE_DIR}/resources" PREFIX / FILES ${examples})
