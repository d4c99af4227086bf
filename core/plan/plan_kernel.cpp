// A Python kernel: its arguments' types, its specialisation and its launch.
#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/plan/launch_advice.h"
#include "core/plan/measured_plan.h"
#include "core/plan/reschedule.h"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>

namespace ks::planning {
namespace {
using ArgumentKind = BoundArgument::Kind;

/// CuPy's 'cuda' mode types a Python number as it types a literal.
DType bareScalarType(const BoundArgument& argument, Dialect dialect)
{
    const DType dtype = argument.scalar.element.dtype;
    if (!argument.bare || dialect != Dialect::CupyCuda)
        return dtype;
    if (dtype != DType::I64)
        return dtype == DType::F64 ? DType::F32 : dtype == DType::C128 ? DType::C64 : dtype;
    std::int64_t value = 0;
    std::memcpy(&value, argument.scalar.data.data(), sizeof value);
    return value == static_cast<std::int32_t>(value) ? DType::I32 : dtype;
}

/// Why the argument cannot be passed as that type; empty if it can.
std::string mismatch(const BoundArgument& argument, const DeclaredType& declared, bool anySign)
{
    const bool isArray = argument.kind == ArgumentKind::Array;
    if (declared.rank < 0 && declared.element.dtype != DType::Record) {
        const bool fits = argument.kind == ArgumentKind::Scalar &&
                          (!isComplex(argument.scalar.element.dtype) || isComplex(declared.element.dtype));
        return fits ? "" : fmt::format("'{}' is not a {} scalar", argument.name, dtypeName(declared.element.dtype));
    }
    if (!isArray)
        return fmt::format("'{}' is not an array", argument.name);
    // Numba checks nothing here, so its users get away with the other sign.
    const DType given = argument.buffer.element.dtype;
    if (argument.buffer.element != declared.element &&
        !(isInteger(given) && unsignedType(given) == unsignedType(declared.element.dtype) && anySign))
        return fmt::format("'{}' holds {}, not the declared {}", argument.name,
                           dtypeName(argument.buffer.element.dtype), dtypeName(declared.element.dtype));
    if (std::ssize(argument.layout.shape) != std::max(declared.rank, 0))
        return fmt::format("'{}' has {} dimensions, not {}", argument.name, argument.layout.shape.size(),
                           std::max(declared.rank, 0));
    return {};
}

/// Of the signatures that fit, the one that converts the fewest scalars.
const Signature* chooseKernelSignature(const Request& request, const std::vector<const BoundArgument*>& arguments)
{
    const Signature* best = nullptr;
    int fewest = 0;
    std::string firstProblem;
    for (const Signature& signature : request.kernel.signatures) {
        std::string problem = signature.parameters.size() == arguments.size()
                                  ? ""
                                  : fmt::format("the kernel has {} parameters", arguments.size());
        int conversions = 0;
        for (std::size_t i = 0; i < arguments.size() && problem.empty(); ++i) {
            problem = mismatch(*arguments[i], signature.parameters[i], request.kernel.signatures.size() == 1);
            conversions += arguments[i]->kind == ArgumentKind::Scalar &&
                                   arguments[i]->scalar.element != signature.parameters[i].element
                               ? 1
                               : 0;
        }
        if (problem.empty() && (best == nullptr || conversions < fewest)) {
            best = &signature;
            fewest = conversions;
        } else if (firstProblem.empty() && !problem.empty()) {
            firstProblem = fmt::format("the arguments do not fit the signature {}: {}", signature.text, problem);
        }
    }
    if (best == nullptr && !firstProblem.empty())
        throw Error(Fault::Input,
                    {.code = codes::kSignatureMismatch,
                     .file = request.source.path,
                     .span = request.kernel.span,
                     .message = firstProblem,
                     .help = "change the argument, or remove the signature so that the kernel follows its arguments"});
    return best;
}

/// Collects the IR's parameters and their values; a tuple adds one of each for every item.
class KernelBinder {
public:
    KernelBinder(Dialect dialect, ir::Module& module, LaunchPlan& plan, Launch& launch)
        : m_dialect(dialect), m_module(module), m_plan(plan), m_launch(launch)
    {
    }

    ir::Type bind(const BoundArgument& argument, const DeclaredType* declared)
    {
        if (argument.kind == ArgumentKind::Array)
            return bindArray(argument, declared != nullptr ? declared->element : argument.buffer.element);
        if (argument.kind == ArgumentKind::Scalar) {
            const DType dtype = declared != nullptr ? declared->element.dtype : bareScalarType(argument, m_dialect);
            m_launch.arguments.push_back({.value = data::convertScalar(argument.scalar, dtype).data});
            return ir::Type::scalar(dtype);
        }
        std::vector<ir::Type> items;
        items.reserve(argument.items.size());
        for (const BoundArgument& item : argument.items)
            items.push_back(bind(item, nullptr));
        return ir::Type::tuple(std::move(items));
    }

    [[nodiscard]] bool arraysAreDistinct() const { return m_distinct; }

private:
    ir::Type bindArray(const BoundArgument& argument, const ElementType& element)
    {
        auto buffer = std::find_if(m_plan.buffers.begin(), m_plan.buffers.end(),
                                   [&argument](const Buffer& other) { return other.name == argument.buffer.name; });
        m_distinct = m_distinct && buffer == m_plan.buffers.end();
        if (buffer == m_plan.buffers.end())
            buffer = m_plan.buffers.insert(buffer, argument.buffer);
        m_launch.arguments.push_back({static_cast<int>(buffer - m_plan.buffers.begin()), argument.layout});
        ir::Type type = ir::Type::array(element.dtype, static_cast<int>(argument.layout.shape.size()),
                                        classifyLayout(argument.layout), needsWideIndices(argument.layout));
        if (element.dtype == DType::Record) {
            auto record = std::find(m_module.records.begin(), m_module.records.end(), element);
            if (record == m_module.records.end())
                record = m_module.records.insert(record, element);
            type.record = static_cast<int>(record - m_module.records.begin());
        }
        return type;
    }

    Dialect m_dialect;
    ir::Module& m_module;
    LaunchPlan& m_plan;
    Launch& m_launch;
    bool m_distinct = true;
};

void warnAboutUnusedArguments(const Request& request, Translation& translation)
{
    const auto& parameters = request.kernel.parameters;
    for (const BoundArgument& argument : request.arguments) {
        if (std::none_of(parameters.begin(), parameters.end(),
                         [&argument](const ParameterInfo& parameter) { return parameter.name == argument.name; }))
            translation.diagnostics.push_back(
                {.severity = Severity::Warning,
                 .code = codes::kUnusedArgument,
                 .file = request.source.path,
                 .span = request.kernel.span,
                 .message = fmt::format("'{}' has no parameter '{}'", request.kernel.name, argument.name),
                 .help = "check the spelling, or remove the argument"});
    }
}

/// The plan launches the kernel as written, which serves any call. Its program also has the scheduled kernels, which
/// Translation::portable describes together with the calls that they serve.
void planForExport(const Request& request, ir::Module module, const passes::nest::Call& written,
                   const CompileOptions& defaults, Translation& translation)
{
    const ir::Function kernel = module.functions[written.function];
    ir::Module extended = module;
    passes::nest::Call call = written;
    call.function = static_cast<int>(extended.functions.size());
    extended.functions.push_back(kernel);
    extended.functions.back().name += "_tuned";
    std::vector<std::pair<ArrayLayout, int>> views;
    for (KernelArgument& argument : call.arguments) {
        const ir::Type& type = kernel.variables[views.size()].type;
        views.emplace_back(argument.layout,
                           argument.buffer < 0 ? 0 : translation.plan.buffers[argument.buffer].element.size());
        argument.buffer = type.isScalar() && isWhole(type.dtype) ? -1 : static_cast<int>(views.size()) - 1;
    }
    std::optional<passes::nest::Scheduled> scheduled;
    if (kernel.distinctArrays && written.sharedBytes == 0 && module.records.empty())
        scheduled = reschedule(request, std::move(extended), call, false, static_cast<int>(views.size()), translation);
    else
        warnOfIgnoredSchedule(
            request,
            {"an export has no guard for records, dynamic shared memory or arguments that overlap", kernel.span},
            translation);
    if (!scheduled) {
        applyArithmetic(request, module, translation);
        return addCalls(request, std::move(module), {written}, false, defaults, translation);
    }
    MeasuredPlan& measured = translation.portable.measured =
        measuredPlan(scheduled->module, passes::array::loweredOf(*scheduled), views);
    for (std::size_t i = 0; i < views.size(); ++i)
        measured.operands[i].value = call.arguments[i].buffer < 0 ? call.arguments[i].value : Bytes();
    scheduled->calls.insert(scheduled->calls.begin(), written);
    addCalls(request, std::move(scheduled->module), std::move(scheduled->calls), false, defaults, translation);
    for (std::size_t i = 0; i < measured.passes.size(); ++i)
        measured.passes[i].entry = translation.plan.launches[i + 1].entry;
    translation.plan.launches.resize(1);
}
} // namespace

void planKernel(const Request& request, Translation& translation)
{
    std::vector<const BoundArgument*> arguments;
    for (const ParameterInfo& parameter : request.kernel.parameters) {
        if (!parameter.name.starts_with('*'))
            arguments.push_back(&requireArgument(request, parameter.name));
    }
    warnAboutUnusedArguments(request, translation);
    const Signature* signature = chooseKernelSignature(request, arguments);
    ir::Module module;
    Launch launch;
    KernelBinder binder(request.kernel.dialect, module, translation.plan, launch);
    sema::SpecialiseRequest types{request.kernel.name};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        types.parameters.push_back(
            binder.bind(*arguments[i], signature != nullptr ? &signature->parameters[i] : nullptr));
        if (const ir::Type& type = types.parameters.back();
            type.isArray() && type.dtype != arguments[i]->buffer.element.dtype)
            translation.diagnostics.push_back(
                {.severity = Severity::Warning,
                 .code = codes::kSignatureMismatch,
                 .file = request.source.path,
                 .span = request.kernel.span,
                 .message = fmt::format("'{}' holds {}, and its bits are read as the declared {}", arguments[i]->name,
                                        dtypeName(arguments[i]->buffer.element.dtype), dtypeName(type.dtype)),
                 .help = "change the argument or the signature"});
        translation.signature += (i == 0 ? "" : ", ") + ir::typeName(types.parameters.back());
    }
    translation.signature = "(" + translation.signature + ")";

    sema::Specialisation typed = request.python().file.specialise(types, module);
    translation.diagnostics.insert(translation.diagnostics.end(), typed.diagnostics.begin(), typed.diagnostics.end());
    translation.types = std::move(typed.types);
    if (typed.function < 0)
        return;
    ir::Function& kernel = module.functions[typed.function];
    const KernelFacts facts(module, kernel, launch);
    const std::vector<ir::ArrayUse> uses = ir::findArrayUsage(module).variables[typed.function];
    chooseGeometry(request, facts, guessThreads(facts, uses), launch, translation);
    if (request.setup.steps.empty())
        adviseOnHints(request, facts, uses, launch, translation);
    kernel.distinctArrays = binder.arraysAreDistinct();
    const passes::nest::Call call{typed.function, launch.grid, launch.block, launch.sharedBytes, launch.arguments};
    const bool optimises = !request.schedule.axes.empty() || request.options.survey;
    if (optimises && request.options.portable) {
        planForExport(request, std::move(module), call, typed.options, translation);
        translation.plan.launches[0].cover = std::move(launch.cover);
        return;
    }
    const auto firstScratch = static_cast<int>(translation.plan.buffers.size());
    if (auto scheduled =
            optimises ? reschedule(request, module, call, false, firstScratch, translation) : std::nullopt) {
        for (const auto& [dtype, count] : scheduled->scratch)
            addScratchBuffer(translation.plan, dtype, {count});
        return addCalls(request, std::move(scheduled->module), std::move(scheduled->calls), false, typed.options,
                        translation);
    }
    applyArithmetic(request, module, translation);
    addCalls(request, std::move(module), {call}, false, typed.options, translation);
    translation.plan.launches[0].cover = std::move(launch.cover);
}
} // namespace ks::planning
