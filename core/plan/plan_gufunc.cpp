// @guvectorize: matching the arguments to the layout.
#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/data/arguments.h"
#include "core/ir/build.h"
#include "core/plan/array_plan.h"

#include "core/ir/analysis/array_usage.h"
#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace ks::planning {
namespace {
using CoreAxes = std::vector<std::string>;

struct GufuncLayout {
    std::vector<CoreAxes> parameters;
    std::size_t inputCount = 0;
};

/// Appends the groups of "(m,k),(k,n)". Returns whether the text is well formed.
bool parseCoreGroups(std::string_view text, std::vector<CoreAxes>& groups)
{
    while (text.starts_with('(') && text.find(')') != std::string_view::npos) {
        const std::size_t close = text.find(')');
        CoreAxes& axes = groups.emplace_back();
        for (std::string_view names = text.substr(1, close - 1); !names.empty();) {
            const std::string_view name = names.substr(0, names.find(','));
            if (name.empty() || name.find_first_of("(?|->") != std::string_view::npos)
                return false;
            axes.emplace_back(name);
            names.remove_prefix(std::min(names.size(), name.size() + 1));
        }
        text.remove_prefix(close + 1);
        if (!text.starts_with(','))
            return text.empty();
        text.remove_prefix(1);
    }
    return false;
}

GufuncLayout parseGufuncLayout(const ArrayPlan& plan)
{
    const KernelInfo& kernel = plan.request().kernel;
    std::string text = kernel.layout;
    std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
    const std::size_t arrow = text.find("->");
    GufuncLayout layout;
    const bool inputsRead = arrow != std::string::npos && parseCoreGroups(text.substr(0, arrow), layout.parameters);
    layout.inputCount = layout.parameters.size();
    if (!inputsRead || !parseCoreGroups(text.substr(arrow + 2), layout.parameters))
        plan.fail(codes::kBadLayout, fmt::format("the layout '{}' cannot be read", kernel.layout),
                  "write the inputs' axes, an arrow and the outputs' axes, as in (m,k),(k,n)->(m,n)");
    if (layout.parameters.size() != kernel.parameters.size())
        plan.fail(codes::kBadLayout,
                  fmt::format("the layout '{}' describes {} arrays, and '{}' has {} parameters", kernel.layout,
                              layout.parameters.size(), kernel.name, kernel.parameters.size()),
                  "give the function one parameter for each input and each output");
    return layout;
}

/// A scalar for a body that takes it as an array of one element.
BoundArgument scalarAsArray(const BoundArgument& scalar, DType dtype)
{
    auto value = std::make_shared<const HostArray>(data::convertScalar(scalar.scalar, dtype));
    const std::string hash = contentHash({reinterpret_cast<const char*>(value->data.data()), value->data.size()});
    return {.name = scalar.name,
            .kind = BoundArgument::Kind::Array,
            .buffer = {.name = scalar.name,
                       .element = {dtype},
                       .contents = Contents::File,
                       .data = std::move(value),
                       .dataHash = hash}};
}

class GufuncPlanner {
public:
    GufuncPlanner(const Request& request, Translation& translation)
        : m_plan(request, translation), m_translation(translation), m_kernel(request.kernel),
          m_layout(parseGufuncLayout(m_plan))
    {
    }

    void run()
    {
        std::vector<NamedShape> loopShapes;
        for (std::size_t k = 0; k < m_layout.parameters.size(); ++k) {
            const std::string& name = m_kernel.parameters[k].name;
            m_arguments.push_back(k < m_layout.inputCount ? &m_plan.argument(name) : m_plan.givenOutput(name));
            if (m_arguments.back() != nullptr)
                loopShapes.push_back({name, bindCoreAxes(*m_arguments.back(), m_layout.parameters[k])});
        }
        array::LoopNest nest{m_plan.broadcast(loopShapes, "loop shape")};
        const std::vector<DeclaredType> types = chooseTypes();
        for (std::size_t k = 0; k < types.size(); ++k)
            nest.operands.push_back(k < m_layout.inputCount ? input(k, types[k], nest.shape)
                                                            : output(k, types[k].element.dtype, nest.shape));
        const bool portable = m_plan.request().options.portable;
        const int body = m_plan.specialise(array::gufuncParameters(nest, portable), std::nullopt);
        if (body < 0)
            return;
        if (!m_plan.module().functions[body].result.isVoid())
            m_plan.fail(codes::kBadResult,
                        fmt::format("'{}' returns a value, and a gufunc's results go in its outputs", m_kernel.name),
                        fmt::format("store to '{}' instead", m_kernel.parameters.back().name));
        keepOrWarnOfWrittenInputs(body, nest);
        if (portable)
            return finishPortable(body, nest);
        m_plan.add(m_plan.lower(lowerings(body, nest), m_plan.options()));
        m_plan.finish();
    }

private:
    struct CoreSize {
        std::int64_t extent = 0;
        std::string origin;
    };

    /// Returns what is left of the shape.
    Shape bindCoreAxes(const BoundArgument& argument, const CoreAxes& axes)
    {
        Shape shape = shapeOf(argument);
        const std::string origin = fmt::format("'{}' of shape {}", argument.name, formatShape(shape));
        if (shape.size() < axes.size())
            m_plan.fail(codes::kShapeMismatch,
                        fmt::format("{} has too few axes for the layout {}", origin, m_kernel.layout),
                        fmt::format("give it at least {}", axes.size()));
        const std::size_t loopRank = shape.size() - axes.size();
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            const std::int64_t extent = shape[loopRank + axis];
            const CoreSize known = sizeOfAxis(axes[axis]).value_or(CoreSize{extent, origin});
            if (known.extent != extent)
                m_plan.fail(
                    codes::kShapeMismatch,
                    fmt::format("the core axis '{}' is {} in {} and {} in {}", axes[axis], known.extent, known.origin,
                                extent, origin),
                    fmt::format("axes with one name in {} must be equal; they do not broadcast", m_kernel.layout));
            m_sizes[axes[axis]] = known;
        }
        shape.resize(loopRank);
        return shape;
    }

    [[nodiscard]] std::optional<CoreSize> sizeOfAxis(const std::string& name) const
    {
        std::int64_t fixed = 0;
        const auto parsed = std::from_chars(name.data(), name.data() + name.size(), fixed);
        if (parsed.ec == std::errc() && parsed.ptr == name.data() + name.size())
            return CoreSize{fixed, "the layout"};
        const auto found = m_sizes.find(name);
        return found == m_sizes.end() ? std::nullopt : std::optional(found->second);
    }

    std::vector<DeclaredType> chooseTypes()
    {
        std::vector<const Signature*> signatures = declaredSignatures(m_plan, m_arguments.size());
        if (signatures.empty())
            return inferTypes();
        const auto suitsOutputs = [this](const Signature* signature) {
            for (std::size_t k = m_layout.inputCount; k < m_arguments.size(); ++k) {
                if (m_arguments[k] != nullptr && dtypeOf(*m_arguments[k]) != signature->parameters[k].element.dtype)
                    return false;
            }
            return true;
        };
        std::stable_partition(signatures.begin(), signatures.end(), suitsOutputs);
        const Signature& chosen = chooseSignature(
            m_plan, signatures,
            {m_arguments.begin(), m_arguments.begin() + static_cast<std::ptrdiff_t>(m_layout.inputCount)});
        for (std::size_t k = 0; k < m_arguments.size(); ++k) {
            const auto rank = static_cast<int>(m_layout.parameters[k].size());
            const int declared = chosen.parameters[k].rank;
            if (rank > 0 ? declared != rank : declared > 1)
                m_plan.fail(codes::kBadSignature,
                            fmt::format("{} and the layout {} disagree on how many axes '{}' has", chosen.text,
                                        m_kernel.layout, m_kernel.parameters[k].name),
                            "write one ':' for each axis in the layout, and one for an output that has none");
        }
        m_translation.signature = chosen.text;
        return chosen.parameters;
    }

    /// With no signatures, an output that is not given has the inputs' common dtype.
    std::vector<DeclaredType> inferTypes()
    {
        DType common = DType::Bool;
        std::vector<DeclaredType> types;
        std::string text;
        for (std::size_t k = 0; k < m_arguments.size(); ++k) {
            const DType dtype = m_arguments[k] != nullptr ? dtypeOf(*m_arguments[k]) : common;
            if (k < m_layout.inputCount && (k == 0 || !m_arguments[k]->bare || kindOf(dtype) > kindOf(common)))
                common = promoteTypes(common, dtype);
            const int rank =
                std::max<int>(static_cast<int>(m_layout.parameters[k].size()), k < m_layout.inputCount ? 0 : 1);
            types.push_back({.element = {dtype}, .rank = rank > 0 ? rank : -1});
            text += (k > 0 ? ", " : "") +
                    ir::typeName(rank > 0 ? ir::Type::array(dtype, rank, Layout::Any) : ir::Type::scalar(dtype));
        }
        m_translation.signature = "void(" + text + ")";
        return types;
    }

    array::Operand input(std::size_t k, const DeclaredType& type, const Shape& loopShape)
    {
        const DType dtype = type.element.dtype;
        BoundArgument argument = *m_arguments[k];
        if (argument.kind == BoundArgument::Kind::Scalar && type.rank > 0)
            argument = scalarAsArray(argument, dtype);
        array::Operand operand = m_plan.input(argument, dtype, loopShape, m_layout.parameters[k].size());
        if (operand.dtype != dtype && !m_plan.request().options.portable)
            operand.buffer = convertedCopy(argument.buffer, operand.buffer, dtype);
        operand.dtype = dtype;
        if (type.rank > 0 && operand.core.shape.empty())
            operand.core = {{1}, {1}};
        return operand;
    }

    /// An input comes back only if the decorator's writable_args names it, and each item has a part of its own.
    void keepOrWarnOfWrittenInputs(int body, const array::LoopNest& nest)
    {
        const ir::ArrayUsage usage = ir::findArrayUsage(m_plan.module());
        for (std::size_t k = 0; k < m_layout.inputCount; ++k) {
            const array::Operand& operand = nest.operands[k];
            if (!operand.inMemory() || !usage.variables[body][k].written)
                continue;
            const std::string& name = m_kernel.parameters[k].name;
            const bool declared =
                m_kernel.texts.contains("writable:" + name) || m_kernel.texts.contains(fmt::format("writable:{}", k));
            Shape own = shapeOf(*m_arguments[k]);
            own.resize(own.size() - m_layout.parameters[k].size());
            const char* obstacle = !declared                           ? "an input is not copied back"
                                   : m_plan.request().options.portable ? "an export does not copy it back"
                                   : m_arguments[k]->kind != BoundArgument::Kind::Array ? "it is given as a number"
                                   : dtypeOf(*m_arguments[k]) != operand.dtype          ? "it gets a converted copy"
                                   : elementCount(own) < elementCount(nest.shape) ? "it is broadcast to several items"
                                                                                  : nullptr;
            if (obstacle == nullptr)
                m_translation.plan.buffers[operand.buffer].intent = Intent::InOut;
            else
                m_plan.remark(Severity::Warning, codes::kInputWritten,
                              fmt::format("'{}' writes to its input '{}', and the writes are lost, as {}",
                                          m_kernel.name, name, obstacle),
                              declared ? "give it the signature's dtype and the full loop shape, or make it an output"
                                       : fmt::format("make it an output in the layout, or add writable_args=({},)", k));
        }
    }

    /// The body indexes its arrays itself, so a safe cast needs a converted copy, as it does in NumPy.
    int convertedCopy(const Buffer& source, int buffer, DType dtype)
    {
        ir::Function same{
            .name = "convert", .parameterCount = 1, .result = ir::Type::scalar(dtype), .span = m_kernel.span};
        same.variables.push_back({"value", same.result});
        same.body.push_back(ir::statement(ir::Stmt::Kind::Return, {ir::variable(same, 0)}));
        m_plan.module().functions.push_back(std::move(same));
        const Shape count{elementCount(source.shape)};
        const int copy = m_plan.addScratch(dtype, count);
        array::Options options = m_plan.options();
        options.name = "convert_" + source.name;
        m_plan.add(array::lowerUfunc(m_plan.module(), static_cast<int>(m_plan.module().functions.size()) - 1,
                                     {count,
                                      {{source.name, array::Role::Input, source.element.dtype, buffer, {1}},
                                       {"converted", array::Role::Output, dtype, copy, {1}}}},
                                     options));
        return copy;
    }

    array::Operand output(std::size_t k, DType dtype, const Shape& loopShape)
    {
        const std::string& name = m_kernel.parameters[k].name;
        if (m_arguments[k] != nullptr && dtypeOf(*m_arguments[k]) != dtype)
            m_plan.fail(codes::kBadOutput,
                        fmt::format("'{}' is {}, and {} makes it {}", name, dtypeName(dtypeOf(*m_arguments[k])),
                                    m_translation.signature, dtypeName(dtype)),
                        "change its dtype, or leave it out to have it made");
        Shape core;
        for (const std::string& axis : m_layout.parameters[k]) {
            const std::optional<CoreSize> size = sizeOfAxis(axis);
            if (!size)
                m_plan.fail(codes::kBadLayout, fmt::format("no input has the axis '{}' of the output '{}'", axis, name),
                            fmt::format("give '{}' as an argument, so that its shape is known", name));
            core.push_back(size->extent);
        }
        array::Operand operand = m_plan.output(name, dtype, loopShape, core, true);
        if (core.empty())
            operand.core = {{1}, {1}};
        return operand;
    }

    [[nodiscard]] Lowerings lowerings(int body, const array::LoopNest& nest)
    {
        const auto& symbols = m_layout.parameters;
        return {[&nest, body](ir::Module& module, const array::Options& options) {
                    return array::lowerPerItem(module, body, nest, options);
                },
                [&, body](ir::Module& module, const array::Options& options) {
                    return array::lowerGufunc(module, body, nest, symbols, options);
                },
                array::gufuncSuitsModel(m_plan.module(), body, nest, symbols, m_plan.options())};
    }

    void finishPortable(int body, array::LoopNest nest)
    {
        const auto& symbols = m_layout.parameters;
        PortableFunction function;
        for (std::size_t k = 0; k < nest.operands.size(); ++k) {
            function.operands.push_back(portableOperand(nest.operands[k]));
            function.operands.back().core = symbols[k];
        }
        function.kernels = array::portableGufunc(m_plan.module(), body, nest, symbols, m_plan.options());
        const int tuned =
            m_plan.request().options.measured && elementCount(nest.shape) > 0 ? specialiseForOwnArrays(nest) : -1;
        if (tuned >= 0) {
            const Lowerings own = lowerings(tuned, nest);
            const bool servesMoreItems = array::hasTunedGufunc(nest);
            const bool measures = !servesMoreItems || own.suitsModel || !m_plan.request().schedule.axes.empty();
            if (servesMoreItems)
                function.kernels.insert(function.kernels.begin(),
                                        array::tunedGufunc(m_plan.module(), tuned, nest, symbols, m_plan.options()));
            if (measures)
                function.measured = m_plan.measure(passedOperands(nest), own);
        }
        m_plan.finishPortable(std::move(function));
    }

    int specialiseForOwnArrays(const array::LoopNest& nest)
    {
        // Typing the body again repeats its warnings.
        const std::size_t known = m_translation.diagnostics.size();
        const int body = m_plan.specialise(array::gufuncParameters(nest, false), std::nullopt);
        m_translation.diagnostics.resize(known);
        return body;
    }

    ArrayPlan m_plan;
    Translation& m_translation;
    const KernelInfo& m_kernel;
    GufuncLayout m_layout;
    std::vector<const BoundArgument*> m_arguments; ///< Null for an output that is not given.
    std::map<std::string, CoreSize> m_sizes;
};
} // namespace

void planGufunc(const Request& request, Translation& translation)
{
    GufuncPlanner(request, translation).run();
}
} // namespace ks::planning
