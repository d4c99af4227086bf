ks_add_test(cache ks_store SQLiteCpp)
