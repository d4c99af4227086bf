// Which of a kernel's array axes follow which axes of the grid. It is read from the indices, without running anything.
#pragma once
#include "core/ir/ir.h"

namespace ks::ir {
/// How a value depends on the thread's position. Nothing is followed through memory.
struct Dependence {
    enum class Form : std::uint8_t { Unassigned, Thread, Block, BlockSize, BlockStart, Global, Other };
    Form form = Form::Unassigned; ///< What the value is exactly, along `axis`. Global is cuda.grid()'s.
    int axis = 0;
    unsigned threads = 0; ///< A bit for each axis of threadIdx that went into it.
    unsigned blocks = 0;  ///< Likewise of blockIdx.
    bool operator==(const Dependence&) const = default;
};

struct ArrayAccess {
    std::vector<Dependence> axes; ///< Of the indices along each axis, over all accesses.
    SourceSpan firstRead;         ///< Set if the first access in the source is a read.
    SourceSpan firstWrite;
};

struct ThreadMapping {
    std::vector<ArrayAccess> parameters;
    std::vector<ArrayAccess> staticArrays;
    int gridAxes = 1; ///< How many the module looks at.
    bool readsGridSize = false;
};

[[nodiscard]] ThreadMapping mapThreads(const Module& module, const Function& kernel);
} // namespace ks::ir
