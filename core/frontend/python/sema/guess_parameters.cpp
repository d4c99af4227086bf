#include "core/frontend/python/sema/guess_parameters.h"

#include "core/frontend/python/sema/host/constants.h"

#include <algorithm>
#include <set>

namespace ks::sema {
namespace {
using syntax::Expr;

constexpr int kMaxGuessedCalls = 64;

/// What the surroundings need of an expression.
enum class Need : std::uint8_t { Anything, Integer, Complex };

class ParameterGuesser {
public:
    ParameterGuesser(const FunctionDef& function, int& budget) : m_function(function), m_budget(budget)
    {
        for (const Expr& parameter : function.parameters) {
            m_views[parameter.text] = {m_guesses.size(), 0};
            m_guesses.push_back({.name = parameter.text, .span = parameter.span});
        }
    }

    std::vector<ParameterInfo> run()
    {
        // A second pass knows which local names ended up as indices, which tells of scalars and named elements.
        const auto isScalar = [](const ParameterInfo& guess) { return guess.guessedRank < 0; };
        for (int pass = 0;
             pass <
             (m_views.size() > m_guesses.size() || std::any_of(m_guesses.begin(), m_guesses.end(), isScalar) ? 2 : 1);
             ++pass) {
            visit(m_function.body);
            if (m_function.lambdaBody != nullptr)
                visit(*m_function.lambdaBody, Need::Anything);
        }
        return std::move(m_guesses);
    }

private:
    /// A parameter with some of its axes indexed away.
    struct View {
        std::size_t parameter = 0;
        int axes = 0;
    };

    [[nodiscard]] std::optional<View> viewOf(const Expr& expr) const
    {
        if (expr.kind == Expr::Kind::Name) {
            const auto found = m_views.find(expr.text);
            return found == m_views.end() ? std::nullopt : std::optional(found->second);
        }
        auto view = expr.kind == Expr::Kind::Subscript ? viewOf(expr.items[0]) : std::nullopt;
        if (view)
            view->axes += countAxes(expr.items[1], false);
        return view;
    }

    [[nodiscard]] int countAxes(const Expr& index, bool slices) const
    {
        if (const auto found = m_tuples.find(index.text); index.kind == Expr::Kind::Name && found != m_tuples.end())
            return found->second;
        const auto counts = [slices](const Expr& item) {
            return item.kind != Expr::Kind::String && (slices || item.kind != Expr::Kind::Slice);
        };
        return static_cast<int>(index.kind == Expr::Kind::Tuple
                                    ? std::count_if(index.items.begin(), index.items.end(), counts)
                                    : counts(index));
    }

    void use(const Expr& array, int rank, bool written = false, const std::optional<ElementType>& element = {})
    {
        const auto view = viewOf(array);
        if (!view)
            return;
        ParameterInfo& guess = m_guesses[view->parameter];
        guess.guessedRank = std::max(guess.guessedRank, rank < 0 ? -1 : view->axes + rank);
        guess.guessedWritten = guess.guessedWritten || written;
        if (element && !guess.guessedElement)
            guess.guessedElement = element;
    }

    [[nodiscard]] Value resolve(const Expr& callee) const
    {
        if (callee.kind == Expr::Kind::Attribute)
            return host::attribute(resolve(callee.items[0]), callee.text);
        return callee.kind == Expr::Kind::Name ? m_function.scope->lookup(callee.text).value_or(Value{}) : Value{};
    }

    void visitCall(const Expr& call, Need need)
    {
        const Value callee = resolve(call.items[0]);
        const std::span arguments = std::span(call.items).subspan(1);
        const std::string_view name = callee.is(Value::Kind::Symbol) ? std::string_view(callee.text) : "";
        if (callee.is(Value::Kind::Function) && --m_budget > 0 && callee.function != &m_function) {
            const std::vector<ParameterInfo> inner = ParameterGuesser(*callee.function, m_budget).run();
            for (std::size_t i = 0; i < std::min(inner.size(), arguments.size()); ++i)
                use(arguments[i], inner[i].guessedRank, inner[i].guessedWritten, inner[i].guessedElement);
        } else if (name.find("atomic") != std::string_view::npos && arguments.size() > 1) {
            const bool counts = arguments.back().kind == Expr::Kind::Integer;
            use(arguments[0], countAxes(arguments[1], true), true,
                counts ? std::optional(ElementType{name.ends_with("c") ? DType::U32 : DType::I32}) : std::nullopt);
            visit(arguments[1], Need::Integer);
        } else if (name.find("xoroshiro") != std::string_view::npos && !arguments.empty()) {
            use(arguments[0], 1, true, randomStateType());
        }
        for (const Expr& argument : arguments) {
            if (name == "len" || name == "enumerate" || name == "zip")
                use(argument, &argument == arguments.data() || name == "zip" ? 1 : -1);
            const bool keeps = name == "min" || name == "max";
            visit(argument, name.ends_with("range")      ? Need::Integer
                            : name.starts_with("cmath.") ? Need::Complex
                            : keeps                      ? need
                                                         : Need::Anything);
        }
        visit(call.items[0], Need::Anything);
    }

    void visitSubscript(const Expr& expr)
    {
        const Expr& base = expr.items[0];
        if (base.kind == Expr::Kind::Attribute && (base.text == "shape" || base.text == "strides") &&
            expr.items[1].text.size() == 1 && expr.items[1].kind == Expr::Kind::Integer)
            use(base.items[0], expr.items[1].text[0] - '0' + 1);
        use(base, countAxes(expr.items[1], true));
        visit(base, Need::Anything);
        visit(expr.items[1], Need::Integer);
    }

    [[nodiscard]] bool isIndexLike(const Expr& expr) const
    {
        return expr.kind == Expr::Kind::Name
                   ? m_integers.contains(expr.text)
                   : expr.kind == Expr::Kind::Binary && expr.text != "/" && isIndexLike(expr.items[0]);
    }

    void visit(const Expr& expr, Need need)
    {
        if (need != Need::Anything)
            use(expr, -1, false, ElementType{need == Need::Integer ? DType::I32 : DType::C64});
        if (need == Need::Integer && expr.kind == Expr::Kind::Name)
            m_integers.insert(expr.text);
        if (expr.kind == Expr::Kind::Call)
            return visitCall(expr, need);
        if (expr.kind == Expr::Kind::Subscript)
            return visitSubscript(expr);
        if (expr.kind == Expr::Kind::Attribute) {
            if (expr.text == "size" || expr.text == "shape" || expr.text == "dtype")
                use(expr.items[0], 1);
            need =
                expr.text == "real" || expr.text == "imag" || expr.text == "conjugate" ? Need::Complex : Need::Anything;
        } else if (expr.kind == Expr::Kind::Compare) {
            need = std::any_of(expr.items.begin(), expr.items.end(),
                               [this](const Expr& item) { return isIndexLike(item); })
                       ? Need::Integer
                       : Need::Anything;
        } else if (expr.kind == Expr::Kind::Binary && (expr.text == "<<" || expr.text == ">>" || expr.text == "^" ||
                                                       expr.text == "&" || expr.text == "|")) {
            need = Need::Integer;
        } else if (expr.kind == Expr::Kind::Conditional || expr.kind == Expr::Kind::BoolOp || need == Need::Complex) {
            need = Need::Anything;
        }
        for (const Expr& item : expr.items)
            visit(item, need);
    }

    void assign(const Expr& target, const Expr& value)
    {
        if (target.kind == Expr::Kind::Subscript)
            use(target.items[0], countAxes(target.items[1], true), true);
        if (target.kind == Expr::Kind::Tuple && value.kind == Expr::Kind::Attribute && value.text == "shape")
            use(value.items[0], static_cast<int>(target.items.size()));
        const bool paired = value.kind == Expr::Kind::Tuple && value.items.size() == target.items.size();
        for (std::size_t i = 0; target.kind == Expr::Kind::Tuple && i < target.items.size(); ++i)
            assign(target.items[i], paired ? value.items[i] : Expr{});
        if (target.kind == Expr::Kind::Name) {
            if (const auto view = viewOf(value))
                m_views.insert({target.text, *view});
            if (value.kind == Expr::Kind::Call && value.items.size() == 2 && value.items[0].text == "grid" &&
                value.items[1].text.size() == 1)
                m_tuples[target.text] = std::clamp(value.items[1].text[0] - '0', 1, 3);
        }
        visit(target, Need::Anything);
        visit(value, isIndexLike(target) ? Need::Integer : Need::Anything);
    }

    void visit(std::span<const syntax::Stmt> block)
    {
        using Kind = syntax::Stmt::Kind;
        for (const syntax::Stmt& stmt : block) {
            if (stmt.kind == Kind::For) {
                use(stmt.exprs[1], 1);
                if (stmt.exprs[1].kind == Expr::Kind::Call && stmt.exprs[1].items[0].text == "range")
                    m_integers.insert(stmt.exprs[0].text);
            }
            if (stmt.kind == Kind::Assign || stmt.kind == Kind::AugmentedAssign) {
                for (std::size_t i = 0; i + 1 < stmt.exprs.size(); ++i)
                    assign(stmt.exprs[i], stmt.exprs.back());
            } else {
                for (const Expr& expr : stmt.exprs)
                    visit(expr, Need::Anything);
            }
            visit(stmt.body);
            visit(stmt.orElse);
        }
    }

    const FunctionDef& m_function;
    int& m_budget;
    std::vector<ParameterInfo> m_guesses;
    std::map<std::string, View> m_views;
    std::map<std::string, int> m_tuples; ///< Names that hold a whole index, by its length.
    std::set<std::string> m_integers;
};
} // namespace

std::vector<ParameterInfo> guessParameters(const FunctionDef& function)
{
    int budget = kMaxGuessedCalls;
    std::vector<ParameterInfo> guesses = ParameterGuesser(function, budget).run();
    const std::vector<Value>& signatures = function.decoration.signatures;
    for (std::size_t i = 0; i < guesses.size(); ++i) {
        ParameterInfo& guess = guesses[i];
        if (const auto fallback = function.defaults.find(guess.name);
            fallback != function.defaults.end() && fallback->second.is(Value::Kind::Number))
            guess.defaultValue = numberText(fallback->second.number);
        if (!signatures.empty() && i + 1 < signatures[0].items.size() && signatures[0].items[i + 1].type) {
            guess.guessedRank = signatures[0].items[i + 1].type->rank;
            guess.guessedElement = signatures[0].items[i + 1].type->element;
        }
    }
    return guesses;
}
} // namespace ks::sema
