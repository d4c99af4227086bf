ks_add_test(readers ks_data ks_store)

# Coverage-guided runs of the same checks need clang and -DKS_SANITIZE=address,undefined,fuzzer-no-link.
if(KS_SANITIZE MATCHES "fuzzer-no-link")
    foreach(reader Npy Csv Setups Source Argument)
        string(TOLOWER "fuzz_${reader}" target)
        file(CONFIGURE OUTPUT ${target}.cpp CONTENT [[
#include "tests/readers/exercise.h"
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size)
{
    ks::test::exerciseReader(ks::test::Reader::@reader@, {bytes, size});
    return 0;
}
]] @ONLY)
        add_executable(${target} "${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp")
        target_link_libraries(${target} PRIVATE ks_exercise_readers)
        target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    endforeach()
    add_library(ks_exercise_readers STATIC exercise.cpp)
    target_link_libraries(ks_exercise_readers PUBLIC ks_data ks_store)
endif()
