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
    Bytes value; ///< The set-up's, if it is passed by value.
};

/// The conditions and the launches of a kernel that is faster for some calls. Operands are as the kernel takes them.
struct SpecialLaunch {
    /// It needs ceil((extent + added) / perBlock) blocks for this axis of an operand. With operand -1 the extent is 0.
    struct Side {
        int operand = -1;
        int axis = 0;
        std::int64_t added = 0;
        std::int64_t perBlock = 1;
    };
    struct Stride {
        int operand = 0;
        int axis = 0;
        std::int64_t stride = 0;
    };
    struct Pass {
        int entry = 0;
        std::int64_t split = 0; ///< If not 0, it takes split / items times as many blocks.
    };

    std::vector<Side> cover; ///< The blocks are the product over these. Empty for a kernel that is not special.
    /// The last two loop axes must have 16 elements or more, and some input a stride of 1 or 2 along the first and at
    /// least four times that along the second.
    bool transposed = false;
    std::int64_t longest = 0;    ///< If not 0, every core extent must be from 1 to this.
    std::int64_t mostItems = 0;  ///< If not 0.
    std::vector<Stride> strides; ///< Each must hold unless the extent is 1.
    std::vector<Pass> passes;    ///< If there are any, they are launched in turn, all with the same arguments.
    /// Arrays that each pass takes after the operands. Each is a pointer and a 32-bit extent that is not read.
    std::vector<std::int64_t> scratchBytes;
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
    SpecialLaunch special;

    /// It has conditions that loaders of the first release do not know, and `itemsPerBlock` means nothing.
    [[nodiscard]] bool isSpecial() const { return !special.cover.empty(); }
};

/// The very launches that the set-up makes, for calls whose arrays lie as the set-up's do.
struct MeasuredPlan {
    /// One kernel argument.
    struct Slot {
        enum class Kind : std::uint8_t {
            Number,  ///< The integer `number`.
            Operand, ///< A scalar operand's value, or an array's address plus `number` bytes.
            Scratch, ///< The scratch memory's address plus `number` bytes.
        };
        Kind kind = Kind::Number;
        int operand = 0;
        std::int64_t number = 0;
        int size = 0; ///< In bytes.
    };
    struct Pass {
        int entry = 0; ///< Index into Program::entries.
        std::int64_t blocks = 0;
        int threads = 0;
        std::vector<Slot> arguments;
    };
    /// What a call's array must be like. A stride matters only where the extent is over 1.
    struct Placement {
        Shape shape;
        Shape strides;
        int misalignment = 0; ///< Its address modulo 16.
        Bytes value;          ///< Of a scalar that the kernels have as a constant.
    };

    std::vector<Placement> operands; ///< Empty ones for scalars.
    std::int64_t scratchBytes = 0;
    std::vector<Pass> passes; ///< None if there is no such plan.
};

/// One pass of a PortableFold. It cuts each row of `length` operands into segments of `span`, a multiple of `step`,
/// and gives `lanes` threads to each segment, or to `vector` neighbouring rows' if it goes by columns (`lanes` is 1).
///
/// Its parameters are the initial value and the two sizes, if the fold has them; the inputs; the partial results,
/// which it writes if there are several segments; the result, which it writes otherwise; and `span`. An input has
/// `keptRank` kept axes and `foldedRank` folded ones, each group padded in front with 1s. In place of the folded axes
/// the partial results have one of segments, and the result one of extent 1. The kept axes come last by columns, and
/// else first. Every array has strides, and all integers have 64 bits.
struct FoldKernel {
    int entry = 0; ///< Index into Program::entries.
    int keptRank = 1;
    int foldedRank = 1;
    int lanes = 1;
    /// Above 1, every input needs a last stride of 1, and its address (in elements), its other strides and, by columns,
    /// its last extent to be multiples of this.
    int vector = 1;
    int threads = 0;
    std::int64_t step = 0; ///< 0 if a row must stay one segment.
};

/// A reduction with an axis, an initial value, or steps before and after the fold.
struct PortableFold {
    std::optional<int> axis;    ///< Unset to fold all of them.
    bool hasInitial = false;    ///< The last input is the initial value.
    bool takesEmpty = false;    ///< A row may have no operands; it then needs a kernel that goes by columns.
    bool takesSizes = false;    ///< Kernels take the broadcast inputs' number of elements, and the result's.
    bool commutative = false;   ///< The folded axes may be visited in any order.
    DType partial = DType::F32; ///< Of partial results.
    /// For the inputs, fastest first. The last one fits anything of up to its ranks.
    std::vector<FoldKernel> first;
    /// For partial results, which are then the only input. Empty if `first` serves these too.
    std::vector<FoldKernel> later;
};

struct PortableFunction {
    std::vector<PortableOperand> operands; ///< The inputs, then the outputs.
    /// Fastest first: merge the loop axes that all arrays allow, then take the first kernel that fits.
    /// The last one fits anything of up to its `rank` axes.
    std::vector<PortableKernel> kernels;
    std::optional<PortableFold> fold; ///< In place of `kernels`.
    MeasuredPlan measured;            ///< To be tried first.
};
} // namespace ks
