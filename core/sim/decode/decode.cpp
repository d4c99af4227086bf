#include "core/ir/build.h"
#include "core/model/half.h"
#include "core/sim/decode/routine_decoder.h"

#include <algorithm>
#include <cstring>

namespace ks::sim {
namespace {
void appendReps(const ir::Type& type, std::vector<Rep>& reps)
{
    if (type.isScalar()) {
        reps.insert(reps.end(), isComplex(type.dtype) ? 2 : 1, repOf(type.dtype));
    } else if (type.isArray()) {
        reps.push_back(Rep::I32);
        reps.insert(reps.end(), 1 + 2 * type.rank, Rep::I64);
    }
    for (const ir::Type& item : type.items)
        appendReps(item, reps);
}

std::vector<Rep> repsOf(const ir::Type& type)
{
    std::vector<Rep> reps;
    appendReps(type, reps);
    return reps;
}

bool holdsCounted(const ir::Type& type)
{
    return type.counted || std::any_of(type.items.begin(), type.items.end(), holdsCounted);
}

bool mayShareMemory(const Access& a, const Access& b)
{
    return a.region.known && b.region.known ? a.region.bits == b.region.bits : a.dtype == b.dtype;
}

/// With a fence, an atomic can order any accesses. Without one, it orders only those to its own element.
bool ordersByAtomics(const Kernel& kernel, const LaunchPlan& plan)
{
    return std::ranges::any_of(kernel.accesses, [&](const Access& atomic) {
        const auto isPlainBeside = [&atomic](const Access& other) {
            return other.kind != AccessKind::View && (other.role == Role::Read || other.role == Role::Write) &&
                   mayShareMemory(atomic, other);
        };
        const bool mayBeGlobal =
            !atomic.region.known || atomic.region.integer() < bufferRegion(static_cast<int>(plan.buffers.size()));
        return atomic.acquires &&
               (kernel.hasFences || (mayBeGlobal && std::ranges::any_of(kernel.accesses, isPlainBeside)));
    });
}
} // namespace

std::size_t registerCount(const ir::Type& type)
{
    return repsOf(type).size();
}

const Routine& KernelDecoder::routine(int function, int callerLine)
{
    const ir::Function& source = module.functions.at(function);
    if (source.span.file == 0 && source.span.line != 0)
        callerLine = 0;
    const auto [entry, isNew] = routines.try_emplace({function, callerLine});
    if (isNew) {
        Routine& made = kernel.routines.emplace_back();
        made.id = static_cast<int>(kernel.routines.size()) - 1;
        made.name = source.name;
        entry->second = &made;
        RoutineDecoder(*this, made, source, callerLine).decode();
    }
    return *entry->second;
}

RoutineDecoder::RoutineDecoder(KernelDecoder& owner, Routine& routine, const ir::Function& function, int callerLine)
    : m_owner(owner), m_module(owner.module), m_options(owner.options), m_routine(routine), m_function(function),
      m_callerLine(callerLine), m_isKernel(routine.id == 0), m_out(routine, owner.options.target),
      m_facts(variableFacts(function)), m_span(function.span)
{
}

void RoutineDecoder::decode()
{
    bindVariables();
    traceStep();
    for (int index = 0; index < m_function.parameterCount; ++index)
        traceVariable(index);
    decodeBlock(m_function.body, true);
    ++m_part;
    decodeReturn(nullptr);
}

Value RoutineDecoder::allocate(const ir::Type& type, bool temporary)
{
    Value result;
    for (const Rep rep : repsOf(type))
        result.push_back(temporary ? m_out.temporary(rep) : m_out.variable(rep));
    return result;
}

Value RoutineDecoder::zeros(const ir::Type& type)
{
    Value result;
    for (const Rep rep : repsOf(type))
        result.push_back(m_out.constant(rep, 0));
    return result;
}

Value RoutineDecoder::kernelArgument(int index)
{
    const ir::Type& type = m_function.variables[index].type;
    const KernelArgument& argument = m_owner.launch.arguments.at(index);
    Value result;
    if (type.isScalar()) {
        const DType part = partType(type.dtype);
        const auto bytes = static_cast<std::size_t>(sizeOf(part));
        if (argument.value.size() != static_cast<std::size_t>(sizeOf(type.dtype)))
            throw std::logic_error("a scalar argument has the wrong size");
        for (std::size_t at = 0; at < argument.value.size(); at += bytes) {
            std::uint64_t bits = 0;
            std::memcpy(&bits, argument.value.data() + at, bytes);
            result.push_back(fitted(fromBits(m_out.constant(bytes == 8 ? Rep::U64 : Rep::U32, bits), part), part));
        }
        return result;
    }
    if (argument.buffer < 0 || argument.buffer >= std::ssize(m_owner.plan.buffers))
        throw std::logic_error("an array argument has no buffer");
    const int bytes = elementBytes(m_module, type);
    for (int axis = 0; axis < type.rank; ++axis)
        result.push_back(m_out.integer(argument.layout.shape.at(axis)));
    result = denseArray(m_out.constant(Rep::I32, bufferRegion(argument.buffer)),
                        m_out.integer(argument.layout.offset * bytes), result, bytes, type.layout);
    for (int axis = 0; type.layout == Layout::Any && axis < type.rank; ++axis)
        result[2 + type.rank + axis] = m_out.integer(argument.layout.strides.at(axis) * bytes);
    return result;
}

void RoutineDecoder::bindVariables()
{
    for (int index = 0; index < std::ssize(m_function.variables); ++index) {
        const ir::Type& type = m_function.variables[index].type;
        const bool isParameter = index < m_function.parameterCount;
        if (isParameter && m_isKernel && m_facts[index].isFixed()) {
            m_variables.push_back(kernelArgument(index));
            continue;
        }
        const Value& registers = m_variables.emplace_back(allocate(type, false));
        if (isParameter && m_isKernel) {
            m_out.assign(registers, kernelArgument(index));
        } else if (isParameter) {
            m_routine.parameters.insert(m_routine.parameters.end(), registers.begin(), registers.end());
            changeReferences(opRetain, type, registers);
        } else if (m_facts[index].readUnset || holdsCounted(type)) {
            m_facts[index].readUnset = true;
            m_out.assign(registers, zeros(type));
        }
    }
}

Site RoutineDecoder::site(const SourceSpan& span, std::string text) const
{
    return {span.line != 0 ? span : m_span, m_part, std::move(text)};
}

int RoutineDecoder::openedLine(const SourceSpan& span) const
{
    return span.file == 0 && span.line != 0 ? span.line : m_callerLine;
}

void RoutineDecoder::startTally(bool startsStatement)
{
    if (!m_options.counting)
        return;
    m_tally = m_owner.kernel.tallies.size();
    m_owner.kernel.tallies.push_back({openedLine(m_span), m_routine.id, startsStatement && m_callerLine == 0});
    m_out.emit({.run = opTally, .index = static_cast<std::int32_t>(m_tally)});
}

void RoutineDecoder::countFlops(DType dtype, int count)
{
    const DType part = partType(dtype);
    if (!m_options.counting || !isFloat(part))
        return;
    Tally& tally = m_owner.kernel.tallies[m_tally];
    (isNarrowFloat(part) ? tally.flops16 : part == DType::F32 ? tally.flops32 : tally.flops64) += count;
}

void RoutineDecoder::countWideDivision(const ir::Expr& expr)
{
    const bool divides = expr.op == ir::Op::Divide || expr.op == ir::Op::FloorDivide;
    if (!m_options.counting || !isInteger(expr.type.dtype) || sizeOf(expr.type.dtype) != 8 ||
        !(divides || expr.op == ir::Op::Remainder || expr.op == ir::Op::FloorModulo) ||
        ir::foldedConstant(expr.args[1]))
        return;
    Tally& tally = m_owner.kernel.tallies[m_tally];
    ++(divides ? tally.wideDivisions : tally.wideRemainders);
}

void RoutineDecoder::traceStep()
{
    if (m_options.tracing)
        m_out.emit({.run = opTraceStep, .index = openedLine(m_span)});
}

void RoutineDecoder::traceVariable(int index)
{
    const ir::Variable& variable = m_function.variables[index];
    if (!m_options.tracing || variable.temporary)
        return;
    const TextSite shown{site({.line = openedLine(m_span)}, variable.name), variable.type, m_variables[index]};
    m_out.emit({.run = opTraceVariable, .data = &m_owner.keep(shown)});
}

Kernel decodeKernel(const ir::Module& module, const LaunchPlan& plan, const Launch& launch,
                    const DecodeOptions& options)
{
    // A packed record's fields lie anywhere, and generated code allows for that.
    KernelDecoder decoder{module, plan, launch, options,
                          module.records.empty() && smallestReinterpretation(module) != 0};
    decoder.routine(plan.programs.at(launch.program).entries.at(launch.entry).irFunction, 0);
    for (Access* store : decoder.storesAfterFences) {
        if (std::ranges::any_of(decoder.kernel.accesses, [store](const Access& other) {
                return other.kind == AccessKind::Atomic && mayShareMemory(*store, other);
            }))
            store->role = Role::Atomic;
    }
    decoder.kernel.ordersByAtomics = ordersByAtomics(decoder.kernel, plan);
    return std::move(decoder.kernel);
}
} // namespace ks::sim
