// The survey of a module: the order of its functions, its file-scope names, and the text before the functions.
#include "core/codegen/unit.h"

#include "core/codegen/overflow.h"
#include "core/prelude/sections.h"

#include <algorithm>

namespace ks::codegen {
namespace {
constexpr int kNoOwnerYet = -2;

const prelude::Sections& helperSections()
{
    static const prelude::Sections sections = [] {
        std::vector<std::string_view> sources = prelude::sources();
        sources.emplace_back(
#include "embedded/arrays.cuh.inc"
        );
        sources.emplace_back(
#include "embedded/device.cuh.inc"
        );
        return prelude::Sections(sources);
    }();
    return sections;
}

/// The functions that a node's code may call by a bare name, which a variable must therefore not hide.
void reserveCalledNames(const ir::Expr& expr, NameScope& names)
{
    const auto reserveAll = [&names](std::initializer_list<std::string_view> list) {
        for (const std::string_view name : list)
            names.reserve(name);
    };
    switch (expr.op) {
    case ir::Op::Abs: return reserveAll({"abs", "llabs", "fabs", "fabsf"});
    case ir::Op::Minimum: return reserveAll({"min", "fmin", "fminf"});
    case ir::Op::Maximum: return reserveAll({"max", "fmax", "fmaxf"});
    case ir::Op::MultiplyAdd: return reserveAll({"fma", "fmaf"});
    case ir::Op::Atomic:
        return reserveAll({"atomicAdd", "atomicSub", "atomicMin", "atomicMax", "atomicAnd", "atomicOr", "atomicXor",
                           "atomicExch", "atomicCAS", "atomicInc", "atomicDec"});
    case ir::Op::Library:
        if (const ir::LibraryFunction* function = ir::findLibraryFunction(expr.text))
            names.reserve(function->cuda);
        return;
    default: return;
    }
}
} // namespace

void Listing::addLine(int indent, std::string_view line, int sourceLine)
{
    text.append(line.empty() ? 0 : 4 * static_cast<std::size_t>(indent), ' ').append(line) += '\n';
    sourceLines.push_back(sourceLine);
}

void Listing::addParagraph(std::string_view lines)
{
    const auto count = static_cast<std::size_t>(std::count(lines.begin(), lines.end(), '\n'));
    addParagraph(Listing{std::string(lines), std::vector<int>(count)});
}

void Listing::addParagraph(const Listing& lines)
{
    if (lines.text.empty())
        return;
    if (!text.empty())
        addLine(0, "");
    text += lines.text;
    sourceLines.insert(sourceLines.end(), lines.sourceLines.begin(), lines.sourceLines.end());
}

Unit::Unit(const ir::Module& source, const PrintOptions& printOptions)
    : module(source), options(printOptions), usage(ir::findArrayUsage(source)),
      wrapping(findWrappingArithmetic(source)), m_facts(source.functions.size()), m_callees(source.functions.size()),
      m_functionNames(source.functions.size()), m_arrayOwners(source.arrays.size(), kNoOwnerYet),
      m_arrayNames(source.arrays.size()), m_records(source.records.size())
{
    for (int index = 0; index < static_cast<int>(module.functions.size()); ++index) {
        if (module.functions[index].isKernel)
            visitFunction(index);
    }
    spreadFacts();
    nameGlobals();
    findMisplacedViews();
}

void Unit::visitFunction(int index)
{
    if (m_facts[index].reachable)
        return;
    m_facts[index].reachable = true;
    surveyExpressions(index);
    for (const int callee : m_callees[index])
        visitFunction(callee);
    m_order.push_back(index);
}

void Unit::surveyExpressions(int function)
{
    FunctionFacts& own = m_facts[function];
    ir::forEachExpr(module.functions[function].body, [&](const ir::Expr& expr) {
        reserveCalledNames(expr, m_names);
        if (expr.op == ir::Op::Call) {
            m_callees[function].push_back(expr.index);
        } else if (expr.op == ir::Op::StaticArray) {
            for (std::size_t axis = 0; axis < module.arrays[expr.index].shape.size(); ++axis) {
                if (const std::optional<ConstantKey> key = constantKey(staticExtent(expr.index, axis)))
                    m_constants.try_emplace(*key);
            }
            int& owner = m_arrayOwners[expr.index];
            owner = owner == kNoOwnerYet || owner == function ? function : -1;
        } else if (ir::groupOf(expr.op) == ir::OpGroup::Collective) {
            own.synchronises = true;
            own.gridBarrier |= expr.op == ir::Op::Barrier && expr.index == static_cast<int>(ir::BarrierKind::Grid);
        } else if (const std::optional<ConstantKey> key = constantKey(expr)) {
            m_constants.try_emplace(*key);
        }
    });
}

void Unit::spreadFacts()
{
    for (bool changed = true; changed;) {
        changed = false;
        for (const int caller : m_order) {
            FunctionFacts& own = m_facts[caller];
            for (const int callee : m_callees[caller]) {
                const FunctionFacts& other = m_facts[callee];
                changed |= (other.synchronises && !own.synchronises) || (other.gridBarrier && !own.gridBarrier);
                own.synchronises |= other.synchronises;
                own.gridBarrier |= other.gridBarrier;
            }
        }
    }
}

void Unit::nameGlobals()
{
    for (const bool kernels : {true, false}) {
        for (const int index : m_order) {
            const ir::Function& function = module.functions[index];
            // A call with a complex number or a view would also find a helper of the same name.
            const bool clashes = !kernels && helperSections().contains(function.name);
            if (function.external)
                m_functionNames[index] = function.name;
            else if (function.isKernel == kernels)
                m_functionNames[index] = m_names.takeGlobal(clashes ? function.name + '_' : function.name);
        }
    }
    for (auto& [key, constant] : m_constants)
        constant.name = m_names.takeGlobal(key.name);

    const auto isDynamic = [](const ir::StaticArray& array) { return array.space == ir::Space::DynamicShared; };
    m_severalDynamicArrays = std::count_if(module.arrays.begin(), module.arrays.end(), isDynamic) > 1;
    if (m_severalDynamicArrays)
        m_names.reserve("dynamic_shared");
    for (std::size_t index = 0; index < module.arrays.size(); ++index) {
        const ir::StaticArray& array = module.arrays[index];
        if (array.space == ir::Space::Constant || (isDynamic(array) && !m_severalDynamicArrays))
            m_arrayOwners[index] = -1;
        if (m_arrayOwners[index] == -1)
            m_arrayNames[index] =
                isDynamic(array) && m_severalDynamicArrays ? "dynamic_shared" : m_names.takeGlobal(array.name);
    }
}

std::string Unit::helper(std::string_view name)
{
    m_helpers.emplace(name);
    return concat("ks::", name);
}

int Unit::addFailureSite(std::string code, const SourceSpan& span, std::string message, std::string help)
{
    const bool known = span.file >= 0 && span.file < static_cast<int>(module.files.size());
    m_sites.push_back({.code = std::move(code),
                       .file = known ? module.files[span.file] : "",
                       .span = span,
                       .message = std::move(message),
                       .help = std::move(help)});
    return static_cast<int>(m_sites.size()) - 1;
}

Listing Unit::preamble()
{
    std::string arrays;
    int dynamicAlignment = 0;
    for (const int index : m_usedArrays) {
        if (module.arrays[index].space == ir::Space::DynamicShared && m_severalDynamicArrays)
            dynamicAlignment = std::max({dynamicAlignment, 16, module.arrays[index].alignment});
        else if (ownerOf(index) == -1)
            arrays += declareArray(index, m_arrayNames[index]) + '\n';
    }
    // The compiler takes arrays with different names not to overlap.
    if (dynamicAlignment > 0)
        arrays +=
            concat("extern __shared__ __align__(", std::to_string(dynamicAlignment), ") char dynamic_shared[];\n");

    std::string helpers = m_helpers.empty() ? "" : helperSections().text(m_helpers);
    helpers += helpers.empty() && !m_definitions.empty() ? m_definitions.substr(1) : m_definitions;

    Listing listing;
    for (const std::string_view header : m_headers)
        listing.addParagraph(concat("#include <", header, ">\n"));
    if (!helpers.empty())
        listing.addParagraph(concat("namespace ks {\n", helpers, "} // namespace ks\n"));
    listing.addParagraph(m_constantDefinitions);
    listing.addParagraph(arrays);
    return listing;
}
} // namespace ks::codegen
