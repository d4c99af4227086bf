ks_add_library(syntax PUBLIC ks_base PRIVATE PkgConfig::utf8proc)
