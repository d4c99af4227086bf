ks_add_test(data_files ks_data PkgConfig::libpng)
