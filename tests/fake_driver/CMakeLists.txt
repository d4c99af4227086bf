add_library(ks_fake_driver SHARED fake_driver.cpp)
set_target_properties(ks_fake_driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/fake_driver/lib")
# The worker declares the driver's functions with types of its own, which only the real, uninstrumented one hides.
target_compile_options(ks_fake_driver PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

# Only the name of CUPTI's other half matters, so it is made from the same file.
foreach(half cupti nvperf_host)
    add_library(ks_fake_${half} SHARED fake_cupti.cpp)
    set_target_properties(ks_fake_${half} PROPERTIES
        OUTPUT_NAME ${half} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/fake_driver")
    target_compile_options(ks_fake_${half} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
endforeach()
