ks_add_library(report PUBLIC ks_store PRIVATE ks_data nlohmann_json::nlohmann_json)
target_include_directories(ks_report SYSTEM PRIVATE "${KS_DTL_FOLDER}")
ks_embed_text(ks_report report.css)
