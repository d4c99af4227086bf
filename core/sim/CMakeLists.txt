ks_add_library(sim PUBLIC ks_ir PRIVATE fmt::fmt Threads::Threads)

# Registers are bytes read as lanes of any type. Only the decoder may fuse a multiply with an add.
target_compile_options(ks_sim PRIVATE -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math
    $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)

# The lane loops are worthless unless vectorised, so these are optimised in every build type.
if(NOT CMAKE_BUILD_TYPE MATCHES "^Rel")
    set_source_files_properties(
        ops/arithmetic.cpp ops/convert.cpp ops/memory.cpp ops/atomics.cpp ops/control.cpp ops/collective.cpp
        ops/host_call.cpp run/warp.cpp run/block.cpp checks/checker.cpp checks/coalescing.cpp
        checks/costs.cpp checks/races.cpp checks/unset.cpp checks/negative_index.cpp checks/store_overflow.cpp
        checks/stalled_sum.cpp
        PROPERTIES COMPILE_OPTIONS -O2)
endif()
