#include "core/frontend/python/sema/python_file.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/advice.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/guess_parameters.h"
#include "core/frontend/python/sema/host/decorators.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/name_use.h"
#include "core/frontend/python/syntax/parser.h"

#include "core/frontend/python/sema/body/returned_arrays.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/format.h>

namespace ks::sema {
namespace {
/// Text that holds no lambda, which would keep pointing into a tree that is about to go.
Value evaluateText(std::string_view text, World& world, Scope& scope)
{
    const auto expr = text.find("lambda") == std::string_view::npos ? syntax::parseExpression(text) : std::nullopt;
    world.stepsLeft = std::max<std::int64_t>(world.stepsLeft, 10'000);
    return expr ? host::Evaluator(world).evaluate(*expr, scope) : Value{};
}

void leaveWorld(Value& value)
{
    value.identity = 0;
    value.assumed = nullptr;
    if (value.array)
        *value.array = {value.array->dtype, value.array->shape, value.array->elements, value.array->lost};
    std::ranges::for_each(value.items.editEach(), leaveWorld);
}

Value readDefine(const std::string& text)
{
    if (text == "true" || text == "false")
        return Value::ofBool(text == "true");
    World world;
    Value value = evaluateText(text, world, *host::Evaluator(world).load({}).globals);
    value.span = {};
    leaveWorld(value);
    return value;
}

KernelInfo describeKernel(const FunctionDef& function, std::string name)
{
    const Decoration& decoration = function.decoration;
    KernelInfo kernel{.name = std::move(name),
                      .kind = decoration.kind,
                      .dialect = decoration.dialect.value_or(Dialect::Numba),
                      .span = function.span,
                      .parameters = guessParameters(function),
                      .layout = decoration.layout,
                      .texts = decoration.texts,
                      .aliases = function.aliases};
    std::erase(kernel.aliases, kernel.name);
    for (const Value& signature : decoration.signatures) {
        if (auto declared = host::publicSignature(signature))
            kernel.signatures.push_back(std::move(*declared));
    }
    return kernel;
}

std::optional<std::string> spellNumbers(const Value& value)
{
    if (value.is(Value::Kind::Number))
        return numberText(value.number);
    if (!value.is(Value::Kind::Tuple))
        return std::nullopt;
    std::string text = "(";
    for (const Value& item : value.items) {
        const std::optional<std::string> spelled = spellNumbers(item);
        if (!spelled)
            return std::nullopt;
        text += *spelled + ", ";
    }
    return text + ")";
}

/// Whether a statement at the top of a file does work, or defines a test, rather than set up what kernels use.
bool isHostCode(const syntax::Stmt& statement)
{
    using Kind = syntax::Stmt::Kind;
    switch (statement.kind) {
    case Kind::Expression: return statement.exprs[0].kind == syntax::Expr::Kind::Call;
    case Kind::Function: return statement.text.starts_with("test_") && statement.decorators.empty();
    case Kind::If: return std::ranges::any_of(statement.body, isHostCode);
    case Kind::Assert:
    case Kind::For:
    case Kind::While:
    case Kind::With: return true;
    default: return false;
    }
}
} // namespace

struct PythonFile::State {
    World world;
    Outline outline;
    std::map<std::string, FunctionDef*> kernels;

    /// What the declared signatures of the file's kernels need of the code. A fix for one must not spoil another.
    [[nodiscard]] std::vector<PrecisionUses> usesOfSignatures()
    {
        constexpr std::size_t kMostSignatures = 32;
        std::vector<PrecisionUses> uses;
        for (const FunctionDef* function : world.entries) {
            const Decoration& decoration = function->decoration;
            for (const Value& text : decoration.signatures) {
                const std::optional<Signature> signature = host::publicSignature(text);
                if (!signature || signature->parameters.size() != function->parameters.size() ||
                    uses.size() == kMostSignatures)
                    continue;
                ir::Module scratch;
                Builder builder(world, scratch);
                Instance root{.definition = function,
                              .dialect = decoration.dialect.value_or(Dialect::Numba),
                              .isKernel = decoration.kind == KernelKind::Kernel};
                for (std::size_t i = 0; i < function->parameters.size(); ++i) {
                    const DeclaredType& type = signature->parameters[i];
                    const bool isScalar = type.rank < 0 && type.element.dtype != DType::Record;
                    root.parameters.push_back({function->parameters[i].text,
                                               isScalar ? ir::Type::scalar(type.element.dtype)
                                                        : builder.arrayType(type.element, std::max(type.rank, 0))});
                }
                (void)builder.instantiate(std::move(root));
                uses.push_back(std::move(builder.precisionUses()));
            }
        }
        return uses;
    }

    /// A later definition of a name replaces an earlier one. Kernels from one factory go by their variables.
    void listKernels()
    {
        std::map<std::string, int> uses;
        std::set<std::string> mentioned;
        for (const FunctionDef* entry : world.entries) {
            ++uses[entry->name];
            std::set<std::string> names;
            if (world.entries.size() > 1)
                collectNames(entry->body, names);
            names.erase(entry->name);
            mentioned.merge(names);
        }
        for (auto entry = world.entries.rbegin(); entry != world.entries.rend(); ++entry) {
            FunctionDef& function = **entry;
            const bool ambiguous = uses[function.name] > 1 || function.lambdaBody != nullptr;
            const std::string& name = ambiguous && !function.aliases.empty() ? function.aliases.back() : function.name;
            if (!kernels.emplace(name, &function).second)
                continue;
            KernelInfo& kernel = outline.kernels.emplace_back(describeKernel(function, name));
            kernel.calledByOthers = mentioned.contains(function.name);
            if (name != function.name)
                kernel.aliases.push_back(function.name);
        }
        std::reverse(outline.kernels.begin(), outline.kernels.end());
        outline.kernels.insert(outline.kernels.end(), world.textKernels.begin(), world.textKernels.end());
        std::stable_sort(outline.kernels.begin(), outline.kernels.end(),
                         [](const KernelInfo& a, const KernelInfo& b) { return a.span.line < b.span.line; });
    }
};

PythonFile::PythonFile(const SourceFile& source, const std::map<std::string, std::string>& defines, FileReader reader)
    : m_state(std::make_unique<State>())
{
    World& world = m_state->world;
    Outline& outline = m_state->outline;
    world.reader = std::move(reader);
    world.stepsLeft = host::kMaxSteps;
    for (const auto& [name, text] : defines) {
        Value value = readDefine(text);
        if (!value.isConstant())
            outline.diagnostics.push_back(
                {.code = codes::kBadDefine,
                 .file = source.path,
                 .message = fmt::format("the value '{}' for {} is not a constant", text, name),
                 .help = "write a number, True or False, a tuple, a dtype or a quoted string"});
        value.text = value.is(Value::Kind::Number) ? name : value.text;
        world.defines[name] = std::move(value);
    }
    const Unit& unit = host::Evaluator(world).load(source);
    outline.diagnostics.insert(outline.diagnostics.end(), unit.tree.diagnostics.begin(), unit.tree.diagnostics.end());
    for (const auto& [index, why] : world.assumedTexts) {
        const KernelInfo& kernel = world.textKernels.at(index);
        outline.diagnostics.push_back(
            assumptionWarning(world, *why, kernel.name.empty() ? "code" : kernel.name, {}, kernel.span));
    }
    outline.definitions = world.definitions;
    outline.hasHostCode = std::ranges::any_of(unit.tree.body, isHostCode);
    m_state->listKernels();
}

PythonFile::~PythonFile() = default;

const Outline& PythonFile::outline() const
{
    return m_state->outline;
}

std::optional<std::int64_t> PythonFile::evaluateInteger(std::string_view expression)
{
    World& world = m_state->world;
    return evaluateText(expression, world, world.newScope(world.units.front(), world.units.front().globals)).integer();
}

std::optional<std::string> PythonFile::constantText(std::string_view name)
{
    World& world = m_state->world;
    return spellNumbers(evaluateText(name, world, world.newScope(world.units.front(), world.units.front().globals)));
}

std::optional<std::string> PythonFile::findRegroupingThatDiffers(const std::string& kernel, DType dtype, bool negatives)
{
    World& world = m_state->world;
    world.stepsLeft = std::max<std::int64_t>(world.stepsLeft, 100'000);
    FunctionDef& function = *m_state->kernels.at(kernel);
    host::Evaluator evaluator(world, host::Evaluator::Compiled::Followed);
    const auto f = [&](const Value& a, const Value& b) { return evaluator.invoke(function, {{a, b}}); };
    std::vector<std::array<int, 3>> triples = {{7, 3, 2}, {2, 5, 4}, {1, 0, 1}, {0, 1, 0},
                                               {1, 1, 0}, {0, 0, 1}, {3, 3, 6}};
    if (negatives && (isSigned(dtype) || isFloat(dtype)))
        triples.insert(triples.end(), {{4, -3, 2}, {1, 2, -5}, {-6, -2, 1}});
    for (const auto& triple : triples) {
        std::array<Value, 3> x;
        std::ranges::transform(triple, x.begin(), [dtype](int n) {
            return dtype == DType::Bool ? Value::ofBool(n != 0)
                   : isWhole(dtype)     ? Value::ofInteger(n)
                                        : Value::of(Number::ofFloat(n));
        });
        const Value left = f(f(x[0], x[1]), x[2]);
        const Value right = f(x[0], f(x[1], x[2]));
        if (left.is(Value::Kind::Number) && right.is(Value::Kind::Number) &&
            (dtype == DType::Bool ? left.truth() != right.truth()
                                  : std::abs(left.number.toComplex() - right.number.toComplex()) > 1e-2))
            return fmt::format("{0}({0}({1}, {2}), {3}) is {4}, and {0}({1}, {0}({2}, {3})) is {5}", function.name,
                               numberText(x[0].number), numberText(x[1].number), numberText(x[2].number),
                               numberText(left.number), numberText(right.number));
    }
    return std::nullopt;
}

Specialisation PythonFile::specialise(const SpecialiseRequest& request, ir::Module& module)
{
    World& world = m_state->world;
    const FunctionDef& function = *m_state->kernels.at(request.kernel);
    const Decoration& decoration = function.decoration;
    Specialisation typed{.diagnostics = decoration.problems, .options = decoration.options};
    const bool variadic = std::any_of(function.parameters.begin(), function.parameters.end(),
                                      [](const syntax::Expr& parameter) { return parameter.text.starts_with('*'); });
    if (variadic || request.parameters.size() != function.parameters.size())
        typed.diagnostics.push_back(
            {.code = codes::kBadCall,
             .file = world.units.front().source.path,
             .span = function.span,
             .message = variadic ? "a kernel cannot take *arguments"
                                 : fmt::format("'{}' has {} parameters, but its signature or layout has {}",
                                               function.name, function.parameters.size(), request.parameters.size()),
             .help = "name each parameter, once in the def and once in the signature"});
    if (hasErrors(typed.diagnostics))
        return typed;

    Instance root{.definition = &function,
                  .dialect = decoration.dialect.value_or(Dialect::Numba),
                  .declaredResult = request.result,
                  .isKernel = decoration.kind == KernelKind::Kernel};
    for (std::size_t i = 0; i < request.parameters.size(); ++i)
        root.parameters.push_back({function.parameters[i].text, request.parameters[i]});
    world.stepsLeft = std::max<std::int64_t>(world.stepsLeft, 100'000);
    const std::size_t functions = module.functions.size();
    const std::size_t arrays = module.arrays.size();
    for (const std::string& code : decoration.linkedCode)
        addLinkedCode(module, code);
    PrecisionUses ownUses;
    // Gives the returned local arrays that cannot stay local.
    const auto build = [&](const std::vector<SourceSpan>& onHeap) {
        module.functions.resize(functions);
        module.arrays.resize(arrays);
        Builder builder(world, module, onHeap);
        const Instance& instance = builder.instantiate(root);
        const int typedRoot = instance.failed ? -1 : instance.function;
        std::vector<SourceSpan> unplaced = moveReturnedArraysToCallers(module, typedRoot);
        typed.diagnostics = instance.diagnostics;
        ownUses = std::move(builder.precisionUses());
        typed.types = builder.takeTypes();
        typed.function = builder.finish(typedRoot);
        return unplaced;
    };
    if (const std::vector<SourceSpan> unplaced = build({}); !unplaced.empty()) {
        const bool allocated = build(unplaced).empty() && typed.function >= 0;
        if (!allocated)
            (void)build({});
        for (const SourceSpan& span : unplaced)
            typed.diagnostics.push_back(
                {.severity = Severity::Warning,
                 .code = codes::kArrayEscapes,
                 .file = world.units[span.file].source.path,
                 .span = span,
                 .message = fmt::format(
                     "this local array is returned and kept while the function is called again, so {}",
                     allocated ? "each call allocates it on the heap, which is slow" : "the next call overwrites it"),
                 .help = "declare the array in the caller and pass it in, or return a tuple"});
    }
    if (const SourceSpan& span = function.span; function.assumed != nullptr)
        typed.diagnostics.push_back(assumptionWarning(world, *function.assumed, function.name, {},
                                                      {span.line, span.column, span.line, span.column + 3, span.file}));
    if (std::ranges::any_of(typed.diagnostics,
                            [](const Diagnostic& found) { return found.code == codes::kFloat64Promotion; })) {
        std::vector<PrecisionUses> uses = m_state->usesOfSignatures();
        uses.push_back(std::move(ownUses));
        dropHarmfulFixes(typed.diagnostics, uses);
    }
    tidyDiagnostics(typed.diagnostics);
    typed.options.flushToZero = root.dialect != Dialect::Numba;
    return typed;
}
} // namespace ks::sema
