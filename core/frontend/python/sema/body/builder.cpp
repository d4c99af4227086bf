#include "core/frontend/python/sema/body/builder.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/body.h"
#include "core/frontend/python/sema/body/prune.h"
#include "core/ir/build.h"
#include "core/model/half.h"

#include <algorithm>
#include <tuple>

namespace ks::sema {
namespace {
constexpr std::uintptr_t kMaxStackBytes = std::uintptr_t{5} << 20;
constexpr int kMaxRecursionRounds = 4;

std::uintptr_t stackPosition()
{
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

bool sameParameter(const Parameter& a, const Parameter& b)
{
    const bool sameNames = a.fieldNames && b.fieldNames ? *a.fieldNames == *b.fieldNames : a.fieldNames == b.fieldNames;
    return a.type == b.type && sameNames &&
           (a.fixed && b.fixed ? sameConstant(*a.fixed, *b.fixed) : a.fixed == b.fixed);
}

bool sameCall(const Instance& a, const Instance& b)
{
    return a.definition == b.definition && a.dialect == b.dialect && a.declaredResult == b.declaredResult &&
           a.isKernel == b.isKernel && a.mayGiveNone == b.mayGiveNone &&
           std::equal(a.parameters.begin(), a.parameters.end(), b.parameters.begin(), b.parameters.end(),
                      sameParameter);
}

template <class T>
void appendBytes(Bytes& bytes, T value, std::size_t size = sizeof(T))
{
    const auto* first = reinterpret_cast<const std::byte*>(&value);
    bytes.insert(bytes.end(), first, first + size);
}

void appendNumber(Bytes& bytes, const Number& number, DType dtype)
{
    if (isWhole(dtype))
        return appendBytes(bytes, static_cast<std::uint64_t>(number.integer), sizeOf(dtype));
    if (isNarrowFloat(dtype))
        return appendBytes(bytes, doubleToNarrow(number.toDouble(), dtype), sizeOf(dtype));
    for (int part = 0; part < (isComplex(dtype) ? 2 : 1); ++part) {
        const double value = part == 0 ? number.toDouble() : number.imag;
        if (partType(dtype) == DType::F32)
            appendBytes(bytes, static_cast<float>(value));
        else
            appendBytes(bytes, value);
    }
}

/// The user never sees the support library, so whatever happens in it is put on the line that called it.
void blameCaller(ir::Function& function, Instance& instance, const World& world)
{
    function.span = instance.caller;
    ir::forEachStmt(function.body, [&instance](ir::Stmt& stmt) { stmt.span = instance.caller; });
    ir::forEachExpr(function.body, [&instance](ir::Expr& expr) { expr.span = instance.caller; });
    std::erase_if(instance.diagnostics, [](const Diagnostic& found) { return found.severity != Severity::Error; });
    for (Diagnostic& diagnostic : instance.diagnostics) {
        diagnostic.span = instance.caller;
        diagnostic.file = world.units[instance.caller.file].source.path;
    }
}
} // namespace

Builder::Builder(World& world, ir::Module& module, std::vector<SourceSpan> onHeap)
    : m_world(world), m_module(module), m_onHeap(std::move(onHeap)), m_firstFunction(module.functions.size()),
      m_firstArray(module.arrays.size()), m_stackTop(stackPosition())
{
}

Instance& Builder::instantiate(Instance request)
{
    for (Instance& instance : m_instances) {
        if (sameCall(instance, request))
            return instance;
    }
    Instance& instance = m_instances.emplace_back(std::move(request));
    instance.function = static_cast<int>(m_module.functions.size());
    instance.result = instance.declaredResult;
    m_module.functions.emplace_back();
    ++m_depth;
    translate(instance);
    --m_depth;
    return instance;
}

/// A recursive call assumes the result type seen so far. If that proves wrong, the body is typed again.
void Builder::translate(Instance& instance)
{
    const std::size_t known = m_instances.size();
    for (int round = 1;; ++round) {
        ir::Function function = Body(*this, instance).translate();
        const bool settled = std::all_of(instance.assumedResults.begin(), instance.assumedResults.end(),
                                         [&instance](const auto& assumed) { return assumed == instance.result; });
        if (settled || round == kMaxRecursionRounds) {
            if (!settled)
                instance.diagnostics.push_back({.code = codes::kRecursion,
                                                .file = instance.definition->scope->unit->source.path,
                                                .span = instance.definition->span,
                                                .message = "the result type of this recursive function does not settle",
                                                .help = "give the function a signature"});
            if (instance.definition->scope->unit == m_world.support)
                blameCaller(function, instance, m_world);
            m_module.functions[instance.function] = std::move(function);
            break;
        }
        m_instances.resize(known);
        instance.assumedResults.clear();
        instance.diagnostics.clear();
    }
    instance.failed = hasErrors(instance.diagnostics);
    instance.finished = true;
}

int Builder::finish(int root)
{
    m_module.files.clear();
    for (const Unit& unit : m_world.units)
        m_module.files.push_back(unit.source.path);
    return prune(m_module, root, m_firstFunction, m_firstArray);
}

ir::Type Builder::arrayType(const ElementType& element, int rank)
{
    ir::Type type = ir::Type::array(element.dtype, rank);
    if (element.dtype == DType::Record) {
        auto& records = m_module.records;
        type.record = static_cast<int>(std::find(records.begin(), records.end(), element) - records.begin());
        if (type.record == static_cast<int>(records.size()))
            records.push_back(element);
    }
    return type;
}

ElementType Builder::elementOf(const ir::Type& array) const
{
    return array.dtype == DType::Record ? m_module.records.at(array.record) : ElementType{array.dtype};
}

ir::Expr Builder::addArray(ir::StaticArray array)
{
    (void)arrayType(array.element, 0);
    m_module.arrays.push_back(std::move(array));
    return ir::staticArray(m_module, static_cast<int>(m_module.arrays.size()) - 1);
}

ir::Expr Builder::constantArray(const Value& array)
{
    if (const auto found = m_constants.find(array.array); found != m_constants.end())
        return ir::staticArray(m_module, found->second);
    const ConstantArray& source = *array.array;
    ir::StaticArray made{.name = array.text,
                         .space = ir::Space::Constant,
                         .element = {source.dtype},
                         .shape = source.shape,
                         .span = array.span};
    for (const Number& number : source.elements)
        appendNumber(made.data, number, source.dtype);
    m_constants[array.array] = static_cast<int>(m_module.arrays.size());
    return addArray(std::move(made));
}

bool Builder::isOnHeap(const SourceSpan& declaration) const
{
    return std::ranges::find(m_onHeap, declaration) != m_onHeap.end();
}

bool Builder::mayGoOn()
{
    return ++m_steps < kMaxTypingSteps && m_stackTop < stackPosition() + kMaxStackBytes;
}

/// Where a place was typed several times, the last is the one that settled.
std::vector<TypedSpan> Builder::takeTypes()
{
    const auto place = [this](std::size_t i) {
        const SourceSpan& span = m_types[i].span;
        return std::tie(span.line, span.column, span.endLine, span.endColumn);
    };
    std::vector<std::size_t> order(m_types.size());
    for (std::size_t i = 0; i < order.size(); ++i)
        order[i] = i;
    std::stable_sort(order.begin(), order.end(),
                     [&place](std::size_t a, std::size_t b) { return place(a) < place(b); });
    std::vector<TypedSpan> types;
    types.reserve(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
        if (i + 1 == order.size() || place(order[i]) != place(order[i + 1]))
            types.push_back(std::move(m_types[order[i]]));
    }
    return types;
}
} // namespace ks::sema
