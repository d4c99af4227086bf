// Turns one IR function into a Routine. Its methods are spread over this folder's files by subject.
#pragma once
#include "core/sim/decode/decode.h"
#include "core/sim/decode/emitter.h"
#include "core/sim/decode/facts.h"
#include "core/sim/ops/host_call.h"

namespace ks::sim {
/// What the routines of one kernel share while they are decoded.
struct KernelDecoder {
    const ir::Module& module;
    const LaunchPlan& plan;
    const Launch& launch;
    const DecodeOptions& options;
    bool mayBeMisaligned = false;
    Kernel kernel;
    std::map<std::pair<int, int>, const Routine*> routines;
    std::vector<Access*> storesAfterFences; ///< Of constants.

    /// A function from another file is decoded once for each line of the opened file that leads to it, and its costs
    /// go to that line.
    const Routine& routine(int function, int callerLine);

    template <class T>
    T& keep(T site)
    {
        auto owned = std::make_shared<T>(std::move(site));
        kernel.sites.push_back(owned);
        return *owned;
    }
};

class RoutineDecoder {
public:
    RoutineDecoder(KernelDecoder& owner, Routine& routine, const ir::Function& function, int callerLine);
    void decode();

private:
    struct LoopLabels {
        Label next;
        Label end;
    };

    /// The addition of a statement such as `total += x`, and its operands once they are decoded.
    struct Accumulation {
        const ir::Expr* expr = nullptr;
        int totalAt = 0;
        Reg total;
        Value factors;
    };

    // decode.cpp
    [[nodiscard]] Value allocate(const ir::Type& type, bool temporary);
    [[nodiscard]] Value zeros(const ir::Type& type);
    [[nodiscard]] Value kernelArgument(int index);
    void bindVariables();
    [[nodiscard]] Site site(const SourceSpan& span, std::string text = {}) const;
    [[nodiscard]] int openedLine(const SourceSpan& span) const;
    void startTally(bool startsStatement);
    void countFlops(DType dtype, int count);
    void countWideDivision(const ir::Expr& expr);
    void traceStep();
    void traceVariable(int index);

    // statements.cpp
    void decodeBlock(const ir::Block& block, bool outermost = false);
    void decodeStatement(const ir::Stmt& stmt);
    void decodeAssign(const ir::Stmt& stmt);
    void decodeIf(const ir::Stmt& stmt);
    void decodeFinalGuard(const ir::Stmt& stmt, Reg condition);
    void decodeWhile(const ir::Stmt& stmt);
    void decodeFor(const ir::Stmt& stmt);
    [[nodiscard]] Reg rangeContinues(const ir::Stmt& stmt, Reg counter, Reg stop, Reg step);
    void decodeLoopBody(const ir::Stmt& stmt, LoopLabels& labels);
    void decodeReturn(const ir::Expr* result);
    void setVariable(int index, const Value& value);
    /// The caller holds a reference to each allocation in the result.
    [[nodiscard]] Value ownedValue(const ir::Expr& expr);
    void changeReferences(Handler change, const ir::Type& type, const Value& value);

    // expressions.cpp
    [[nodiscard]] Value value(const ir::Expr& expr);
    [[nodiscard]] Reg scalar(const ir::Expr& expr) { return value(expr).at(0); }
    [[nodiscard]] Reg wideInteger(const ir::Expr& expr) { return m_out.convert(scalar(expr), Rep::I64); }
    [[nodiscard]] Value values(std::span<const ir::Expr> exprs);
    [[nodiscard]] Value constant(DType dtype, const ir::Constant& constant);
    [[nodiscard]] Reg special(ir::Special which);
    [[nodiscard]] Value choice(const ir::Expr& expr);
    [[nodiscard]] Value tupleItem(const ir::Expr& expr);
    [[nodiscard]] Value call(const ir::Expr& expr);

    // arithmetic.cpp
    [[nodiscard]] Value arithmetic(const ir::Expr& expr);
    [[nodiscard]] std::optional<Reg> fusedSum(const ir::Expr& expr);
    [[nodiscard]] Value complexArithmetic(const ir::Expr& expr);
    [[nodiscard]] Value power(const ir::Expr& expr);
    [[nodiscard]] Reg comparison(const ir::Expr& expr);
    [[nodiscard]] Value cast(const ir::Expr& expr);
    [[nodiscard]] Reg castReal(Reg from, DType dtype);
    /// Brings a result computed in the whole register back into the dtype's range.
    [[nodiscard]] Reg fitted(Reg reg, DType dtype);
    /// Between a real value and the bits that stand for it in memory.
    [[nodiscard]] Reg toBits(Reg reg, DType dtype);
    [[nodiscard]] Reg fromBits(Reg bits, DType dtype);
    [[nodiscard]] Value library(const ir::Expr& expr);
    [[nodiscard]] Value hostCall(HostCall call, Value operands, const ir::Type& result);

    // arrays.cpp
    /// `named`, if given, learns how the user reached the array.
    [[nodiscard]] Value array(const ir::Expr& expr, ArrayName* named = nullptr);
    [[nodiscard]] Value denseArray(Reg region, Reg offset, const Value& extents, int bytes, Layout layout);
    [[nodiscard]] Value staticArray(int index);
    [[nodiscard]] Value subarray(const ir::Expr& expr, ArrayName& named);
    [[nodiscard]] Value slice(const ir::Expr& expr, Value view);
    [[nodiscard]] Value reinterpret(const ir::Expr& expr, const Value& view);
    [[nodiscard]] Value field(const ir::Expr& expr, ArrayName& named);
    [[nodiscard]] Value allocation(const ir::Expr& expr);
    [[nodiscard]] Reg arrayProperty(const ir::Expr& expr);
    [[nodiscard]] AccessAxis accessAxis(const ir::Expr& index, Reg extent, Reg stride);
    void assignWrappedIndex(int target, const ir::Expr& wrap);
    /// `args` starts with the array and its indices.
    [[nodiscard]] Access& startAccess(AccessKind kind, std::span<const ir::Expr> args, const SourceSpan& span,
                                      int items);
    void emitAccess(const Access& access);
    [[nodiscard]] Value load(const ir::Expr& expr);
    void store(const ir::Stmt& stmt);
    [[nodiscard]] Value atomic(const ir::Expr& expr);

    // effects.cpp
    [[nodiscard]] Value barrier(const ir::Expr& expr);
    [[nodiscard]] Value shuffle(const ir::Expr& expr);
    [[nodiscard]] Value vote(const ir::Expr& expr);
    [[nodiscard]] CollectiveSite& collectiveSite(const ir::Expr& expr);
    [[nodiscard]] Value effect(const ir::Expr& expr);

    // probes.cpp
    [[nodiscard]] bool isWatchedConversion(const ir::Expr& expr) const;
    void watchConversion(const ir::Expr& cast, Reg before, Reg after, const Access* store = nullptr);
    /// Comes before the value of an Assign or a Store is decoded, and watchSum after.
    void expectSum(const ir::Stmt& stmt);
    /// Each side is the product of its registers.
    void noteSumOperands(const ir::Expr& expr, const Value& left, const Value& right);
    void watchSum(const ir::Expr& whole, const Value& result, const std::string& name);

    KernelDecoder& m_owner;
    const ir::Module& m_module;
    const DecodeOptions& m_options;
    Routine& m_routine;
    const ir::Function& m_function;
    int m_callerLine;
    bool m_isKernel;
    Emitter m_out;
    std::vector<VariableFacts> m_facts;
    std::vector<Value> m_variables;
    std::vector<LoopLabels*> m_loops;
    std::vector<std::pair<Access*, const ir::Expr*>> m_readsSinceBarrier;
    bool m_justFenced = false;                    ///< Nothing has been stored since a fence.
    std::vector<std::string> m_updatedSinceFence; ///< The arrays that atomics have used since then.
    std::map<int, AccessAxis> m_wrappedIndices;   ///< By the temporary that holds the result, as in `x[i - 1] += 1`.

    // The statement in hand.
    SourceSpan m_span;
    int m_part = 0;
    bool m_isOutermost = false;
    int m_target = -1;
    std::span<const ir::Stmt> m_following;
    std::size_t m_tally = 0;
    Accumulation m_sum;
};

/// How many registers a value of the type has.
[[nodiscard]] std::size_t registerCount(const ir::Type& type);
} // namespace ks::sim
