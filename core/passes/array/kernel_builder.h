// Writing the work of one point of an array function: its parameters, with their values for one launch, and its
// accesses to operands. The result is an open nest for a schedule, or a plain kernel.
#pragma once
#include "core/passes/array/lower.h"

namespace ks::passes::array {
using nest::Affine;

/// An operand as the kernel sees it.
struct Port {
    std::string name;
    Role role = Role::Input;
    int loopRank = 0;
    std::vector<bool> repeats; ///< For each loop axis, whether the kernel may rely on its stride being 0.
    Expr value;                ///< The parameter; for a Role::Position, its first value.
    Exprs strides;             ///< The parameters of a Role::Position.
};

/// Turns a row-major position into one index an axis.
struct Unraveller {
    Exprs extents;
    Exprs multipliers; ///< With `shifts`, the reciprocals of all extents but the first; empty to divide.
    Exprs shifts;
};

struct KernelStyle {
    std::string suffix;
    bool wide = false;
    bool portable = false;          ///< Assume nothing about the layouts beyond what the other members say.
    int vector = kWidestAccess;     ///< The most elements that may move together, where the layout allows it.
    std::vector<std::string> dense; ///< The operands of a portable kernel that must be dense all the same.
    bool broadcasts = false;        ///< A portable kernel relies on the loop strides that are 0 all the same.
};

/// What is known of a size.
struct Bounds {
    std::int64_t usual = 1;
    std::int64_t least = 1;
    std::int64_t most = 0; ///< 0 for any that the kernel's indices allow.
    std::int64_t multiple = 1;
};

/// Declare all parameters before anything else.
class KernelBuilder {
public:
    KernelBuilder(const ir::Module& module, const Options& options, const KernelStyle& style);
    KernelBuilder(const KernelBuilder&) = delete;
    KernelBuilder& operator=(const KernelBuilder&) = delete;

    [[nodiscard]] Port port(const LoopNest& nest, const Operand& operand);
    [[nodiscard]] std::vector<Port> ports(const LoopNest& nest);
    [[nodiscard]] Expr scalar(const std::string& name, DType dtype, std::int64_t value);
    /// For the port's axes in [first, last). The plain form divides, for use outside loops.
    [[nodiscard]] static Unraveller unraveller(const Port& port, int first, int last);
    [[nodiscard]] Unraveller fastUnraveller(const Port& port, const Shape& shape, int first, int last);

    [[nodiscard]] Emitter& code() { return m_code; }
    [[nodiscard]] nest::Nest& nest() { return m_nest; }
    [[nodiscard]] DType indexType() const { return m_style.wide ? DType::I64 : DType::I32; }
    [[nodiscard]] Expr index(std::int64_t value) const { return ir::integer(value, indexType()); }
    [[nodiscard]] Expr product(const Exprs& factors) const;
    /// The last index is a multiple of `multiple`.
    [[nodiscard]] Exprs unravel(const Unraveller& unraveller, Expr position, const std::string& name = "i",
                                std::int64_t multiple = 1);

    /// One element, or the core axes there, as an expression that emits nothing.
    [[nodiscard]] Expr element(const Port& port, Exprs index) const;
    /// The element of each port that is not an output.
    [[nodiscard]] Exprs inputs(const std::vector<Port>& ports, const Exprs& index) const;
    void write(const Port& port, Exprs index, Expr value);
    /// Converts the arguments to the parameters' types. A call with effects is emitted, and its result named.
    [[nodiscard]] Expr call(int function, Exprs arguments);
    /// Calls a ufunc's body on the inputs, and writes the results to the outputs among `ports`.
    void apply(int body, Exprs inputs, const std::vector<Port>& ports, const Exprs& index);

    // For a nest.

    /// A size that is the same for every point.
    [[nodiscard]] Affine size(const std::string& name, Expr value, const Bounds& bounds);
    [[nodiscard]] Expr axis(const std::string& name, const Affine& length);
    /// One axis for all the positions in `extents`, which are usually `count`. With `across` above 1, a second axis,
    /// kAcrossAxis, has so many neighbours along the last extent. Returns the point's index.
    [[nodiscard]] Exprs items(const Unraveller& extents, std::int64_t count, int across = 1);
    /// An index or a size that differs from point to point.
    [[nodiscard]] Expr own(const std::string& name, Expr value, const Bounds& bounds);
    /// What was emitted so far becomes the nest's head.
    void beginBody();
    [[nodiscard]] nest::Nest takeNest();

    // For a plain kernel, which has a thread for each position of `extents`.

    /// Returns the thread's index.
    [[nodiscard]] Exprs beginPlain(const Unraveller& extents, int threads);
    /// Adds the kernel to the module.
    [[nodiscard]] KernelLaunch finishPlain(ir::Module& module, std::int64_t count);

private:
    Expr parameter(const std::string& name, ir::Type type, KernelArgument argument);
    /// The most that a size can be.
    [[nodiscard]] std::int64_t limit() const;
    [[nodiscard]] nest::Symbol symbolFor(const Bounds& bounds) const;

    const ir::Module& m_module;
    KernelStyle m_style;
    nest::Nest m_nest;
    Emitter m_code;
};

inline constexpr const char* kItemAxis = "item";
inline constexpr const char* kAcrossAxis = "neighbour";

/// Applies a schedule that needs no scratch memory, and replaces the module by the nest's. Throws nest::Refusal, and
/// then leaves the module alone.
[[nodiscard]] Lowered applyTo(ir::Module& module, nest::Nest nest, const Schedule& schedule);
/// "16 bytes (4 elements)" or "one element", for strategies.
[[nodiscard]] std::string describeAccess(const LoopNest& nest, int vector);
/// A nest of `rank` axes for a portable kernel: the operands of `nest`, dense.
[[nodiscard]] LoopNest portableNest(const LoopNest& nest, int rank);
} // namespace ks::passes::array
