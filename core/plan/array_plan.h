// What the planners of ufuncs, gufuncs and reductions share: broadcasting, buffers and assembling the plan.
#pragma once
#include "core/passes/array/lower.h"
#include "core/plan/planner.h"

namespace ks::planning {
namespace array = passes::array;

void planUfunc(const Request& request, Translation& translation);
void planReduction(const Request& request, Translation& translation);
void planGufunc(const Request& request, Translation& translation);
void planCupyElementwise(const Request& request, Translation& translation);
void planCupyReduction(const Request& request, Translation& translation);

struct NamedShape {
    std::string name;
    Shape shape;
};

[[nodiscard]] DType dtypeOf(const BoundArgument& argument);
/// Empty for a scalar.
[[nodiscard]] Shape shapeOf(const BoundArgument& argument);
/// Bool, integer, real or complex, as 0 to 3.
[[nodiscard]] int kindOf(DType dtype);

/// The ways to write one call's kernels.
struct Lowerings {
    /// With a thread for each result, for the optimiser to start from.
    std::function<std::optional<array::Lowered>(ir::Module&, const array::Options&)> plain;
    std::function<array::Lowered(ir::Module&, const array::Options&)> usual;
    bool suitsModel = false;
};

/// Builds one translation's plan.
class ArrayPlan {
public:
    ArrayPlan(const Request& request, Translation& translation);

    [[nodiscard]] const Request& request() const { return m_request; }
    [[nodiscard]] ir::Module& module() { return m_module; }
    [[nodiscard]] array::Options options() const;

    // Both are placed at the function's definition.
    [[noreturn]] void fail(std::string code, std::string message, std::string help) const;
    void remark(Severity severity, std::string code, std::string message, std::string help = {});

    /// A number or an array of numbers.
    [[nodiscard]] const BoundArgument& argument(const std::string& name) const;
    /// An array; null if the set-up has nothing of that name.
    [[nodiscard]] const BoundArgument* givenOutput(const std::string& name) const;
    /// NumPy's rule. `what` is "shape" or "loop shape".
    [[nodiscard]] Shape broadcast(const std::vector<NamedShape>& shapes, std::string_view what = "shape") const;

    /// The argument broadcast to `loopShape`, but for its last `coreRank` axes. An array gets a buffer; a scalar is
    /// converted to `scalarType`.
    [[nodiscard]] array::Operand input(const BoundArgument& argument, DType scalarType, const Shape& loopShape,
                                       std::size_t coreRank = 0);
    /// The set-up's array of that name, or else a new row-major one. `keepsHint`: the body may read it, or leave
    /// some of it alone.
    [[nodiscard]] array::Operand output(const std::string& name, DType dtype, const Shape& loopShape,
                                        const Shape& coreShape = {}, bool keepsHint = false);
    [[nodiscard]] int addScratch(DType dtype, Shape shape);

    /// Types the Python body. Returns -1 if it has errors, which are then among the diagnostics.
    [[nodiscard]] int specialise(std::vector<ir::Type> parameters, std::optional<ir::Type> result);
    /// For a body that is not Python.
    void setDefaults(const CompileOptions& options) { m_defaults = options; }
    /// Appends launches and their scratch buffers, and adopts the strategy.
    void add(array::Lowered lowered);
    /// The launches of the set-up's schedule if it has one, else the cost model's if the call suits the optimiser, and
    /// else the usual ones.
    [[nodiscard]] array::Lowered lower(const Lowerings& lowerings, const array::Options& options);
    /// Prints the module.
    void finish();
    /// `function`'s entries are indices into the module.
    void finishPortable(PortableFunction function);
    /// For a portable function: lowers as for the set-up itself. `operands` are the function's, which `lowerings` must
    /// use.
    [[nodiscard]] MeasuredPlan measure(const std::vector<array::Operand*>& operands, const Lowerings& lowerings);

private:
    [[nodiscard]] int chosenBlock();
    int addBuffer(Buffer buffer, ArrayLayout view = {});

    const Request& m_request;
    Translation& m_translation;
    ir::Module m_module;
    CompileOptions m_defaults;
    int m_threads = 0;
    std::vector<array::KernelLaunch> m_launches;
    std::map<int, ArrayLayout> m_views; ///< By buffer: the array as a caller would pass it.
};

// These two refer to their arguments.
[[nodiscard]] Lowerings ufuncLowerings(int body, const array::LoopNest& nest);
[[nodiscard]] Lowerings foldLowerings(ArrayPlan& plan, const array::Fold& fold, const array::LoopNest& nest,
                                      int foldedAxes);

/// A ufunc's portable form. The operands have the dtypes of `body`.
void finishPortableUfunc(ArrayPlan& plan, int body, array::LoopNest nest);
/// A reduction's portable form. The operands have the dtypes of the fold's functions.
void finishPortableFold(ArrayPlan& plan, array::Fold fold, array::LoopNest nest, int foldedAxes);
[[nodiscard]] PortableOperand portableOperand(const array::Operand& operand);
/// Those that a caller gives.
[[nodiscard]] std::vector<array::Operand*> passedOperands(array::LoopNest& nest);

/// Makes the set-up's axis, or all of them, the last of the nest, and gives the output stride 0 along them.
/// `makeOutput` gets the result's shape. Returns how many axes are folded.
[[nodiscard]] int addFoldedOutput(ArrayPlan& plan, array::LoopNest& nest,
                                  const std::function<array::Operand(const Shape&)>& makeOutput);
/// A scalar operand from text such as "0" or "float32:1.5".
[[nodiscard]] array::Operand initialValue(const ArrayPlan& plan, const std::string& text, DType dtype);

/// The signature for the inputs, which come first among its parameters: Numba's choice, or where Numba makes none,
/// the first that NumPy could cast them to safely.
[[nodiscard]] const Signature& chooseSignature(ArrayPlan& plan, const std::vector<const Signature*>& signatures,
                                               const std::vector<const BoundArgument*>& inputs);
/// Those of the kernel, each of which must have `parameterCount` parameters that are not records.
[[nodiscard]] std::vector<const Signature*> declaredSignatures(const ArrayPlan& plan, std::size_t parameterCount);
} // namespace ks::planning
