ks_add_library(test_support PUBLIC ks_base Qt6::Test)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS KS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(faults.cpp PROPERTIES COMPILE_DEFINITIONS KS_SANITISED=$<BOOL:${KS_SANITIZE}>)
