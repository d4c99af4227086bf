#include "core/plan/array_plan.h"

#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/plan/reschedule.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <numeric>

namespace ks::planning {
namespace {
/// The operand that views `layout`, whose axes but the last `coreRank` are broadcast to `loopShape`.
array::Operand viewOperand(const ArrayLayout& layout, const Shape& loopShape, std::size_t coreRank)
{
    array::Operand operand{.strides = Shape(loopShape.size(), 0), .offset = layout.offset};
    const std::size_t own = layout.shape.size() - coreRank;
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
        if (axis >= own) {
            operand.core.shape.push_back(layout.shape[axis]);
            operand.core.strides.push_back(layout.strides[axis]);
        } else if (layout.shape[axis] != 1) {
            operand.strides[loopShape.size() - own + axis] = layout.strides[axis];
        }
    }
    return operand;
}

passes::nest::Call callOf(const array::KernelLaunch& launch)
{
    return {launch.function, {launch.blocks}, {launch.threads}, 0, launch.arguments};
}
} // namespace

DType dtypeOf(const BoundArgument& argument)
{
    return argument.kind == BoundArgument::Kind::Array ? argument.buffer.element.dtype : argument.scalar.element.dtype;
}

Shape shapeOf(const BoundArgument& argument)
{
    return argument.kind == BoundArgument::Kind::Array ? argument.layout.shape : Shape{};
}

int kindOf(DType dtype)
{
    return isComplex(dtype) ? 3 : isFloat(dtype) ? 2 : isInteger(dtype) ? 1 : 0;
}

ArrayPlan::ArrayPlan(const Request& request, Translation& translation) : m_request(request), m_translation(translation)
{
    m_threads = chosenBlock();
}

int ArrayPlan::chosenBlock()
{
    const std::string& text = m_request.setup.geometry.block;
    if (text.empty() || text == "auto")
        return 0;
    const std::int64_t threads = m_request.file.evaluateInteger(text).value_or(0);
    if (threads >= 32 && threads <= 1024 && std::has_single_bit(static_cast<std::uint64_t>(threads)))
        return static_cast<int>(threads);
    remark(Severity::Warning, codes::kBlockIgnored,
           fmt::format("the block '{}' is not used for an array function", text),
           "give one power of two from 32 to 1024, or leave it automatic");
    return 0;
}

array::Options ArrayPlan::options() const
{
    const std::string& name = m_request.kernel.name;
    return {.name = name.ends_with("kernel") ? name.substr(name.rfind('.') + 1) + "_launch"
                                             : name.substr(name.rfind('.') + 1) + "_kernel",
            .span = m_request.kernel.span,
            .threads = m_threads,
            .strictOrder = m_request.setup.strictOrder,
            .firstScratch = static_cast<int>(m_translation.plan.buffers.size()),
            .ownIndices = !m_request.options.chooseSchedule};
}

void ArrayPlan::fail(std::string code, std::string message, std::string help) const
{
    throw Error(Fault::Input, Diagnostic{Severity::Error, std::move(code), m_request.source.path, m_request.kernel.span,
                                         std::move(message), std::move(help)});
}

void ArrayPlan::remark(Severity severity, std::string code, std::string message, std::string help)
{
    m_translation.diagnostics.push_back(
        {severity, std::move(code), m_request.source.path, m_request.kernel.span, std::move(message), std::move(help)});
}

const BoundArgument& ArrayPlan::argument(const std::string& name) const
{
    const BoundArgument& found = requireArgument(m_request, name);
    if (found.kind == BoundArgument::Kind::Tuple || dtypeOf(found) == DType::Record)
        fail(codes::kArgumentType,
             fmt::format("'{}' is {}, and an array function takes only numbers and arrays of numbers", name,
                         found.kind == BoundArgument::Kind::Tuple ? "a tuple" : "an array of records"),
             "pass each part as an argument of its own");
    return found;
}

const BoundArgument* ArrayPlan::givenOutput(const std::string& name) const
{
    if (std::none_of(m_request.arguments.begin(), m_request.arguments.end(),
                     [&](const BoundArgument& given) { return given.name == name; }))
        return nullptr;
    const BoundArgument& given = argument(name);
    if (given.kind != BoundArgument::Kind::Array)
        fail(codes::kBadOutput, fmt::format("the output '{}' is given as a scalar", name),
             "give an array, or leave it out to have one made");
    return &given;
}

Shape ArrayPlan::broadcast(const std::vector<NamedShape>& shapes, std::string_view what) const
{
    Shape reversed;
    std::vector<const NamedShape*> origins;
    for (const NamedShape& next : shapes) {
        reversed.resize(std::max(reversed.size(), next.shape.size()), 1);
        origins.resize(reversed.size());
        for (std::size_t back = 0; back < next.shape.size(); ++back) {
            const std::int64_t extent = next.shape[next.shape.size() - 1 - back];
            if (reversed[back] == 1) {
                reversed[back] = extent;
                origins[back] = &next;
            } else if (extent != 1 && extent != reversed[back]) {
                fail(codes::kShapeMismatch,
                     fmt::format("'{0}' has {1} {2} and '{3}' has {1} {4}, which do not broadcast together",
                                 origins[back]->name, what, formatShape(origins[back]->shape), next.name,
                                 formatShape(next.shape)),
                     fmt::format("counting from the last axis, extents must be equal or 1; here they are {} and {}",
                                 reversed[back], extent));
            }
        }
    }
    return {reversed.rbegin(), reversed.rend()};
}

int ArrayPlan::addBuffer(Buffer buffer, ArrayLayout view)
{
    m_views[static_cast<int>(m_translation.plan.buffers.size())] = std::move(view);
    m_translation.plan.buffers.push_back(std::move(buffer));
    return static_cast<int>(m_translation.plan.buffers.size()) - 1;
}

int ArrayPlan::addScratch(DType dtype, Shape shape)
{
    return addScratchBuffer(m_translation.plan, dtype, std::move(shape));
}

array::Operand ArrayPlan::input(const BoundArgument& argument, DType scalarType, const Shape& loopShape,
                                std::size_t coreRank)
{
    if (argument.kind == BoundArgument::Kind::Scalar) {
        if (isComplex(dtypeOf(argument)) && !isComplex(scalarType))
            fail(codes::kArgumentType,
                 fmt::format("'{}' is complex, and has to be {}", argument.name, dtypeName(scalarType)),
                 "give a real number");
        return {.name = argument.name,
                .role = array::Role::Scalar,
                .dtype = scalarType,
                .strides = Shape(loopShape.size(), 0),
                .value = data::convertScalar(argument.scalar, scalarType).data};
    }
    Buffer buffer = argument.buffer;
    buffer.intent = Intent::In;
    array::Operand operand = viewOperand(argument.layout, loopShape, coreRank);
    operand.name = argument.name;
    operand.dtype = dtypeOf(argument);
    operand.buffer = addBuffer(std::move(buffer), argument.layout);
    return operand;
}

array::Operand ArrayPlan::output(const std::string& name, DType dtype, const Shape& loopShape, const Shape& coreShape,
                                 bool keepsHint)
{
    Shape shape = loopShape;
    shape.insert(shape.end(), coreShape.begin(), coreShape.end());
    const std::int64_t count = elementCount(shape);
    Buffer buffer{.name = name, .element = {dtype}, .shape = shape, .intent = Intent::Out};
    ArrayLayout layout = denseLayout(shape, Order::C);
    if (const BoundArgument* given = givenOutput(name)) {
        if (given->layout.shape != shape)
            fail(codes::kShapeMismatch,
                 fmt::format("the result has shape {}, and '{}' has shape {}", formatShape(shape), name,
                             formatShape(given->layout.shape)),
                 fmt::format("give '{}' that shape, or leave it out to have it made", name));
        if (kindOf(dtypeOf(*given)) < kindOf(dtype) || (isSigned(dtype) && isUnsigned(dtypeOf(*given))))
            fail(codes::kBadOutput,
                 fmt::format("the result is {}, which '{}' cannot hold as {}", dtypeName(dtype), name,
                             dtypeName(dtypeOf(*given))),
                 fmt::format("make '{}' {}, or leave it out to have it made", name, dtypeName(dtype)));
        buffer = given->buffer;
        layout = given->layout;
        if (!keepsHint && buffer.intent == Intent::InOut && count == elementCount(buffer.shape))
            buffer.intent = Intent::Out;
    }
    array::Operand operand = viewOperand(layout, loopShape, coreShape.size());
    operand.name = name;
    operand.role = array::Role::Output;
    operand.dtype = buffer.element.dtype;
    operand.buffer = addBuffer(std::move(buffer), layout);
    return operand;
}

int ArrayPlan::specialise(std::vector<ir::Type> parameters, std::optional<ir::Type> result)
{
    sema::Specialisation typed =
        m_request.python().file.specialise({m_request.kernel.name, std::move(parameters), std::move(result)}, m_module);
    m_translation.diagnostics.insert(m_translation.diagnostics.end(), typed.diagnostics.begin(),
                                     typed.diagnostics.end());
    m_translation.types = std::move(typed.types);
    m_defaults = typed.options;
    return typed.function;
}

void ArrayPlan::add(array::Lowered lowered)
{
    for (const array::Scratch& scratch : lowered.scratch)
        (void)addScratch(scratch.dtype, {scratch.count});
    for (array::KernelLaunch& launch : lowered.launches) {
        if (launch.blocks > INT32_MAX)
            fail(codes::kTooLarge,
                 fmt::format("this call needs {} blocks, and a launch can have 2^31 - 1", launch.blocks),
                 "split the arrays into several calls");
        m_launches.push_back(std::move(launch));
    }
    m_translation.strategy = std::move(lowered.strategy);
}

array::Lowered ArrayPlan::lower(const Lowerings& lowerings, const array::Options& options)
{
    const bool chooses = lowerings.suitsModel && m_threads == 0 && m_request.options.chooseSchedule;
    const bool forced = !m_request.schedule.axes.empty();
    std::optional<passes::nest::Scheduled> scheduled;
    if (chooses || forced || m_request.options.survey) {
        ir::Module module = m_module;
        if (const std::optional<array::Lowered> start = lowerings.plain(module, options))
            scheduled = reschedule(m_request, std::move(module), callOf(start->launches[0]), chooses,
                                   options.firstScratch, m_translation);
        else if (forced)
            warnOfIgnoredSchedule(m_request, {"the folded axes are not evenly spaced in memory", m_request.kernel.span},
                                  m_translation);
    }
    if (!scheduled)
        return lowerings.usual(m_module, options);
    m_module = std::move(scheduled->module);
    array::Lowered lowered = array::loweredOf(*scheduled);
    for (const ScheduleStep& step : m_translation.schedule.steps)
        lowered.strategy += (lowered.strategy.empty() ? "" : " ") + step.text;
    return lowered;
}

Lowerings ufuncLowerings(int body, const array::LoopNest& nest)
{
    return {[&nest, body](ir::Module& module, const array::Options& options) {
                return array::plainUfunc(module, body, nest, options);
            },
            [&nest, body](ir::Module& module, const array::Options& options) {
                return array::lowerUfunc(module, body, nest, options);
            }};
}

Lowerings foldLowerings(ArrayPlan& plan, const array::Fold& fold, const array::LoopNest& nest, int foldedAxes)
{
    return {[&, foldedAxes](ir::Module& module, const array::Options& options) {
                return array::plainReduction(module, fold, nest, foldedAxes, options);
            },
            [&, foldedAxes](ir::Module& module, const array::Options& options) {
                return array::lowerReduction(module, fold, nest, foldedAxes, options);
            },
            array::reductionSuitsModel(plan.module(), fold, nest, foldedAxes, plan.options())};
}

void ArrayPlan::finish()
{
    if (m_module.files.empty())
        m_module.files.push_back(m_request.source.path);
    if (!m_translation.schedule.applied.float32)
        applyArithmetic(m_request, m_module, m_translation);
    std::vector<passes::nest::Call> calls(m_launches.size());
    std::ranges::transform(m_launches, calls.begin(), callOf);
    addCalls(m_request, std::move(m_module), std::move(calls), true, m_defaults, m_translation);
}

void ArrayPlan::finishPortable(PortableFunction function)
{
    finish();
    const auto renumber = [this](auto& kernels) {
        for (auto& kernel : kernels)
            kernel.entry = entryOf(m_translation.plan.programs.back(), kernel.entry);
    };
    renumber(function.kernels);
    for (PortableKernel& kernel : function.kernels)
        renumber(kernel.special.passes);
    renumber(function.measured.passes);
    if (function.fold) {
        renumber(function.fold->first);
        renumber(function.fold->later);
    }
    m_translation.portable = std::move(function);
}

int addFoldedOutput(ArrayPlan& plan, array::LoopNest& nest,
                    const std::function<array::Operand(const Shape&)>& makeOutput)
{
    const int rank = nest.rank();
    int folded = rank;
    if (const std::optional<int> axis = plan.request().setup.axis) {
        if (*axis < -rank || *axis >= rank)
            plan.fail(
                codes::kBadAxis, fmt::format("an array of shape {} has no axis {}", formatShape(nest.shape), *axis),
                rank == 0 ? "reduce the whole array" : fmt::format("choose an axis from {} to {}", -rank, rank - 1));
        std::vector<int> order(nest.shape.size());
        std::iota(order.begin(), order.end(), 0);
        const auto moved = order.begin() + (*axis + rank) % rank;
        std::rotate(moved, moved + 1, order.end());
        array::permuteAxes(nest, order);
        folded = 1;
    }
    nest.operands.push_back(makeOutput({nest.shape.begin(), nest.shape.end() - folded}));
    nest.operands.back().strides.resize(nest.shape.size(), 0);
    return folded;
}

array::Operand initialValue(const ArrayPlan& plan, const std::string& text, DType dtype)
{
    const Argument parsed = data::parseArgument("initial", text);
    const BoundArgument bound =
        parsed.isArray ? BoundArgument{.kind = BoundArgument::Kind::Array} : data::bindArgument(parsed, {});
    if (bound.kind != BoundArgument::Kind::Scalar || (isComplex(dtypeOf(bound)) && !isComplex(dtype)))
        plan.fail(codes::kBadInitial, fmt::format("the initial value '{}' is not a {} number", text, dtypeName(dtype)),
                  "give one number, such as 0");
    return {.name = "initial",
            .role = array::Role::Scalar,
            .dtype = dtype,
            .value = data::convertScalar(bound.scalar, dtype).data};
}
} // namespace ks::planning
