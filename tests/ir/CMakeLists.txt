ks_add_test(ir ks_ir ks_passes)
