ks_folder_sources(sources)
add_executable(ksmith-worker ${sources})
target_link_libraries(ksmith-worker PRIVATE ks_cuda ks_data ks_sim ks_worker)
