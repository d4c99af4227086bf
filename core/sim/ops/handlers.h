// Every instruction's handler, as the decoder sees them. A handler changes only the running lanes of its result.
#pragma once
#include "core/sim/code.h"

namespace ks::sim {
struct Target {
    bool avx2 = false;
    bool flushToZero = false; ///< Subnormal float32 operands and results count as zero.
};
[[nodiscard]] bool processorHasAvx2();

/// Operations on registers a, b and c, which have one Rep unless noted.
enum class Arith : std::uint8_t {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    FloorDivide,
    FloorDivideWrapping,
    FloorModulo,
    Negate,
    Abs,
    Minimum,
    Maximum,
    MinimumNan,
    MaximumNan,
    MultiplyAdd,      ///< a * b + c
    MultiplySubtract, ///< a * b - c
    SubtractProduct,  ///< c - a * b
    SquareRoot,
    Flush, ///< a, as an operand would be read.
    And,
    Or,
    Xor,
    Not,
    ShiftLeft,
    ShiftRight,
    Wrap,
    // These give a Mask.
    Equal,
    NotEqual,
    Less,
    LessEqual,
};
[[nodiscard]] Handler arithmeticHandler(Arith op, Rep rep, Target target);

[[nodiscard]] Handler moveHandler(Rep rep, Target target);
/// b where the Mask a is set, else c.
[[nodiscard]] Handler selectHandler(Rep rep, Target target);
/// Between any two Reps but Mask.
[[nodiscard]] Handler convertHandler(Rep from, Rep to, Target target);
/// Wraps a 32-bit integer to an 8- or 16-bit dtype.
[[nodiscard]] Handler narrowHandler(DType dtype, Target target);
// These three take a dtype that isNarrowFloat, whose values registers hold as F32.
/// Rounds an F32 or F64 to the dtype's nearest value.
[[nodiscard]] Handler narrowRoundingHandler(DType dtype, Rep from, Target target);
[[nodiscard]] Handler narrowFromBitsHandler(DType dtype);
[[nodiscard]] Handler narrowToBitsHandler(DType dtype);
/// For the thread, block and lane registers. Instr::index is the ir::Special.
[[nodiscard]] Handler specialHandler(Target target);

/// Instr::data is an Access.
[[nodiscard]] Handler accessHandler(const Access& site, Target target);
[[nodiscard]] Mover loadMover(int partBytes, bool isSigned);
[[nodiscard]] Mover storeMover(int partBytes);
[[nodiscard]] Mover atomicMover(DType dtype);

// Control flow. A branch's condition is the Mask a.
const Instr* opJoin(Warp& warp, const Instr* in); ///< Comes before each label.
const Instr* opJump(Warp& warp, const Instr* in);
const Instr* opJumpUnless(Warp& warp, const Instr* in);
const Instr* opRepeatIf(Warp& warp, const Instr* in);
const Instr* opStartWhile(Warp& warp, const Instr* in);  ///< Mask register a is the loop's own.
const Instr* opRepeatWhile(Warp& warp, const Instr* in); ///< Likewise; LoopSite.
const Instr* opCall(Warp& warp, const Instr* in);        ///< CallSite.
const Instr* opReturn(Warp& warp, const Instr* in);      ///< The Value.
const Instr* opExit(Warp& warp, const Instr* in);        ///< Instr::index is the Site::part.
const Instr* opFail(Warp& warp, const Instr* in);        ///< Site.

// Working together. All but the last two take a CollectiveSite.
const Instr* opBlockBarrier(Warp& warp, const Instr* in);
const Instr* opGridBarrier(Warp& warp, const Instr* in);
const Instr* opCollective(Warp& warp, const Instr* in); ///< A shuffle, a vote or a warp barrier.
const Instr* opActiveMask(Warp& warp, const Instr* in);
const Instr* opFence(Warp& warp, const Instr* in); ///< Instr::index is the ir::FenceScope.
/// Completes each shuffle, vote and warp barrier whose lanes have all arrived or ended.
void settleCollectives(Warp& warp);

// Counted allocations. Registers a and d hold a region.
const Instr* opAllocate(Warp& warp, const Instr* in); ///< AllocationSite.
const Instr* opRetain(Warp& warp, const Instr* in);
const Instr* opRelease(Warp& warp, const Instr* in);

// Reporting.
const Instr* opPrint(Warp& warp, const Instr* in);           ///< TextSite.
const Instr* opTraceStep(Warp& warp, const Instr* in);       ///< Instr::index is the line.
const Instr* opTraceVariable(Warp& warp, const Instr* in);   ///< TextSite.
const Instr* opWatchConversion(Warp& warp, const Instr* in); ///< ConversionSite.
const Instr* opWatchSum(Warp& warp, const Instr* in);        ///< SumSite.
const Instr* opTally(Warp& warp, const Instr* in);           ///< Instr::index is into Kernel::tallies.
} // namespace ks::sim
