add_executable(bench_sim main.cpp "${PROJECT_SOURCE_DIR}/tests/sim/harness.cpp")
set_target_properties(bench_sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
target_link_libraries(bench_sim PRIVATE ks_api ks_sim ks_test_support fmt::fmt)
