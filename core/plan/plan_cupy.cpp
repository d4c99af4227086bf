// cupy.ElementwiseKernel and cupy.ReductionKernel: C bodies inside the kernels that Python bodies get.
#include "core/base/codes.h"
#include "core/codegen/code.h"
#include "core/data/elements.h"
#include "core/plan/array_plan.h"
#include "core/plan/cupy_code.h"

#include <algorithm>
#include <fmt/format.h>
#include <span>

namespace ks::planning {
namespace {
/// A definition's parameters, matched to the set-up's arguments.
class CupyCall {
public:
    CupyCall(const Request& request, Translation& translation)
        : plan(request, translation), parameters(frontend::readCupyParameters(request.kernel, request.source.path))
    {
        plan.setDefaults({.fastMath = usesOption("use_fast_math"), .flushToZero = true});
        for (const CupyParameter& parameter : parameters)
            arguments.push_back(parameter.output && !parameter.raw ? plan.givenOutput(parameter.name)
                                                                   : &plan.argument(parameter.name));
        std::string inputs;
        std::string outputs;
        for (std::size_t k = 0; k < parameters.size(); ++k) {
            CupyParameter& parameter = parameters[k];
            parameter.raw = parameter.raw && (parameter.output || arguments[k]->kind == BoundArgument::Kind::Array);
            if (parameter.hasPlaceholder())
                parameter.dtype = resolvePlaceholder(parameter.typeName);
            checkType(k);
            codegen::appendItem(parameter.output ? outputs : inputs, dtypeName(parameter.dtype));
        }
        translation.signature = fmt::format("({}) -> ({})", inputs, outputs);
    }

    /// Of the inputs, and of the given outputs if `withOutputs`.
    [[nodiscard]] Shape loopShape(bool withOutputs) const
    {
        std::vector<NamedShape> shapes;
        for (std::size_t k = 0; k < parameters.size(); ++k) {
            if (isArray(k) && !parameters[k].raw && (withOutputs || !parameters[k].output))
                shapes.push_back({parameters[k].name, shapeOf(*arguments[k])});
        }
        if (!shapes.empty())
            return plan.broadcast(shapes);
        const auto& given = plan.request().arguments;
        const auto size =
            std::find_if(given.begin(), given.end(), [](const auto& other) { return other.name == "size"; });
        if (!withOutputs || size == given.end() || size->kind != BoundArgument::Kind::Scalar ||
            !isInteger(dtypeOf(*size)))
            plan.fail(codes::kMissingArgument, "no array gives the loop its size",
                      withOutputs ? "add an integer argument named size, or pass an array that is not raw"
                                  : "pass an array");
        return {static_cast<std::int64_t>(data::elementAsDouble(size->scalar, 0))};
    }

    [[nodiscard]] bool isArray(std::size_t k) const
    {
        return arguments[k] != nullptr && arguments[k]->kind == BoundArgument::Kind::Array;
    }

    ArrayPlan plan;
    std::vector<CupyParameter> parameters;
    std::vector<const BoundArgument*> arguments; ///< Null for an output that is not given.

private:
    [[nodiscard]] bool usesOption(std::string_view option) const
    {
        return std::get<CupyDefinition>(plan.request().code).options.find(option) != std::string::npos;
    }

    /// As in CuPy, a given output decides; then the arrays do, and last the scalars.
    [[nodiscard]] DType resolvePlaceholder(const std::string& letter) const
    {
        for (const int round : {0, 1, 2}) {
            std::optional<DType> common;
            for (std::size_t k = 0; k < parameters.size(); ++k) {
                const int turn = parameters[k].output ? 0 : isArray(k) ? 1 : 2;
                if (parameters[k].typeName == letter && arguments[k] != nullptr && turn == round)
                    common = promoteTypes(common.value_or(dtypeOf(*arguments[k])), dtypeOf(*arguments[k]));
            }
            if (common)
                return *common;
        }
        plan.fail(codes::kNoSignature, fmt::format("no argument tells what the type {} is", letter),
                  "give the output that has it as an argument");
    }

    void checkType(std::size_t k)
    {
        const CupyParameter& parameter = parameters[k];
        if (parameter.raw && !isArray(k))
            plan.fail(codes::kBadOutput, fmt::format("the output '{}' is given as a scalar", parameter.name),
                      "give an array");
        if (!isArray(k) || dtypeOf(*arguments[k]) == parameter.dtype)
            return;
        const std::string mismatch = fmt::format("'{}' is {}, and its parameter is {}", parameter.name,
                                                 dtypeName(dtypeOf(*arguments[k])), dtypeName(parameter.dtype));
        if (parameter.output || parameter.raw || !canCastSafely(dtypeOf(*arguments[k]), parameter.dtype))
            plan.fail(codes::kNoSignature, mismatch, fmt::format("make it {}", dtypeName(parameter.dtype)));
        plan.remark(Severity::Note, codes::kSafeCast, mismatch + ", so it is cast as NumPy would",
                    "CuPy refuses this call; give arrays of the parameters' dtypes to run it there too");
    }
};

/// The row-major position among the last `axes` axes.
array::Operand positionOperand(const std::string& name, const Shape& shape, std::size_t axes)
{
    Shape strides = denseLayout(shape, Order::C).strides;
    std::fill(strides.begin(), strides.end() - static_cast<std::ptrdiff_t>(axes), 0);
    return {.name = name, .role = array::Role::Position, .dtype = DType::I64, .strides = std::move(strides)};
}

/// CuPy's `_ind`. The shape is written out, so only a body that asks for it is specialised to it.
void declareIndexer(CupyCode& code, const Shape& shape)
{
    if (!code.mentions("_ind"))
        return;
    const Shape strides = denseLayout(shape, Order::C).strides;
    std::string index;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        codegen::appendItem(index, fmt::format("i / {} % {}", std::max<std::int64_t>(strides[axis], 1),
                                               std::max<std::int64_t>(shape[axis], 1)));
    code.line(fmt::format("    struct {{\n"
                          "        long long index[{}];\n"
                          "        __device__ long long size() const {{ return {}; }}\n"
                          "        __device__ const long long* get() const {{ return index; }}\n"
                          "    }} _ind{{{{{}}}}};",
                          std::max<std::size_t>(shape.size(), 1), elementCount(shape), index));
}

void declareInput(CupyCode& code, const CupyParameter& parameter)
{
    code.line(fmt::format("    [[maybe_unused]] {} {} = {};", CupyCode::userType(parameter.dtype), parameter.name,
                          CupyCode::toUser(parameter.name + "_in", parameter.dtype)));
}

/// Whether the operation plainly sets the output every time, and never reads it first.
bool alwaysAssigns(std::string_view operation, const std::string& name)
{
    for (const char* word : {"if", "for", "while", "do", "switch", "goto", "return", "continue", "define"}) {
        if (frontend::countIdentifier(operation, word) > 0)
            return false;
    }
    while (!operation.empty()) {
        std::string_view statement = operation.substr(0, operation.find(';'));
        operation.remove_prefix(std::min(operation.size(), statement.size() + 1));
        if (frontend::countIdentifier(statement, name) == 0)
            continue;
        statement.remove_prefix(statement.find_first_not_of(" \t\n"));
        if (frontend::countIdentifier(statement, name) > 1 || !statement.starts_with(name))
            return false;
        statement.remove_prefix(std::min(statement.size(), statement.find_first_not_of(" \t", name.size())));
        return statement.starts_with('=') && !statement.starts_with("==");
    }
    return false;
}

class ElementwisePlanner {
public:
    ElementwisePlanner(const Request& request, Translation& translation)
        : m_call(request, translation), m_plan(m_call.plan),
          m_code(m_plan.module(), request.kernel, m_call.parameters), m_nest{m_call.loopShape(true)}
    {
    }

    void run()
    {
        if (!m_call.parameters.back().output)
            m_plan.fail(codes::kBadSignature, "the kernel has no output", "name at least one in out_params");
        const std::string reason = whyPerItem();
        const bool indexed = m_code.mentions("i") || m_code.mentions("_ind");
        if (indexed)
            m_nest.operands.push_back(positionOperand("i", m_nest.shape, m_nest.shape.size()));
        for (std::size_t k = 0; k < m_call.parameters.size(); ++k)
            m_nest.operands.push_back(operand(k, !reason.empty()));
        const int body = writeOperation(indexed, !reason.empty());
        if (m_plan.request().options.portable)
            return finishPortable(body, indexed ? "the operation uses the loop's index" : reason);
        if (reason.empty()) {
            m_plan.add(array::lowerUfunc(m_plan.module(), body, std::move(m_nest), m_plan.options()));
        } else {
            array::Lowered lowered = array::lowerPerItem(m_plan.module(), body, std::move(m_nest), m_plan.options());
            lowered.strategy = "A thread per element: " + reason + ".";
            m_plan.add(std::move(lowered));
        }
        m_plan.finish();
    }

private:
    [[nodiscard]] bool keepsOldValues(std::size_t k) const
    {
        const CupyParameter& parameter = m_call.parameters[k];
        return parameter.output && m_call.arguments[k] != nullptr &&
               (parameter.raw || !alwaysAssigns(m_code.definition().operation, parameter.name));
    }

    /// Why the operation has to work on memory itself rather than on values; empty if it need not.
    [[nodiscard]] std::string whyPerItem() const
    {
        for (std::size_t k = 0; k < m_call.parameters.size(); ++k) {
            if (m_call.parameters[k].raw)
                return fmt::format("the operation indexes the raw parameter '{}' itself", m_call.parameters[k].name);
            if (keepsOldValues(k))
                return fmt::format("the operation may read '{}' or leave it as it is", m_call.parameters[k].name);
        }
        return {};
    }

    array::Operand operand(std::size_t k, bool perItem)
    {
        const CupyParameter& parameter = m_call.parameters[k];
        const Shape whole = parameter.raw ? shapeOf(*m_call.arguments[k]) : Shape{};
        array::Operand result;
        if (!parameter.output) {
            result = m_plan.input(*m_call.arguments[k], parameter.dtype, m_nest.shape, whole.size());
        } else if (parameter.raw) {
            result = m_plan.output(parameter.name, parameter.dtype, {}, whole, true);
            result.strides.resize(m_nest.shape.size(), 0);
        } else {
            result = m_plan.output(parameter.name, parameter.dtype, m_nest.shape, {}, keepsOldValues(k));
        }
        if (perItem && (parameter.output || parameter.raw) && result.core.shape.empty())
            result.core = {{1}, {1}};
        return result;
    }

    int writeOperation(bool indexed, bool perItem)
    {
        const std::vector<ir::Type> views = array::gufuncParameters(m_nest, false);
        std::vector<ir::Variable> variables;
        std::vector<bool> written;
        std::vector<ir::Type> results;
        if (indexed) {
            variables.push_back({"i", ir::Type::scalar(DType::I64)});
            written.push_back(false);
        }
        for (const CupyParameter& parameter : m_call.parameters) {
            const ir::Type scalar = ir::Type::scalar(parameter.dtype);
            if (parameter.output && !perItem) {
                results.push_back(scalar);
                continue;
            }
            variables.push_back({parameter.name, views[variables.size()].isArray() ? views[variables.size()] : scalar});
            written.push_back(parameter.output);
        }
        const ir::Type result = results.size() > 1 ? ir::Type::tuple(results)
                                : results.empty()  ? ir::Type{}
                                                   : results[0];
        const int body = m_code.openFunction("cupy_operation", variables, result, written);
        if (indexed)
            m_code.line("    [[maybe_unused]] const long long i = i_in;");
        declareIndexer(m_code, m_nest.shape);
        for (std::size_t k = 0; k < m_call.parameters.size(); ++k)
            declare(m_call.parameters[k], views[k + (indexed ? 1 : 0)].rank, perItem);
        m_code.userText(&CupyDefinition::loopPrep);
        // In CuPy the operation is a loop's body, so it may say `continue`.
        m_code.line("    do {");
        m_code.userText(&CupyDefinition::operation);
        m_code.line("    ; } while (false);");
        m_code.userText(&CupyDefinition::afterLoop);
        m_code.line(results.empty() ? "}" : "    return " + returned(results.size() > 1) + ";\n}");
        return body;
    }

    void declare(const CupyParameter& parameter, int rank, bool perItem)
    {
        const std::string type = CupyCode::userType(parameter.dtype);
        if (parameter.raw)
            m_code.line(fmt::format("    [[maybe_unused]] CArray<{0}{1}, {2}> {3}({3}_in);",
                                    parameter.output ? "" : "const ", type, rank, parameter.name));
        else if (!parameter.output)
            declareInput(m_code, parameter);
        else if (perItem)
            m_code.line(fmt::format("    {0}& {1} = *({0}*){1}_in.data;", type, parameter.name));
        else
            m_code.line(fmt::format("    {} {}{{}};", type, parameter.name));
    }

    [[nodiscard]] std::string returned(bool several) const
    {
        std::string types;
        std::string values;
        for (const CupyParameter& parameter : m_call.parameters) {
            if (!parameter.output)
                continue;
            codegen::appendItem(types, codegen::scalarTypeName(parameter.dtype));
            codegen::appendItem(values, CupyCode::toKernel(parameter.name, parameter.dtype));
        }
        return several ? fmt::format("CupyResults<{}, void>{{{}, {{}}}}", types, values) : values;
    }

    void finishPortable(int body, const std::string& obstacle)
    {
        if (!obstacle.empty())
            m_plan.fail(codes::kNotExportable, "this kernel cannot be made to serve any shape, as " + obstacle,
                        "write it as a RawKernel to export it");
        for (std::size_t k = 0; k < m_nest.operands.size(); ++k)
            m_nest.operands[k].dtype = m_call.parameters[k].dtype;
        finishPortableUfunc(m_plan, body, std::move(m_nest));
    }

    CupyCall m_call;
    ArrayPlan& m_plan;
    CupyCode m_code;
    array::LoopNest m_nest;
};

class CupyReductionPlanner {
public:
    CupyReductionPlanner(const Request& request, Translation& translation)
        : m_call(request, translation), m_plan(m_call.plan), m_code(m_plan.module(), request.kernel, m_call.parameters),
          m_inputs(std::ranges::count(m_call.parameters, false, &CupyParameter::output))
    {
    }

    void run()
    {
        checkDefinition();
        m_inputShape = m_call.loopShape(false);
        declareTotalType();
        // CuPy itself combines in any order.
        array::Fold fold{.combine = writeCombine(), .map = writeMap(), .commutative = true};
        if (!m_code.definition().identity.empty())
            fold.identity = writeIdentity();
        // A fold has one result, so each output gets a pass of its own over the inputs.
        for (const CupyParameter& output : outputs()) {
            array::LoopNest nest{m_inputShape};
            for (std::size_t k = 0; k < m_inputs; ++k)
                nest.operands.push_back(m_plan.input(*m_call.arguments[k], m_call.parameters[k].dtype, nest.shape));
            const int folded = addFoldedOutput(m_plan, nest, [&](const Shape& shape) {
                m_outputShape = shape;
                return m_plan.output(output.name, output.dtype, shape);
            });
            if (m_code.mentions("_J"))
                nest.operands.insert(nest.operands.end() - 1, positionOperand("_J", nest.shape, folded));
            fold.finish = writeFinish(output);
            if (m_code.definition().identity.empty() && elementCount(m_inputShape) == 0 &&
                elementCount(m_outputShape) > 0)
                m_plan.fail(codes::kEmptyReduction, "there are no elements to reduce, and the kernel has no identity",
                            "give it one, which is then the result");
            if (usesSizes())
                fold.sizes = {sizeOperand("in_size", m_inputShape), sizeOperand("out_size", m_outputShape)};
            if (m_plan.request().options.portable) {
                for (std::size_t k = 0; k < m_inputs; ++k)
                    nest.operands[k].dtype = m_call.parameters[k].dtype;
                return finishPortableFold(m_plan, std::move(fold), std::move(nest), folded);
            }
            m_plan.add(array::lowerReduction(m_plan.module(), fold, std::move(nest), folded, m_plan.options()));
        }
        m_plan.finish();
    }

private:
    [[nodiscard]] std::span<const CupyParameter> outputs() const
    {
        return std::span(m_call.parameters).subspan(m_inputs);
    }

    void checkDefinition()
    {
        if (outputs().empty() || std::ranges::any_of(m_call.parameters, &CupyParameter::raw))
            m_plan.fail(codes::kBadSignature, "a ReductionKernel needs an output, and can have no raw parameters",
                        "write it as a RawKernel");
        if (outputs().size() > 1 && m_plan.request().options.portable)
            m_plan.fail(codes::kNotExportable, "a ReductionKernel with several outputs cannot be exported",
                        "use a kernel for each output");
        if (!m_plan.request().setup.initial.empty())
            m_plan.remark(Severity::Warning, codes::kBadInitial, "a ReductionKernel starts from its own identity",
                          "leave the initial value out");
    }

    /// The kernels carry a total as bits, so a struct serves as well as a number.
    void declareTotalType()
    {
        std::string type =
            m_code.definition().reduceType.empty() ? outputs()[0].typeName : m_code.definition().reduceType;
        std::optional<DType> dtype = type == "int" ? DType::I32 : type == "float" ? DType::F32 : parseDType(type);
        for (const CupyParameter& parameter : m_call.parameters)
            dtype = parameter.typeName == type ? parameter.dtype : dtype;
        if (dtype)
            type = CupyCode::userType(*dtype);
        m_total = ir::Type::scalar(dtype.value_or(DType::C128));
        m_code.line(fmt::format(R"(
typedef {} _type_reduce;
static_assert(sizeof(_type_reduce) <= 16, "reduce_type may have at most 16 bytes");

template <class To, class From>
__device__ __forceinline__ To cupy_carry(From from)
{{
    alignas(16) char bytes[16] = {{}};
    memcpy(bytes, (const void*)&from, sizeof(From));
    return *(const To*)bytes;
}})",
                                type));
    }

    void returnTotal(std::string CupyDefinition::*piece)
    {
        m_code.line(fmt::format("    return cupy_carry<{}>(_type_reduce(", codegen::scalarTypeName(m_total.dtype)));
        m_code.userText(piece);
        m_code.line("    ));\n}");
    }

    void declareTotal(const std::string& name)
    {
        m_code.line(fmt::format("    _type_reduce {0} = cupy_carry<_type_reduce>({0}_in);", name));
    }

    [[nodiscard]] bool usesSizes() const { return m_code.mentions("_in_ind") || m_code.mentions("_out_ind"); }

    static array::Operand sizeOperand(std::string name, const Shape& shape)
    {
        const std::int64_t count = elementCount(shape);
        const auto bytes = std::as_bytes(std::span(&count, 1));
        return {.name = std::move(name),
                .role = array::Role::Scalar,
                .dtype = DType::I64,
                .value = {bytes.begin(), bytes.end()}};
    }

    /// For the functions that may ask `_in_ind` and `_out_ind` for their sizes.
    int openWithSizes(const std::string& name, std::vector<ir::Variable> variables, const ir::Type& result)
    {
        if (!usesSizes())
            return m_code.openFunction(name, variables, result);
        for (const char* indexer : {"_in_ind", "_out_ind"})
            variables.push_back({indexer, ir::Type::scalar(DType::I64)});
        const int function = m_code.openFunction(name, variables, result);
        m_code.line("    [[maybe_unused]] const struct {\n"
                    "        long long count;\n"
                    "        __device__ long long size() const { return count; }\n"
                    "    } _in_ind{_in_ind_in}, _out_ind{_out_ind_in};");
        return function;
    }

    int writeCombine()
    {
        const int function = m_code.openFunction("cupy_reduce", {{"a", m_total}, {"b", m_total}}, m_total);
        declareTotal("a");
        declareTotal("b");
        returnTotal(&CupyDefinition::reduceExpr);
        return function;
    }

    int writeMap()
    {
        const std::span inputs(m_call.parameters.data(), m_inputs);
        std::vector<ir::Variable> variables;
        for (const CupyParameter& parameter : inputs)
            variables.push_back({parameter.name, ir::Type::scalar(parameter.dtype)});
        if (m_code.mentions("_J"))
            variables.push_back({"_J", ir::Type::scalar(DType::I64)});
        const int function = openWithSizes("cupy_map", variables, m_total);
        for (const CupyParameter& parameter : inputs)
            declareInput(m_code, parameter);
        if (m_code.mentions("_J"))
            m_code.line("    const long long _J = _J_in;");
        returnTotal(&CupyDefinition::mapExpr);
        return function;
    }

    int writeFinish(const CupyParameter& output)
    {
        const std::string name = outputs().size() == 1 ? "cupy_post_map" : "cupy_post_map_" + output.name;
        const int function = openWithSizes(name, {{"a", m_total}}, ir::Type::scalar(output.dtype));
        declareTotal("a");
        for (const CupyParameter& each : outputs())
            m_code.line(fmt::format("    {}{} {}{{}};", &each == &output ? "" : "[[maybe_unused]] ",
                                    CupyCode::userType(each.dtype), each.name));
        m_code.userText(&CupyDefinition::postMapExpr);
        m_code.line(fmt::format("    ; return {};\n}}", CupyCode::toKernel(output.name, output.dtype)));
        return function;
    }

    int writeIdentity()
    {
        const int function = m_code.openFunction("cupy_identity", {}, m_total);
        returnTotal(&CupyDefinition::identity);
        return function;
    }

    CupyCall m_call;
    ArrayPlan& m_plan;
    CupyCode m_code;
    std::size_t m_inputs;
    Shape m_inputShape;
    Shape m_outputShape;
    ir::Type m_total;
};
} // namespace

void planCupyElementwise(const Request& request, Translation& translation)
{
    ElementwisePlanner(request, translation).run();
}

void planCupyReduction(const Request& request, Translation& translation)
{
    CupyReductionPlanner(request, translation).run();
}
} // namespace ks::planning
