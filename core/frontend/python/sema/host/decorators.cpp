#include "core/frontend/python/sema/host/decorators.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/name_use.h"
#include "core/frontend/python/syntax/parser.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;
using Role = Decoration::Role;

bool isSwitchedOn(const Arguments& arguments, std::string_view name)
{
    const Value* value = arguments.find(name);
    return value != nullptr && value->truth() == true && value->text != "never";
}

bool isWellFormedType(const Value& type)
{
    return type.is(Kind::Type) && std::all_of(type.items.begin(), type.items.end(), isWellFormedType);
}

/// Turns one decorator call into a Decoration.
class DecoratorReader {
public:
    DecoratorReader(const Arguments& arguments, const SourceSpan& span, Scope& scope, World& world)
        : m_arguments(arguments), m_span(span), m_scope(scope), m_world(world)
    {
    }

    std::optional<Decoration> read(const std::string& path)
    {
        m_result.role = Role::Entry;
        m_result.dialect = Dialect::Numba;
        if (path == "cuda.jit") {
            readCudaJit();
        } else if (path == "numba.jit" || path == "numba.njit" || path == "numba.register_jitable") {
            m_result.role = Role::Device;
        } else if (path == "numba.vectorize" || path == "numba.guvectorize") {
            readVectorize(path == "numba.guvectorize");
        } else if (path == "cuda.declare_device") {
            addSignature(m_arguments.find(1, "sig") != nullptr ? *m_arguments.find(1, "sig") : Value{});
            readLinked();
            if (const Value* abi = m_arguments.find("abi"); abi != nullptr && abi->text == "c")
                m_result.texts["plain"] = "";
        } else if (path == "cupy.fuse") {
            m_result.kind = KernelKind::Ufunc;
            m_result.dialect = Dialect::CupyNumpy;
            m_result.texts["fused"] = "";
        } else if (path == "cuda.reduce") {
            m_result.kind = KernelKind::Reduction;
        } else if (path == "jit.rawkernel") {
            readRawKernel();
        } else if (path == "cupy.vectorize") {
            readCupyVectorize();
        } else {
            return std::nullopt;
        }
        return std::move(m_result);
    }

private:
    void refuse(std::string message, std::string help)
    {
        m_result.problems.push_back({.code = codes::kBadDecorator,
                                     .file = m_scope.unit->source.path,
                                     .span = m_span,
                                     .message = std::move(message),
                                     .help = std::move(help)});
    }

    void addSignature(Value signature)
    {
        const std::string spelling = signature.is(Kind::Text) ? " '" + signature.text + "'" : "";
        if (signature.is(Kind::Text)) {
            Scope& types = m_world.newScope(*m_scope.unit, nullptr);
            types.starImports = {"numba"};
            auto expr = syntax::parseExpression(signature.text);
            // Evaluating a lambda would leave a function pointing into this short-lived tree.
            const bool plain = expr && signature.text.find("lambda") == std::string::npos;
            signature = plain ? Evaluator(m_world).evaluate(*expr, types) : Value{};
        }
        if (signature.is(Kind::Type))
            signature = Value::tuple({signature});
        if (signature.is(Kind::Tuple)) {
            signature.kind = Kind::Signature;
            std::vector<Value>& types = signature.items.edit();
            types.insert(types.begin(), Value::none());
        }
        if (signature.is(Kind::Signature) &&
            std::all_of(signature.items.begin() + 1, signature.items.end(), isWellFormedType))
            m_result.signatures.push_back(std::move(signature));
        else
            refuse("the signature" + spelling + " is not understood",
                   "write it with Numba's types, as in \"void(float32[:], int32)\", or leave it out");
    }

    void readSignatures(const Value* given)
    {
        if (given == nullptr || given->is(Kind::Function) || given->is(Kind::None))
            return;
        const bool several = given->is(Kind::Tuple) && !given->items.empty() && !given->items[0].is(Kind::Type);
        if (!several && given->text != "list")
            return addSignature(*given);
        for (const Value& signature : given->items)
            addSignature(signature);
    }

    void readCudaJit()
    {
        readSignatures(m_arguments.find(0, "func_or_sig"));
        if (isSwitchedOn(m_arguments, "device"))
            m_result.role = Role::Device;
        m_result.forceInline = isSwitchedOn(m_arguments, "inline") || isSwitchedOn(m_arguments, "forceinline");
        m_result.options.fastMath = isSwitchedOn(m_arguments, "fastmath");
        m_result.options.debug = isSwitchedOn(m_arguments, "debug");
        if (const Value* registers = m_arguments.find("max_registers"))
            m_result.options.maxRegisters = static_cast<int>(registers->integer().value_or(0));
        if (const Value* bounds = m_arguments.find("launch_bounds")) {
            Shape numbers = shapeOf(*bounds).value_or(Shape{});
            numbers.resize(2);
            m_result.maxThreads = static_cast<int>(numbers[0]);
            m_result.minBlocks = static_cast<int>(numbers[1]);
        }
        readLinked();
    }

    void readLinked()
    {
        const Value* given = m_arguments.find("link");
        if (given == nullptr || given->is(Kind::None))
            return;
        for (const Value& item : given->is(Kind::Tuple) ? given->items : Items{*given}) {
            const std::string path = std::filesystem::path(m_scope.unit->source.path).parent_path() / item.text;
            const bool isSource = item.is(Kind::Text) && item.text.ends_with(".cu");
            const std::optional<std::string> code = item.isObject("source")      ? item.items[0].text
                                                    : isSource && m_world.reader ? m_world.reader(path)
                                                                                 : std::nullopt;
            if (code)
                m_result.linkedCode.push_back(*code);
            else if (isSource)
                refuse(fmt::format("the linked file '{}' cannot be read", item.text), "put it beside this file");
            else
                refuse("link= names something other than a .cu file whose name is a constant",
                       "link the CUDA C++ source rather than PTX or an object, by a plain name");
        }
    }

    void readVectorize(bool general)
    {
        m_result.kind = general ? KernelKind::Gufunc : KernelKind::Ufunc;
        m_result.options.fastMath = isSwitchedOn(m_arguments, "fastmath");
        const Value* first = m_arguments.find(0, general ? "ftylist" : "ftylist_or_function");
        const Value* layout = general ? m_arguments.find(1, "signature") : nullptr;
        if (general && layout == nullptr)
            std::swap(first, layout);
        readSignatures(first);
        if (layout != nullptr && layout->is(Kind::Text))
            m_result.layout = layout->text;
        else if (general)
            refuse("@guvectorize needs a layout that is a constant string", "add one such as \"(n)->(n)\"");
        if (const Value* identity = m_arguments.find("identity"); identity != nullptr && identity->is(Kind::Number))
            m_result.texts["identity"] = numberText(identity->number);
        if (const Value* writable = m_arguments.find("writable_args")) {
            for (const Value& item : writable->items)
                m_result.texts["writable:" + toText(item).value_or("")] = "";
        }
    }

    void readRawKernel()
    {
        const Value* mode = m_arguments.find("mode");
        if (mode != nullptr && mode->text != "cuda" && mode->text != "numpy")
            refuse("the mode is neither 'cuda' nor 'numpy'", "write one of the two");
        m_result.dialect = mode != nullptr && mode->text == "numpy" ? Dialect::CupyNumpy : Dialect::CupyCuda;
        if (isSwitchedOn(m_arguments, "device")) {
            m_result.role = Role::Device;
            m_result.dialect.reset();
        }
    }

    void readCupyVectorize()
    {
        m_result.kind = KernelKind::Ufunc;
        m_result.dialect = Dialect::CupyNumpy;
        if (const Value* excluded = m_arguments.find("excluded")) {
            for (const Value& item : iterate(*excluded).value_or(std::vector<Value>()))
                m_result.texts["excluded:" + toText(item).value_or("")] = "";
        }
        const Value* types = m_arguments.find(1, "otypes");
        if (types == nullptr || types->is(Kind::None))
            return;
        const Value& type = types->items.size() == 1 ? types->items[0] : *types;
        const auto lettered = std::ranges::find_if(
            numberTypes(), [&type](DType dtype) { return type.text == std::string(1, traitsOf(dtype).letter); });
        const auto element = lettered != numberTypes().end() ? ElementType{*lettered} : type.elementType();
        if (element)
            m_result.texts["otypes"] = dtypeName(element->dtype);
        else
            refuse("otypes must name one dtype", "write otypes=[cupy.float32], or leave it out");
    }

    const Arguments& m_arguments;
    SourceSpan m_span;
    Scope& m_scope;
    World& m_world;
    Decoration m_result;
};

Value decorate(const FunctionDef& plain, Decoration decoration, World& world, bool listed)
{
    FunctionDef& function = world.functions.emplace_back(plain);
    if (plain.decoration.role == Role::Plain)
        decoration.problems.insert(decoration.problems.end(), plain.decoration.problems.begin(),
                                   plain.decoration.problems.end());
    // A @cuda.jit function that returns something can only be called from a kernel.
    if (decoration.kind == KernelKind::Kernel && decoration.role == Role::Entry &&
        (plain.lambdaBody != nullptr || returnsValue(plain.body)))
        decoration.role = Role::Device;
    function.decoration = std::move(decoration);
    if (listed && function.decoration.role == Role::Entry && function.span.file == 0 && world.entries.size() < 4096)
        world.entries.push_back(&function);
    return {.kind = Kind::Function, .function = &function};
}

std::optional<Value> makeTextKernel(const std::string& path, const Arguments& arguments, const SourceSpan& span,
                                    World& world)
{
    struct Constructor {
        KernelKind kind;
        std::vector<std::string> parameters;
    };
    static const std::map<std::string, Constructor> constructors = {
        {"cupy.RawKernel", {KernelKind::Kernel, {"code", "name", "options"}}},
        {"cupy.RawModule", {KernelKind::Kernel, {"code"}}},
        {"cupy.ElementwiseKernel", {KernelKind::CupyElementwise, {"in_params", "out_params", "operation", "name"}}},
        {"cupy.ReductionKernel",
         {KernelKind::CupyReduction,
          {"in_params", "out_params", "map_expr", "reduce_expr", "post_map_expr", "identity", "name", "reduce_type"}}}};
    const auto found = constructors.find(path);
    if (found == constructors.end())
        return std::nullopt;
    KernelInfo kernel{.kind = found->second.kind, .dialect = Dialect::CudaCpp, .span = span};
    auto named = arguments.keywords;
    for (std::size_t i = 0; i < std::min(arguments.positional.size(), found->second.parameters.size()); ++i)
        named.emplace_back(found->second.parameters[i], arguments.positional[i]);
    for (const auto& [name, given] : named) {
        const Value value = given.is(Kind::Tuple) ? callTextMethod("\n", "join", {{given}}) : given;
        if (const auto text = toText(value))
            kernel.texts[name] = *text;
        else if (value.is(Kind::Unknown))
            kernel.texts["unknown"] = name;
        if (name == "code" || name == "operation" || name == "map_expr")
            kernel.codeLine = value.span.line;
    }
    kernel.name = kernel.texts.contains("name") ? kernel.texts["name"] : "";
    const auto sameKernel = [&kernel](const KernelInfo& other) { return other.span == kernel.span; };
    const auto index =
        std::find_if(world.textKernels.begin(), world.textKernels.end(), sameKernel) - world.textKernels.begin();
    if (static_cast<std::size_t>(index) == world.textKernels.size())
        world.textKernels.push_back(std::move(kernel));
    return Value::object("text_kernel", {Value::ofInteger(index)});
}

std::string declaredTypeText(const DeclaredType& type)
{
    if (type.rank < 0)
        return std::string(dtypeName(type.element.dtype));
    const Layout layout = !type.order ? Layout::Any : type.order == Order::C ? Layout::C : Layout::F;
    return ir::typeName(ir::Type::array(type.element.dtype, type.rank, layout));
}

bool hasDecoratedFunction(std::span<const syntax::Stmt> block)
{
    return std::any_of(block.begin(), block.end(), [](const syntax::Stmt& stmt) {
        return !stmt.decorators.empty() || hasDecoratedFunction(stmt.body) || hasDecoratedFunction(stmt.orElse);
    });
}

bool isKernelMaker(const syntax::Expr& expr)
{
    return (expr.kind == syntax::Expr::Kind::Name || expr.kind == syntax::Expr::Kind::Attribute) &&
           isOneOf(expr.text, {"jit", "rawkernel", "vectorize", "guvectorize", "reduce", "fuse", "RawKernel",
                               "RawModule", "ElementwiseKernel", "ReductionKernel"});
}
} // namespace

bool mayDefineKernels(std::span<const syntax::Stmt> block)
{
    return hasDecoratedFunction(block) || anyExpression(block, true, isKernelMaker);
}

std::optional<Value> callDecorator(const Value& callee, const Arguments& arguments, const SourceSpan& span,
                                   Scope& scope, World& world, bool listed)
{
    const Value* first = arguments.find(0, "pyfunc");
    const FunctionDef* target = first != nullptr && first->is(Kind::Function) ? first->function : nullptr;
    if (callee.isObject("decorator"))
        return target != nullptr ? decorate(*target, callee.function->decoration, world, listed) : Value{};
    if (callee.isObject("overload") && target != nullptr) {
        if (listed)
            world.overloads.push_back({callee.items[0], callee.items[1].text == "overload" ? first->function : nullptr,
                                       callee.items[2].truth() == true, span});
        return *first;
    }
    if (!callee.is(Kind::Symbol))
        return std::nullopt;
    if (const std::string name = callee.text.substr(callee.text.rfind('.') + 1);
        (callee.text.starts_with("numba.") || callee.text.starts_with("cuda.")) && first != nullptr &&
        isOneOf(name, {"overload", "lower", "lower_builtin", "type_callable"})) {
        const Value* device = arguments.find("target");
        return Value::object("overload",
                             {*first, Value::ofText(name),
                              Value::ofBool(device != nullptr ? device->text != "cpu" : callee.text[0] == 'c')});
    }
    if (span.file == 0 && listed) {
        if (auto kernel = makeTextKernel(callee.text, arguments, span, world))
            return kernel;
    }
    auto decoration = DecoratorReader(arguments, span, scope, world).read(callee.text);
    if (!decoration)
        return std::nullopt;
    if (callee.text == "cuda.declare_device") {
        Value declared = Value::object("declared function");
        const Value* name = arguments.find(0, "name");
        if (name == nullptr || !name->is(Kind::Text) || name->text.empty() ||
            !std::ranges::all_of(name->text,
                                 [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }))
            return Value::unknown("its name is not a constant identifier");
        declared.function =
            &world.functions.emplace_back(FunctionDef{.name = name->text, .decoration = std::move(*decoration)});
        return declared;
    }
    if (target != nullptr)
        return decorate(*target, std::move(*decoration), world, listed);
    Value decorator = Value::object("decorator");
    decorator.function = &world.functions.emplace_back(FunctionDef{.decoration = std::move(*decoration)});
    return decorator;
}

std::optional<Signature> publicSignature(const Value& signature)
{
    Signature result;
    for (const Value& parameter : std::span(signature.items).subspan(1)) {
        if (!parameter.type)
            return std::nullopt;
        result.parameters.push_back(*parameter.type);
        result.text += (result.text.empty() ? "" : ", ") + declaredTypeText(*parameter.type);
    }
    if (signature.items[0].type)
        result.result = *signature.items[0].type;
    result.text = fmt::format("{}({})", result.result ? declaredTypeText(*result.result) : "void", result.text);
    return result;
}
} // namespace ks::sema::host
