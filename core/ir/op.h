// The operations of the IR. `a`, `b`, `c` are Expr::args; `index` and `text` are the Expr's members.
//
// Unless a line says otherwise, operands have the result's type: nothing converts implicitly.
// Integer arithmetic wraps at the width of its type. float16 arithmetic rounds after every operation.
// "Any integer" operands (indices, extents, counts) may each have any integer type.
#pragma once
#include <cstdint>

namespace ks::ir {
enum class Op : std::uint8_t {
    // Leaves.
    Constant, ///< Expr::value. `text`, if not empty, is the user's name for it ("TILE").
    Variable, ///< Function::variables[index].
    Special,  ///< The int32 register Special(index).

    // Arithmetic. Add to Negate also take complex numbers.
    Add,
    Subtract,
    Multiply,
    Divide, ///< Integers: C's truncation; b is not 0 and the quotient fits.
    Negate,
    Remainder,   ///< Integers only: C's; b is not 0 and the quotient fits.
    FloorDivide, ///< Python's, for integers and float32/64. Integer x // 0 is 0; MIN // -1 is 0, or MIN if index is 1.
    FloorModulo, ///< Python's, likewise. Integer x % 0 is 0.
    /// a ** b by repeated squaring; b is any integer. A negative b gives 1 / a ** -b for floats and complex numbers.
    /// For integers it gives 0 unless a is 1 or -1; 0 ** -b is the type's minimum, or 0 if index is 1.
    IntegerPower,
    Abs,     ///< Real numbers.
    Minimum, ///< Real numbers. A NaN loses to a number, or wins if index is 1.
    Maximum,
    MultiplyAdd, ///< a * b + c with one rounding; floats.

    // Bits. And, Or and Xor also take bool.
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    ShiftLeft,  ///< b has a's type. A count that is negative or at least the width shifts every bit out.
    ShiftRight, ///< Arithmetic for signed types.

    // Truth. Comparisons take two operands of one type (complex ones only Equal and NotEqual) and give bool.
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Not,
    And,    ///< b is evaluated only if a is true.
    Or,     ///< b is evaluated only if a is false.
    Select, ///< a ? b : c, of any type; only the chosen operand is evaluated.

    // Conversion.
    /// Scalar to scalar (never complex to real, but anything to bool), or an array to a more general array type
    /// (layout Any, wide, counted). Floats truncate to integers as the GPU does: 32- and 64-bit targets saturate.
    /// `index` is 1 if the user did not write it and it stores or returns, so that a check reports what does not fit.
    Cast,
    BitCast,     ///< Between real scalars of one size.
    MakeComplex, ///< From the real part a and the imaginary part b.
    RealPart,
    ImagPart,

    // Functions.
    Library, ///< The libdevice function named `text` (core/ir/library.h); several results make a tuple.
    /// The cmath function named `text`, complex to complex: exp log log10 sqrt sin cos tan sinh cosh tanh asin acos
    /// atan asinh acosh atanh; and pow, with two operands.
    ComplexMath,
    Call, ///< Module::functions[index]. Recursion is allowed.

    // Tuples.
    MakeTuple,
    TupleItem, ///< Item `index` of a.
    TupleAt,   ///< Item b (any integer, in range) of a, whose items all have one type.

    // Arrays. The array is the operand a. Only Load and LoadVector read memory.
    StaticArray, ///< A view of all of Module::arrays[index].
    /// A new counted, dense, row-major array with the operands (any integers) as its extents and no contents.
    /// It is freed when the last variable that views it is overwritten or its function returns.
    Allocate,
    Extent,  ///< Of axis `index`, in the array's index type.
    Stride,  ///< Of axis `index`, in elements, in the array's index type.
    Address, ///< Of the array's first element, as a uint64. Only its alignment means the same on both devices.
    Wrap,    ///< a < 0 ? a + b : a, for a signed index a and an extent b of the same type.
    Load, ///< a[b, c, ...], one index (any integer) an axis, none wrapped. `text` may be a cache hint ("ca", "cg"...).
    /// Consecutive elements along the last axis from a[b, c, ...], as a tuple of 2, 4, 8 or 16 bytes in all.
    /// That axis has stride 1 and the address is a multiple of the tuple's size. `text` as for Load.
    LoadVector,
    Subarray, ///< Fixes axis `index` at b (any integer, not wrapped); the rank drops by one.
    /// Python's a[b:c:d] along axis `index`, with int64 operands, negative ones wrapped and all clipped.
    /// An absent start or stop is the int64 minimum or maximum, whichever lies beyond that end.
    Slice,
    Transpose, ///< Reverses the axes.
    /// A view of a's memory with the result's element type. The operands after a are any integers: an offset in
    /// a's elements, each extent, then each stride (in the result's elements) if the result's layout is Any.
    Reinterpret,
    Field, ///< Field `index` of the record a (rank 0), as an array of rank 0 or of the sub-array's shape.

    // Operations with effects. Each is the whole right side of an Assign or the whole of an Evaluate, as is a Call
    // to a function with effects and an Allocate, so the order of evaluation inside an expression never matters.
    /// AtomicOp(index) on a[indices...]; the value follows the indices (for CompareExchange: expected, then new).
    /// Gives the old value.
    Atomic,
    Barrier, ///< BarrierKind(index). Count, And and Or take and give an int32; Warp takes a uint32 mask.
    Fence,   ///< FenceScope(index).
    Shuffle, ///< ShuffleKind(index): uint32 mask, a value of any scalar type, int32 lane or distance, int32 width.
    Vote,    ///< VoteKind(index).
    Sleep,   ///< For a uint32 number of nanoseconds.
    Print,   ///< `text` with each "{}" replaced by a real scalar operand, as C's %lld, %llu or %f; "{{" is a brace.
};

// The order of the operations means nothing. core/ir/op_traits.h tells their kinds apart.
bool operator<(Op, Op) = delete;
bool operator>(Op, Op) = delete;
bool operator<=(Op, Op) = delete;
bool operator>=(Op, Op) = delete;

enum class Special : std::uint8_t {
    ThreadX,
    ThreadY,
    ThreadZ,
    BlockX,
    BlockY,
    BlockZ,
    BlockDimX,
    BlockDimY,
    BlockDimZ,
    GridDimX,
    GridDimY,
    GridDimZ,
    Lane,
    LaneMaskBelow,
};

/// Max and Min on floats replace the element only if `value > old` (or `<`); the Nan forms also replace a NaN.
enum class AtomicOp : std::uint8_t {
    Add,
    Subtract,
    Max,
    Min,
    NanMax,
    NanMin,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
    Increment,
    Decrement,
};
enum class BarrierKind : std::uint8_t { Block, Count, And, Or, Warp, Grid };
enum class FenceScope : std::uint8_t { Block, Device, System };
enum class ShuffleKind : std::uint8_t { Index, Up, Down, Xor };
enum class VoteKind : std::uint8_t {
    All,        ///< (uint32 mask, bool) to bool.
    Any,        ///< Likewise.
    Same,       ///< Likewise: all true or all false.
    Ballot,     ///< (uint32 mask, bool) to uint32.
    MatchAny,   ///< (uint32 mask, a real value of 32 or 64 bits) to uint32.
    MatchAll,   ///< Likewise: the mask if all values agree, else 0.
    ActiveMask, ///< () to uint32.
};
} // namespace ks::ir
