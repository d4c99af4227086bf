ks_add_test(cuda ks_test_harness ks_cuda)
# It watches the whole GPU's free memory, which other suites would move.
set_tests_properties(cuda PROPERTIES RUN_SERIAL ON)
# NVIDIA's own occupancy calculator, where it is installed, is the reference for ours.
find_path(KS_OCCUPANCY_HEADER cuda_occupancy.h PATHS /usr/local/cuda/include NO_DEFAULT_PATH)
if(KS_OCCUPANCY_HEADER)
    target_include_directories(tst_cuda SYSTEM PRIVATE "${KS_OCCUPANCY_HEADER}")
endif()
