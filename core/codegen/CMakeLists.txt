ks_add_library(codegen PUBLIC ks_ir PRIVATE ks_prelude)
ks_embed_text(ks_codegen helpers/arrays.cuh)
ks_embed_text(ks_codegen helpers/device.cuh)
