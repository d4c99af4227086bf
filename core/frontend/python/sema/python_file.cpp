#include "core/frontend/python/sema/python_file.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/advice.h"
#include "core/frontend/python/sema/guess_parameters.h"
#include "core/frontend/python/sema/host/decorators.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/name_use.h"
#include "core/frontend/python/syntax/parser.h"

#include <algorithm>
#include <fmt/core.h>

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
} // namespace

struct PythonFile::State {
    World world;
    Outline outline;
    std::map<std::string, const FunctionDef*> kernels;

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
            const FunctionDef& function = **entry;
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
    outline.definitions = world.definitions;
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
    Builder builder(world, module);
    const Instance& instance = builder.instantiate(std::move(root));
    typed.diagnostics = instance.diagnostics;
    tidyDiagnostics(typed.diagnostics);
    typed.types = builder.takeTypes();
    typed.function = builder.finish(instance.failed ? -1 : instance.function);
    typed.options.flushToZero = instance.dialect != Dialect::Numba;
    return typed;
}
} // namespace ks::sema
