ks_add_library(base PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::utf8proc PkgConfig::xxhash)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS KS_VERSION="${PROJECT_VERSION}")
