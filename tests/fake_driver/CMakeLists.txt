add_library(ks_fake_driver SHARED fake_driver.cpp)
set_target_properties(ks_fake_driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/fake_driver/lib")
# The worker declares the driver's functions with types of its own, which only the real, uninstrumented one hides.
target_compile_options(ks_fake_driver PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

add_library(ks_fake_cupti MODULE fake_cupti.cpp)
set_target_properties(ks_fake_cupti PROPERTIES
    PREFIX "" OUTPUT_NAME cupti LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/fake_driver")
target_compile_options(ks_fake_cupti PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
