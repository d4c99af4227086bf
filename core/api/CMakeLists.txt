ks_add_library(api
    PUBLIC
        ks_data
        ks_model
        ks_store
    PRIVATE
        ks_codegen
        ks_export
        ks_passes
        ks_sema
        ks_worker
        nlohmann_json::nlohmann_json
)
ks_embed_text(ks_api sessions/report.css)
