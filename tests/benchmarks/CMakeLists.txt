# Not a test: run.py drives it on a machine with a GPU.
add_executable(ksmith-bench driver.cpp)
set_target_properties(ksmith-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_link_libraries(ksmith-bench PRIVATE ks_api nlohmann_json::nlohmann_json)
add_dependencies(ksmith-bench ksmith ksmith-worker)

add_subdirectory(sim)
