// Grows one IR module: a function for each way that a Python function is called, and the arrays that they declare.
#pragma once
#include "core/frontend/python/sema/body/precision_uses.h"
#include "core/frontend/python/sema/scope.h"

namespace ks::sema {
/// How many device functions may be in the middle of calling each other, recursion aside.
inline constexpr int kMaxCallDepth = 64;
inline constexpr std::size_t kMaxInstances = 4096;
/// Expressions typed for one kernel, counting each time that a loop's body is typed again.
inline constexpr std::int64_t kMaxTypingSteps = 3'000'000;

using FieldNames = std::shared_ptr<const std::vector<std::string>>;

/// What one call tells of a parameter: its type, or its value if that has no form on the device.
struct Parameter {
    std::string name;
    ir::Type type;
    std::shared_ptr<const Value> fixed;
    FieldNames fieldNames;
    Provenance provenance;
};

struct Instance {
    const FunctionDef* definition = nullptr;
    Dialect dialect = Dialect::Numba;
    std::vector<Parameter> parameters;
    std::optional<ir::Type> declaredResult;
    bool isKernel = false;
    SourceSpan caller;
    /// The caller asks whether results are None, so a function that may return nothing gives (value, whether it is
    /// one).
    bool mayGiveNone = false;

    int function = -1;
    std::optional<ir::Type> result; ///< While it is being typed: of the returns seen so far.
    FieldNames resultNames;
    Provenance resultProvenance;
    Diagnostics diagnostics;
    bool finished = false;
    bool failed = false;
    bool hasEffects = false;
    bool recursive = false;
    std::vector<std::optional<ir::Type>> assumedResults; ///< By the recursive calls.
};

class Builder {
public:
    /// The local arrays that are declared at `onHeap` are allocated instead.
    Builder(World& world, ir::Module& module, std::vector<SourceSpan> onHeap = {});

    /// Types the function unless an equal call has. The result is unfinished for a recursive call.
    Instance& instantiate(Instance request);
    /// Drops what the root does not use, and returns its new index.
    [[nodiscard]] int finish(int root);

    [[nodiscard]] ir::Type arrayType(const ElementType& element, int rank);
    [[nodiscard]] ElementType elementOf(const ir::Type& array) const;
    [[nodiscard]] ir::Expr addArray(ir::StaticArray array);
    [[nodiscard]] ir::Expr constantArray(const Value& array);
    /// Counts one step. False when the work or the stack has passed its limit.
    [[nodiscard]] bool mayGoOn();
    [[nodiscard]] bool mayCall() const { return m_depth < kMaxCallDepth && m_instances.size() < kMaxInstances; }

    void noteType(const SourceSpan& span, std::string type) { m_types.push_back({span, std::move(type)}); }
    [[nodiscard]] std::vector<TypedSpan> takeTypes();
    [[nodiscard]] bool isOnHeap(const SourceSpan& declaration) const;
    /// Whether the first function is under cupy.fuse, whose numbers follow NumPy's rules.
    [[nodiscard]] bool isFused() const { return m_instances.front().definition->decoration.texts.contains("fused"); }
    [[nodiscard]] PrecisionUses& precisionUses() { return m_precisionUses; }
    [[nodiscard]] World& world() const { return m_world; }
    [[nodiscard]] ir::Module& module() const { return m_module; }

private:
    void translate(Instance& instance);

    World& m_world;
    ir::Module& m_module;
    std::vector<SourceSpan> m_onHeap;
    std::size_t m_firstFunction;
    std::size_t m_firstArray;
    std::deque<Instance> m_instances;
    std::map<std::shared_ptr<ConstantArray>, int> m_constants;
    std::vector<TypedSpan> m_types;
    PrecisionUses m_precisionUses;
    std::int64_t m_steps = 0;
    std::uintptr_t m_stackTop;
    int m_depth = 0;
};
} // namespace ks::sema
