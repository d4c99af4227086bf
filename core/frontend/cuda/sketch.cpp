#include "core/frontend/cuda/sketch_expressions.h"
#include "core/ir/build.h"

#include <algorithm>
#include <utility>

namespace ks::cpp {
namespace {
using Kind = ir::Stmt::Kind;

constexpr std::size_t kLongestSketchedKernel = 100'000;

class StatementSketcher {
public:
    explicit StatementSketcher(SketchScope& scope) : m_scope(scope) {}

    ir::Block block(TokenView tokens)
    {
        return nested([&] {
            while (!tokens.empty())
                statement(tokens);
        });
    }

    void declare(const std::string& name, const ir::Type& type)
    {
        m_scope.names.emplace_back(name, ir::addVariable(m_scope.function, name, type));
    }

private:
    /// What `emit` emits, with the names that it declares forgotten afterwards.
    ir::Block nested(const std::function<void()>& emit)
    {
        const SketchLevel level(m_scope);
        ir::Block code;
        ir::Block* outer = std::exchange(m_scope.block, &code);
        const std::size_t names = m_scope.names.size();
        emit();
        m_scope.names.resize(names);
        m_scope.block = outer;
        return code;
    }

    void append(ir::Block code) const { std::ranges::move(code, std::back_inserter(*m_scope.block)); }

    static TokenView takeGroup(TokenView& rest)
    {
        if (rest.empty() || !isOneOf(rest[0], {"(", "{"}))
            throw BeyondSketch();
        const TokenView inside = insideGroup(rest, 0);
        rest = rest.subspan(afterGroup(rest, 0));
        return inside;
    }

    static TokenView takeUntilSemicolon(TokenView& rest)
    {
        std::size_t end = 0;
        while (end < rest.size() && rest[end] != ";")
            end = isOneOf(rest[end], {"(", "[", "{"}) ? afterGroup(rest, end) : end + 1;
        const TokenView tokens = rest.first(end);
        rest = rest.subspan(std::min(end + 1, rest.size()));
        return tokens;
    }

    ir::Expr condition(TokenView tokens)
    {
        return tokens.empty()
                   ? ir::boolean(true)
                   : sketchConversion(m_scope, sketchExpression(m_scope, tokens), ir::Type::scalar(DType::Bool));
    }

    /// It starts with a type and goes on to a name.
    [[nodiscard]] bool isDeclaration(TokenView tokens) const
    {
        if (!tokens[0].isWord() || m_scope.find(tokens[0].text) >= 0)
            return false;
        std::size_t at = afterAttribute(tokens, 0) > 0 ? afterAttribute(tokens, 0) : 1;
        while (at < tokens.size() && isOneOf(tokens[at], {"::", "<", "*", "&", "&&"}))
            at = tokens[at] == "<" ? afterGroup(tokens, at) : at + (tokens[at] == "::" ? 2 : 1);
        return at < tokens.size() && tokens[at].isWord();
    }

    void declaration(TokenView tokens)
    {
        std::optional<Type> base;
        const auto equals = static_cast<std::size_t>(std::find(tokens.begin(), tokens.end(), "=") - tokens.begin());
        for (const TokenView part : splitAt(tokens, ",", hasToken(tokens.first(equals), {"<"}))) {
            // After the first, a declarator has no type of its own.
            Tokens words = base ? tokenize("int") : Tokens();
            words.insert(words.end(), part.begin(), part.end());
            const auto head = TokenView(words.begin(), std::find(words.begin(), words.end(), "="));
            const Declarator read = m_scope.file.types().read(words);
            if (read.name == nullptr || hasToken(head, {"&", "&&"}))
                throw BeyondSketch();
            Type type = base.value_or(read.type);
            type.pointers = read.type.pointers;
            base = type;
            const bool isPlain = read.extents.empty() && !hasToken(tokens.first(equals), {"__shared__"});
            const TokenView direct = head.subspan(std::min<std::size_t>(read.name - head.data() + 1, head.size()));
            const TokenView initialiser = isPlain && !direct.empty() ? insideGroup(direct, 0) : read.initialiser;
            ir::Expr value = initialiser.empty() || !isPlain ? opaqueValue() : sketchExpression(m_scope, initialiser);
            const bool follows = type.base == "auto" || (type.pointers == 0 && !type.element && value.type.isArray());
            const ir::Type sketched = !isPlain ? opaqueValue().type : follows ? value.type : sketchType(type);
            value = sketchConversion(m_scope, std::move(value), sketched);
            // A shared variable is whatever another thread last made it, so it gets no variable.
            if (!isPlain) {
                m_scope.names.emplace_back(read.name->text, -1);
                continue;
            }
            declare(read.name->text, sketched);
            m_scope.emit(ir::assign(m_scope.names.back().second, std::move(value)));
        }
    }

    void simple(TokenView tokens)
    {
        if (tokens.empty() || isOneOf(tokens[0], {"using", "typedef", "static_assert", "namespace"}))
            return;
        if (isDeclaration(tokens))
            declaration(tokens);
        else
            m_scope.emit(ir::evaluate(sketchExpression(m_scope, tokens)));
    }

    /// In IR, `continue` would skip the increment. So the increment comes first, on a copy of the counter.
    static void incrementFirst(ir::Function& function, ir::Block& before, ir::Stmt& loop, ir::Block increment)
    {
        for (ir::Stmt& stmt : increment) {
            if (stmt.kind != Kind::Assign || function.variables[stmt.target].temporary)
                continue;
            const int counter = stmt.target;
            const int next = ir::addVariable(function, "next", function.variables[counter].type, true);
            const auto rename = [=](ir::Expr& part) {
                part.index = part.op == ir::Op::Variable && part.index == counter ? next : part.index;
            };
            ir::forEachNode(loop.args[0], rename);
            before.push_back(ir::assign(next, ir::variable(function, counter)));
            loop.body.insert(loop.body.begin(), ir::assign(counter, ir::variable(function, next)));
            ir::forEachNode(stmt.args[0], rename);
            loop.body.insert(loop.body.begin() + 1, ir::assign(next, std::move(stmt.args[0])));
        }
    }

    void loop(TokenView test, TokenView increment, TokenView& rest)
    {
        ir::Stmt made{.kind = Kind::While};
        made.body = nested([&] { made.args.push_back(condition(test)); });
        if (!made.body.empty()) {
            made.body.push_back(
                ir::ifElse(std::exchange(made.args[0], ir::boolean(true)), {}, {ir::statement(Kind::Break)}));
        }
        std::ranges::move(nested([&] { statement(rest); }), std::back_inserter(made.body));
        ir::Block step = nested([&] { simple(increment); });
        bool continues = false;
        ir::forEachStmt(made.body, [&](const ir::Stmt& stmt) { continues |= stmt.kind == Kind::Continue; });
        if (continues)
            incrementFirst(m_scope.function, *m_scope.block, made, std::move(step));
        else
            std::ranges::move(step, std::back_inserter(made.body));
        m_scope.emit(std::move(made));
    }

    void statement(TokenView& rest)
    {
        if (rest.empty() || isOneOf(rest[0], {"goto", "switch", "asm", "__asm__", "struct", "union", "class", "enum"}))
            throw BeyondSketch();
        const Token& first = rest[0];
        if (first == "{")
            return append(block(takeGroup(rest)));
        if (!isOneOf(first, {"if", "for", "while", "do", "return", "break", "continue", "_Pragma"}))
            return simple(takeUntilSemicolon(rest));
        rest = rest.subspan(rest.size() > 1 && rest[1] == "constexpr" ? 2 : 1);
        if (first == "if") {
            ir::Expr test = condition(takeGroup(rest));
            ir::Block body = nested([&] { statement(rest); });
            const bool hasElse = !rest.empty() && rest[0] == "else";
            rest = rest.subspan(hasElse ? 1 : 0);
            m_scope.emit(
                ir::ifElse(std::move(test), std::move(body), hasElse ? nested([&] { statement(rest); }) : ir::Block()));
        } else if (first == "for") {
            TokenView head = takeGroup(rest);
            if (std::count(head.begin(), head.end(), ";") != 2)
                throw BeyondSketch();
            append(nested([&] {
                simple(takeUntilSemicolon(head));
                const TokenView test = takeUntilSemicolon(head);
                loop(test, head, rest);
            }));
        } else if (first == "while") {
            loop(takeGroup(rest), {}, rest);
        } else if (first == "do") {
            ir::Stmt made = ir::statement(Kind::While, {ir::boolean(true)});
            made.body = nested([&] {
                statement(rest);
                rest = rest.subspan(rest.empty() ? 0 : 1);
                ir::Expr test = condition(takeGroup(rest));
                m_scope.emit(ir::ifElse(std::move(test), {}, {ir::statement(Kind::Break)}));
            });
            m_scope.emit(std::move(made));
        } else if (first == "_Pragma") {
            (void)takeGroup(rest);
        } else {
            simple(takeUntilSemicolon(rest));
            m_scope.emit(ir::statement(first == "return"  ? Kind::Return
                                       : first == "break" ? Kind::Break
                                                          : Kind::Continue));
        }
    }

    SketchScope& m_scope;
};
} // namespace

std::optional<ir::Module> sketchKernel(const CudaFile& file, const Declaration& kernel,
                                       const std::vector<KernelParameter>& parameters, const NameLookup& templateValues)
{
    if (!kernel.body || kernel.body->size() > kLongestSketchedKernel || file.hidesPosition(kernel))
        return std::nullopt;
    SketchScope scope{file, templateValues, {.isKernel = true, .parameterCount = static_cast<int>(parameters.size())}};
    StatementSketcher sketcher(scope);
    for (const KernelParameter& parameter : parameters)
        sketcher.declare(parameter.label, sketchType(parameter.type));
    try {
        scope.function.body = sketcher.block(*kernel.body);
    } catch (const BeyondSketch&) {
        return std::nullopt;
    }
    return ir::Module{.functions = {std::move(scope.function)}};
}
} // namespace ks::cpp
