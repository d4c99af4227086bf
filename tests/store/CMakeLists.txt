ks_add_test(store ks_api ks_store SQLiteCpp)
