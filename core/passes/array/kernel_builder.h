// What the strategies share: a kernel's parameters with their values for one launch, and its accesses to operands.
#pragma once
#include "core/passes/array/emitter.h"
#include "core/passes/array/lower.h"

namespace ks::passes::array {
/// How a thread reaches consecutive elements along an operand's last axis.
enum class Access : std::uint8_t {
    Vector,   ///< In one aligned access.
    Repeated, ///< They are all the same element.
    Separate, ///< One by one.
};

/// An operand as the kernel sees it.
struct Port {
    std::string name;
    Role role = Role::Input;
    Access access = Access::Separate;
    int loopRank = 0;
    Expr value;    ///< The parameter; for a Role::Position, its first value.
    Exprs strides; ///< The parameters of a Role::Position.
};

/// Turns a row-major position into one index an axis.
struct Unraveller {
    Exprs extents;
    Exprs multipliers; ///< With `shifts`, the reciprocals of all extents but the first; empty to divide.
    Exprs shifts;
};

struct KernelStyle {
    std::string suffix;
    int threads = 0;
    bool wide = false;
    bool portable = false; ///< Assume nothing about the layouts beyond what the vector width needs.
    int vector = 1;
    std::vector<std::string> dense; ///< The operands of a portable kernel that must be dense all the same.
};

/// Declare all parameters before emitting a statement.
class KernelBuilder {
public:
    KernelBuilder(ir::Module& module, const Options& options, const KernelStyle& style);
    KernelBuilder(const KernelBuilder&) = delete;
    KernelBuilder& operator=(const KernelBuilder&) = delete;

    [[nodiscard]] Port port(const LoopNest& nest, const Operand& operand);
    [[nodiscard]] Expr scalar(const std::string& name, DType dtype, std::int64_t value);
    /// For the port's axes in [first, last). The plain form divides, for use outside loops.
    [[nodiscard]] static Unraveller unraveller(const Port& port, int first, int last);
    [[nodiscard]] Unraveller fastUnraveller(const Port& port, const Shape& shape, int first, int last);

    [[nodiscard]] Emitter& code() { return m_code; }
    [[nodiscard]] DType indexType() const { return m_style.wide ? DType::I64 : DType::I32; }
    [[nodiscard]] Expr index(std::int64_t value) const { return ir::integer(value, indexType()); }
    [[nodiscard]] Expr blockIndex() const { return ir::cast(ir::special(ir::Special::BlockX), indexType()); }
    [[nodiscard]] Expr product(const Exprs& factors) const;
    [[nodiscard]] Exprs unravel(const Unraveller& unraveller, Expr position, const std::string& name = "i");
    [[nodiscard]] Expr sharedArray(const std::string& name, DType dtype, Shape shape);

    /// `count` elements along the last loop axis from `index`: 1 or the vector width. Emits the loads.
    [[nodiscard]] Exprs read(const Port& port, const Exprs& index, int count);
    /// One element, or the core axes there, as an expression that emits nothing.
    [[nodiscard]] Expr element(const Port& port, const Exprs& index) const;
    void write(const Port& port, const Exprs& index, Exprs values);
    /// Converts the arguments to the parameters' types. A call with effects is emitted, and its result named.
    [[nodiscard]] Expr call(int function, Exprs arguments);
    /// Calls a ufunc's body on item k of each input, for each k, and writes the results to the outputs among `ports`.
    void apply(int body, const std::vector<Exprs>& inputs, const std::vector<Port>& ports, const Exprs& index);

    /// Adds the kernel to the module.
    [[nodiscard]] KernelLaunch finish(std::int64_t blocks);

private:
    Expr parameter(const std::string& name, ir::Type type, KernelArgument argument);

    ir::Module& m_module;
    KernelStyle m_style;
    ir::Function m_function;
    Emitter m_code;
    std::vector<KernelArgument> m_arguments;
};

/// Item `k` of each list.
[[nodiscard]] Exprs column(const std::vector<Exprs>& lists, std::size_t k);
/// "16 bytes (4 elements)" or "one element", for strategies.
[[nodiscard]] std::string describeAccess(const LoopNest& nest, int vector);
/// A nest of `rank` axes for a portable kernel: the operands of `nest`, dense.
[[nodiscard]] LoopNest portableNest(const LoopNest& nest, int rank);
} // namespace ks::passes::array
