ks_add_library(report PUBLIC ks_store PRIVATE ks_data nlohmann_json::nlohmann_json)
ks_embed_text(ks_report report.css)
