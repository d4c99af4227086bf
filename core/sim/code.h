// A kernel decoded for one launch: flat lists of instructions, each of which works on all 32 lanes of a warp.
//
// decode/ makes this from the IR, ops/ holds the instructions' handlers, run/ schedules warps and blocks, and
// checks/ watches what they do.
#pragma once
#include "core/ir/ir.h"
#include "core/model/check_report.h"

#include <bit>
#include <deque>
#include <memory>

namespace ks::sim {
using LaneMask = std::uint32_t;
inline constexpr int kLanes = 32;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

[[nodiscard]] constexpr LaneMask laneBit(int lane)
{
    return LaneMask{1} << lane;
}

[[nodiscard]] constexpr int firstLane(LaneMask lanes)
{
    return std::countr_zero(lanes);
}

template <class F>
void forEachLane(LaneMask lanes, F&& visit)
{
    for (; lanes != 0; lanes &= lanes - 1)
        visit(firstLane(lanes));
}

/// How a register holds its lanes. A bool is one bit of a Mask; 8- and 16-bit integers are extended to 32 bits;
/// a float16 is the float32 of the same value.
enum class Rep : std::uint8_t { Mask, I32, U32, I64, U64, F32, F64 };

[[nodiscard]] constexpr bool isWide(Rep rep)
{
    return rep == Rep::I64 || rep == Rep::U64 || rep == Rep::F64;
}

struct Reg {
    std::uint32_t at = 0; ///< Bytes from the start of the frame.
    Rep rep = Rep::Mask;
    bool known = false;     ///< Every lane always holds `bits`.
    std::uint64_t bits = 0; ///< An I32 is extended by its sign.

    [[nodiscard]] std::int64_t integer() const { return static_cast<std::int64_t>(bits); }
};

/// An IR value, flattened. A complex number is two registers and a tuple its items in turn. An array is its region
/// (I32), then a byte offset, the extents and the strides in bytes (all I64).
using Value = std::vector<Reg>;

struct Warp;
struct Instr;
/// Returns the instruction to run next, or null when the warp can go no further for now.
using Handler = const Instr* (*)(Warp&, const Instr*);

struct Instr {
    Handler run = nullptr;
    std::uint32_t d = 0; ///< The result's register; a, b and c are the operands'.
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    std::uint32_t c = 0;
    std::int32_t jump = 0;  ///< Relative to this instruction.
    std::int32_t index = 0; ///< A small operand.
    const void* data = nullptr;

    template <class T>
    [[nodiscard]] const T& info() const
    {
        return *static_cast<const T*>(data);
    }
};

struct Routine {
    int id = 0;
    std::string name;
    std::vector<Instr> code;
    std::uint32_t frameBytes = 0;
    Value constants;
    Value parameters;
};

/// A statement that the scheduler or a finding may have to name.
struct Site {
    SourceSpan span;
    int part = 0; ///< Which of its function's outermost statements holds it.
    std::string text;
};

struct CallSite : Site {
    const Routine* callee = nullptr;
    Value arguments;
    Value results;
};

struct LoopSite : Site {
    Value variables; ///< Those that the loop assigns.
    bool readsMemory = false;
    bool hasAtomics = false;
};

struct CollectiveSite : Site {
    ir::Op op = ir::Op::Barrier;
    int kind = 0; ///< A BarrierKind, ShuffleKind or VoteKind.
    Reg mask;
    Reg value;
    Reg source; ///< A shuffle's lane or distance.
    Reg width;
    Reg result;
    bool resultAlwaysUsed = false;
};

struct AllocationSite : Site {
    Value extents;
    int elementBytes = 0;
    bool isRecord = false;
};

/// What a print or a step of the trace shows.
struct TextSite : Site {
    ir::Type type;
    Value values;
};

struct AccessAxis {
    Reg index; ///< I32 or I64.
    Reg shown; ///< As the user wrote it, before a negative one was wrapped.
    Reg extent;
    Reg stride;
    bool mayWrapByMistake = false; ///< The index is computed, and not written so as to count from the end.
};

enum class AccessKind : std::uint8_t { Read, Write, Atomic, View };

/// What an access counts as in a race. A Peek is a read that only decides whether to try an atomic.
enum class Role : std::uint8_t { Peek, Read, Write, Atomic };

/// How the code reaches an array: a variable, then perhaps "[#].pos", where each # is one of `indices`.
struct ArrayName {
    std::string base; ///< Empty if the user gave it no name.
    std::string path;
    Value indices;
};

struct WarpAccess;
using Mover = void (*)(Warp&, const WarpAccess&);

/// A load, a store, an atomic, or the indexing that makes a view.
struct Access : Site {
    int id = 0;   ///< Index into Kernel::accesses.
    int line = 0; ///< In the opened file, for costs.
    ArrayName name;
    AccessKind kind = AccessKind::Read;
    /// A constant stored just after a fence, into an array that atomics use, is an unlock or a flag and so is Atomic.
    Role role = Role::Read;
    /// An atomic whose result the thread uses. Only then can the thread know which other atomics came before it.
    bool acquires = false;
    ir::AtomicOp atomic = ir::AtomicOp::Add;
    DType dtype = DType::F32;
    int items = 1;     ///< More for a vector.
    int bytes = 0;     ///< In all.
    int alignment = 1; ///< That the hardware insists on.
    Reg region;
    Reg offset;
    std::vector<AccessAxis> axes;
    int viewAxis = 0; ///< For AccessKind::View, the one axis that has an index.
    Value values;     ///< Raw bits, in equal parts. For an atomic: the result, then the operands.
    Mover move = nullptr;
    /// Where the view ends in its region, if the view is fixed, not empty, and within 32-bit offsets; otherwise 0.
    std::int64_t fixedEnd = 0;
};

/// A conversion that the user did not write, of a value that is stored or returned.
struct ConversionSite : Site {
    Reg before;
    Reg after;
    DType from = DType::F64;
    DType to = DType::F32;
    const Access* store = nullptr; ///< The next instruction's, if it stores the result.
};

/// An addition to a float32 or float16 accumulator, which is a variable or an element.
struct SumSite : Site {
    Reg unchanged; ///< A Mask of the lanes whose accumulator stays as it was.
    Reg total;
    Value factors; ///< What is added is their product.
    DType dtype = DType::F32;
};

/// A straight run of instructions whose executions are counted.
struct Tally {
    int line = 0;
    int routine = 0;
    bool startsStatement = false;
    int flops16 = 0; ///< For each lane.
    int flops32 = 0;
    int flops64 = 0;
    int wideDivisions = 0; ///< Of 64-bit integers, by a divisor that the GPU's compiler does not know.
    int wideRemainders = 0;
    LineDemand demand; ///< Of its arithmetic, each time that a warp runs it.
};

struct Kernel {
    std::deque<Routine> routines; ///< The kernel's own comes first.
    std::deque<Access> accesses;
    std::vector<Tally> tallies;
    std::vector<std::shared_ptr<const void>> sites; ///< Keeps alive whatever else an Instr::data points to.
    bool hasAtomics = false;
    bool hasFences = false;
    bool hasGridBarrier = false;
    /// Atomics may be what orders plain accesses to global memory, and they do so in the order in which blocks run.
    bool ordersByAtomics = false;
    bool mayWait = false; ///< A loop polls with an atomic, perhaps for another block.
};

/// Regions are numbered: none, the plan's buffers, the module's static arrays, then allocations made by the kernel.
[[nodiscard]] constexpr int bufferRegion(int buffer)
{
    return 1 + buffer;
}
} // namespace ks::sim
