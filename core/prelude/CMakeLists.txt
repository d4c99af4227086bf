ks_add_library(prelude)
ks_embed_text(ks_prelude scalar.cuh)
ks_embed_text(ks_prelude complex.cuh)
ks_embed_text(ks_prelude libdevice.cuh)
