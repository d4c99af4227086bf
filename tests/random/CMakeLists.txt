add_library(ks_random_kernels STATIC expressions.cpp expressions.h generator.cpp generator.h)
target_link_libraries(ks_random_kernels PUBLIC ks_api)

add_executable(random-kernels harness/main.cpp)
target_link_libraries(random-kernels PRIVATE ks_random_kernels)
add_dependencies(random-kernels ksmith-worker)

add_subdirectory(suite)
