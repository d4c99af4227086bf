ks_folder_sources(sources)
add_executable(ksmith-worker ${sources})
target_link_libraries(ksmith-worker PRIVATE ks_cuda ks_data ks_sim ks_worker)
# install-worker copies it to machines whose C++ library may be older than this one's.
target_link_options(ksmith-worker PRIVATE -static-libstdc++)
