ks_add_test(fuzz ks_api ks_sema)

# A coverage-guided run needs clang and -DKS_SANITIZE=address,undefined,fuzzer-no-link.
if(KS_SANITIZE MATCHES "fuzzer-no-link")
    add_executable(fuzz_python python_fuzzing.cpp)
    target_compile_definitions(fuzz_python PRIVATE KS_LIBFUZZER)
    target_link_libraries(fuzz_python PRIVATE ks_sema)
    target_link_options(fuzz_python PRIVATE -fsanitize=fuzzer)
endif()
