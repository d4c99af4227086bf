// The kernels of an array function that serve shapes not known when they were compiled, for exported launchers.
#pragma once
#include "core/model/array.h"

namespace ks {
struct PortableOperand {
    std::string name;
    DType dtype = DType::F32; ///< The signature's; arrays are not converted.
    bool byValue = false;     ///< A scalar in the set-up, and so in every kernel.
    bool output = false;
    /// A gufunc's core dimensions. An output with none is passed with one last axis of extent 1.
    std::vector<std::string> core;
};

/// Launched with `threads` along x and ceil(items / itemsPerBlock) blocks along x. Its parameters are the operands
/// in order (Entry::parameters has their ABI). Every array has `rank` loop axes, then its core axes; all arrays have
/// the same loop extents, padded in front with 1s, and stride 0 where they are broadcast. `items` is the product of
/// the loop extents, and is not 0. An output must not overlap another operand.
///
/// A reduction's parameters are instead the input, of `rank` axes and `items` elements, and a dense 1-D array that
/// gets one result a block. Reduce that array in turn until a launch has a single block.
struct PortableKernel {
    int entry = 0; ///< Index into Program::entries.
    int rank = 1;
    /// Above 1, every array needs a last stride of 1, and its address (in elements), its other strides and, if
    /// `rank` is over 1, its last extent to be multiples of this.
    int vector = 1;
    bool wide = false; ///< If false, `items` and every array must stay within kNarrowLimit.
    int threads = 0;
    std::int64_t itemsPerBlock = 0;
    /// Not empty for a gufunc's kernel that is tuned to the set-up's arrays. Each array must then start at a multiple
    /// of 16 bytes and have this operand's extents, but for the loop's, and its strides where an extent is over 1.
    std::vector<ArrayLayout> tunedFor;
};

struct PortableFunction {
    std::vector<PortableOperand> operands; ///< The inputs, then the outputs.
    /// Fastest first: merge the loop axes that all arrays allow, then take the first kernel that fits.
    /// The last one fits anything of up to its `rank` axes.
    std::vector<PortableKernel> kernels;
};
} // namespace ks
