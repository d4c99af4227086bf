ks_add_test(syntax ks_syntax)
