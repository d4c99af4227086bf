ks_add_library(export PUBLIC ks_model PRIVATE ks_codegen ks_prelude nlohmann_json::nlohmann_json)
foreach(template launch.cuh reductions.cuh self_test.h
        runtime.py.in plain.py.in kernels.py.in plans.py.in functions.py.in folds.py.in cupy.py.in torch.py.in)
    ks_embed_text(ks_export templates/${template})
endforeach()
