#include "core/frontend/python/sema/guess_parameters.h"

#include "core/frontend/python/sema/host/constants.h"

#include <algorithm>
#include <set>
#include <utility>

namespace ks::sema {
namespace {
using syntax::Expr;

constexpr int kMaxGuessedCalls = 200;
constexpr int kMaxGuessPasses = 4;

/// What the surroundings need of an expression. The first four are integers: any at all, one that is counted to or
/// compared with, one that is or shifts an index, and one that scales an index.
enum class Need : std::uint8_t { Whole, Count, Index, Factor, Complex, Anything };

bool wantsInteger(Need need)
{
    return need < Need::Complex;
}

/// What is known of a parameter, or of an item of one that is a tuple.
struct Evidence {
    ParameterInfo info;
    std::set<Need> needs;
    std::map<std::string, bool> fields; ///< Of records: whether each is an integer.
    std::vector<std::size_t> items;     ///< Of a tuple.
};

class ParameterGuesser {
public:
    ParameterGuesser(const FunctionDef& function, int& budget, Need result)
        : m_function(function), m_budget(budget), m_result(result)
    {
        for (const Expr& parameter : function.parameters) {
            m_views[parameter.text] = {m_evidence.size()};
            m_evidence.push_back({{.name = parameter.text, .span = parameter.span}});
        }
    }

    /// Each pass carries what is needed of a local name back to what it was computed from.
    void run()
    {
        for (std::size_t pass = 0, known = SIZE_MAX; pass < kMaxGuessPasses && known != m_needs.size(); ++pass) {
            known = pass == 0 ? SIZE_MAX : m_needs.size();
            visit(m_function.body);
            if (m_function.lambdaBody != nullptr)
                visit(*m_function.lambdaBody, m_result);
        }
    }

    [[nodiscard]] ParameterInfo conclude(std::size_t index) const
    {
        const Evidence& evidence = m_evidence[index];
        ParameterInfo info = evidence.info;
        for (const std::size_t item : info.guessedRank < 0 ? evidence.items : std::vector<std::size_t>())
            info.guessedItems.push_back(conclude(item));
        if (!evidence.fields.empty() && !info.guessedElement) {
            info.guessedRank = std::max(info.guessedRank, 0);
            ElementType& record = info.guessedElement.emplace(ElementType{DType::Record});
            for (const auto& [name, isInteger] : evidence.fields)
                record.fields.push_back({name, isInteger ? DType::I32 : DType::F32,
                                         std::exchange(record.recordSize, record.recordSize + 4)});
        }
        if (!evidence.needs.empty() && !info.guessedElement)
            info.guessedElement = {wantsInteger(*evidence.needs.begin()) ? DType::I32 : DType::C64};
        info.guessedRole = evidence.needs.contains(Need::Factor) ? IntegerRole::Step
                           : evidence.needs.contains(Need::Index) && !evidence.needs.contains(Need::Count)
                               ? IntegerRole::Position
                           : m_looksAhead ? IntegerRole::InnerLength
                                          : IntegerRole::Length;
        return info;
    }

private:
    /// A parameter with some of its axes indexed away, or one field of that.
    struct View {
        std::size_t evidence = 0;
        int axes = 0;
        std::string field;
    };

    static bool isArrayAttribute(const std::string& name)
    {
        return host::isOneOf(name, {"shape", "size", "dtype", "ndim", "strides", "T", "flat", "real", "imag",
                                    "itemsize", "nbytes", "ctypes", "value"});
    }

    [[nodiscard]] std::optional<View> viewOf(const Expr& expr) const
    {
        if (expr.kind == Expr::Kind::Name) {
            const auto found = m_views.find(expr.text);
            return found == m_views.end() ? std::nullopt : std::optional(found->second);
        }
        const bool isField = expr.kind == Expr::Kind::Attribute && !isArrayAttribute(expr.text);
        auto view = expr.kind == Expr::Kind::Subscript || isField ? viewOf(expr.items[0]) : std::nullopt;
        if (view && (isField || expr.items[1].kind == Expr::Kind::String))
            view->field = isField ? expr.text : expr.items[1].text;
        else if (view)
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

    /// Notes that the expression has `rank` more axes; a negative one tells nothing.
    Evidence* use(const Expr& array, int rank, bool written = false)
    {
        const auto view = viewOf(array);
        if (!view)
            return nullptr;
        Evidence& evidence = m_evidence[view->evidence];
        evidence.info.guessedRank =
            std::max(evidence.info.guessedRank, rank < 0 || view->axes + rank == 0 ? -1 : view->axes + rank);
        evidence.info.guessedWritten = evidence.info.guessedWritten || written;
        return &evidence;
    }

    void require(const Expr& expr, Need need)
    {
        if (need != Need::Anything && expr.kind == Expr::Kind::Name)
            m_needs.emplace(expr.text, need);
        const auto view = viewOf(expr);
        if (view && !view->field.empty())
            m_evidence[view->evidence].fields[view->field] |= wantsInteger(need);
        else if (view && need != Need::Anything)
            m_evidence[view->evidence].needs.insert(need);
    }

    [[nodiscard]] Value resolve(const Expr& callee) const
    {
        if (callee.kind == Expr::Kind::Attribute)
            return host::attribute(resolve(callee.items[0]), callee.text);
        return callee.kind == Expr::Kind::Name ? m_function.scope->lookup(callee.text).value_or(Value{}) : Value{};
    }

    /// Gives the argument what its parameter was found to need.
    void adopt(const Expr& argument, const ParameterGuesser& callee, std::size_t parameter)
    {
        const Evidence& inner = callee.m_evidence[parameter];
        for (const Need need : inner.needs)
            visit(argument, need);
        if (!inner.items.empty() && viewOf(argument) && viewOf(argument)->axes > 0)
            use(argument, 1);
        if (const auto view = viewOf(argument); view && view->field.empty())
            merge(view->evidence, view->axes, callee, parameter);
    }

    void merge(std::size_t own, int axes, const ParameterGuesser& callee, std::size_t theirs)
    {
        const Evidence& inner = callee.m_evidence[theirs];
        for (std::size_t i = 0; axes == 0 && i < inner.items.size(); ++i)
            merge(itemOf(own, i), 0, callee, inner.items[i]);
        Evidence& outer = m_evidence[own];
        outer.needs.insert(inner.needs.begin(), inner.needs.end());
        for (const auto& [name, isInteger] : inner.fields)
            outer.fields[name] |= isInteger;
        outer.info.guessedRank =
            std::max(outer.info.guessedRank, inner.info.guessedRank < 0 ? -1 : axes + inner.info.guessedRank);
        outer.info.guessedWritten = outer.info.guessedWritten || inner.info.guessedWritten;
        outer.info.guessedElement = outer.info.guessedElement ? outer.info.guessedElement : inner.info.guessedElement;
    }

    std::size_t itemOf(std::size_t tuple, std::size_t position)
    {
        while (m_evidence[tuple].items.size() <= position) {
            m_evidence[tuple].items.push_back(m_evidence.size());
            m_evidence.emplace_back();
        }
        return m_evidence[tuple].items[position];
    }

    void visitCall(const Expr& call, Need need)
    {
        const Value callee = resolve(call.items[0]);
        const std::span arguments = std::span(call.items).subspan(1);
        const std::string_view name = callee.is(Value::Kind::Symbol) ? std::string_view(callee.text) : "";
        if (callee.is(Value::Kind::Function) && callee.function != &m_function &&
            m_followed.emplace(&call, need).second && --m_budget > 0) {
            ParameterGuesser inner(*callee.function, m_budget, need);
            inner.run();
            for (std::size_t i = 0; i < std::min(callee.function->parameters.size(), arguments.size()); ++i)
                adopt(arguments[i], inner, i);
        } else if (name.find("atomic") != std::string_view::npos && arguments.size() > 1) {
            const bool swaps = name.ends_with("swap");
            const bool counts = arguments.back().kind == Expr::Kind::Integer || swaps || name.ends_with("cas");
            if (Evidence* target = use(arguments[0], swaps ? 1 : countAxes(arguments[1], true), true);
                target != nullptr && counts)
                target->info.guessedElement = {name.ends_with("c") ? DType::U32 : DType::I32};
            visit(arguments[1], swaps ? Need::Count : Need::Index);
        } else if (name.find("xoroshiro") != std::string_view::npos && !arguments.empty()) {
            if (Evidence* states = use(arguments[0], 1, true))
                states->info.guessedElement = randomStateType();
        }
        for (const Expr& argument : arguments) {
            const bool isFirst = &argument == arguments.data();
            if (name == "zip" || (isFirst && host::isOneOf(name, {"len", "enumerate", "sum", "np.sum", "np.dot"})))
                use(argument, 1);
            visit(argument, name.ends_with("range")      ? (isFirst && arguments.size() > 1 ? Need::Index : Need::Count)
                            : name.starts_with("cmath.") ? Need::Complex
                            : host::isOneOf(name, {"min", "max", "abs"}) && wantsInteger(need) ? need
                                                                                               : Need::Anything);
        }
        // A method is no field.
        const Expr& function = call.items[0];
        const bool isMethod = function.kind == Expr::Kind::Attribute;
        if (isMethod && host::isOneOf(function.text, {"sum", "min", "max", "mean", "sort", "fill"}))
            use(function.items[0], 1);
        visit(isMethod ? function.items[0] : function, function.text == "conjugate" ? Need::Complex : Need::Anything);
    }

    void visitSubscript(const Expr& expr)
    {
        const Expr& base = expr.items[0];
        if (base.kind == Expr::Kind::Attribute && (base.text == "shape" || base.text == "strides") &&
            expr.items[1].text.size() == 1 && expr.items[1].kind == Expr::Kind::Integer)
            use(base.items[0], expr.items[1].text[0] - '0' + 1);
        use(base, countAxes(expr.items[1], true));
        visit(base, Need::Anything);
        visit(expr.items[1], Need::Index);
    }

    [[nodiscard]] bool isIndexLike(const Expr& expr) const
    {
        return expr.kind == Expr::Kind::Name
                   ? m_needs.contains({expr.text, Need::Index}) || m_needs.contains({expr.text, Need::Count})
                   : expr.kind == Expr::Kind::Binary && expr.text != "/" && isIndexLike(expr.items[0]);
    }

    [[nodiscard]] bool isComplexValue(const Expr& expr) const
    {
        const auto view = viewOf(expr);
        if (view || expr.kind == Expr::Kind::Call)
            return view ? m_evidence[view->evidence].needs.contains(Need::Complex)
                        : expr.items[0].text == "complex" || resolve(expr.items[0]).text.starts_with("cmath.e");
        return expr.kind == Expr::Kind::Imaginary ||
               (expr.kind == Expr::Kind::Name && m_needs.contains({expr.text, Need::Complex})) ||
               ((expr.kind == Expr::Kind::Binary || expr.kind == Expr::Kind::Unary) &&
                std::ranges::any_of(expr.items, [this](const Expr& item) { return isComplexValue(item); }));
    }

    void visit(const Expr& expr, Need need)
    {
        require(expr, need);
        if (expr.kind == Expr::Kind::Call)
            return visitCall(expr, need);
        if (expr.kind == Expr::Kind::Subscript)
            return visitSubscript(expr);
        if (expr.kind == Expr::Kind::Attribute) {
            if (expr.text == "size" || expr.text == "shape" || expr.text == "dtype")
                use(expr.items[0], 1);
            need = expr.text == "real" || expr.text == "imag" ? Need::Complex : Need::Anything;
        } else if (expr.kind == Expr::Kind::Compare) {
            const auto holdsIntegers = [this](const Expr& item) {
                const auto view = viewOf(item);
                return view && view->field.empty() && view->axes > 0 &&
                       std::ranges::any_of(m_evidence[view->evidence].needs, wantsInteger);
            };
            const bool orders = !host::isOneOf(expr.operators[0], {"==", "!="});
            need = std::ranges::any_of(expr.items, [this](const Expr& item) { return isIndexLike(item); })
                       ? (orders ? Need::Count : Need::Whole)
                   : !orders && std::ranges::any_of(expr.items, holdsIntegers) ? Need::Whole
                                                                               : Need::Anything;
        } else if (expr.kind == Expr::Kind::Binary && host::isOneOf(expr.text, {"<<", ">>", "^", "&", "|"})) {
            need = Need::Whole;
        } else if (expr.kind == Expr::Kind::Binary && wantsInteger(need)) {
            m_looksAhead =
                m_looksAhead || (need == Need::Index && expr.text == "+" && expr.items[1].kind == Expr::Kind::Integer);
            if (expr.text == "%")
                visit(expr.items[1], Need::Count);
            need = expr.text == "/"                          ? Need::Anything
                   : expr.text == "+" || expr.text == "-"    ? need
                   : expr.text == "*" && need >= Need::Index ? Need::Factor
                                                             : Need::Whole;
        } else if (expr.kind == Expr::Kind::Conditional) {
            visit(expr.items[0], Need::Anything);
            visit(expr.items[1], need);
            return visit(expr.items[2], need);
        } else if (expr.kind == Expr::Kind::BoolOp || need == Need::Complex) {
            need = Need::Anything;
        }
        for (const Expr& item : expr.items)
            visit(item, need);
    }

    /// `a, b = value`, where the value is not written as a tuple.
    void unpack(const Expr& target, const Expr& value)
    {
        const auto count = static_cast<int>(target.items.size());
        if (value.kind == Expr::Kind::Attribute && value.text == "shape")
            use(value.items[0], count);
        const auto view = viewOf(value);
        if (view && view->axes > 0) {
            Shape& shape = use(value, 1)->info.guessedShape;
            shape.resize(view->axes);
            shape.push_back(count);
        }
        for (int i = 0; view && i < count; ++i) {
            if (target.items[i].kind == Expr::Kind::Name)
                m_views.insert({target.items[i].text, view->axes > 0 ? View{view->evidence, view->axes + 1}
                                                                     : View{itemOf(view->evidence, i)}});
        }
    }

    void assign(const Expr& target, const Expr& value)
    {
        if (target.kind == Expr::Kind::Subscript || target.kind == Expr::Kind::Attribute)
            use(target.items[0], target.kind == Expr::Kind::Subscript ? countAxes(target.items[1], true) : -1, true);
        if (target.kind == Expr::Kind::Tuple) {
            const bool paired = value.kind == Expr::Kind::Tuple && value.items.size() == target.items.size();
            for (std::size_t i = 0; i < target.items.size(); ++i)
                assign(target.items[i], paired ? value.items[i] : Expr{});
            if (!paired)
                unpack(target, value);
        }
        if (target.kind == Expr::Kind::Name) {
            if (const auto view = viewOf(value))
                m_views.insert({target.text, *view});
            if (value.kind == Expr::Kind::Tuple)
                m_tuples[target.text] = static_cast<int>(value.items.size());
            if (value.kind == Expr::Kind::Call && value.items.size() == 2 && value.items[0].text == "grid" &&
                value.items[1].text.size() == 1)
                m_tuples[target.text] = std::clamp(value.items[1].text[0] - '0', 1, 3);
        }
        visit(target, isComplexValue(value) ? Need::Complex : Need::Anything);
        visit(value, Need::Anything);
        for (const Need need : {Need::Whole, Need::Count, Need::Index, Need::Factor}) {
            const auto isNeeded = [&](const Expr& name) {
                return name.kind == Expr::Kind::Name && m_needs.contains({name.text, need});
            };
            if (isNeeded(target) || (value.kind == Expr::Kind::Call && target.kind == Expr::Kind::Tuple &&
                                     std::ranges::all_of(target.items, isNeeded)))
                visit(value, need);
        }
    }

    void visit(std::span<const syntax::Stmt> block)
    {
        using Kind = syntax::Stmt::Kind;
        for (const syntax::Stmt& stmt : block) {
            if (stmt.kind == Kind::For) {
                use(stmt.exprs[1], 1);
                if (const auto view = viewOf(stmt.exprs[1]); view && stmt.exprs[0].kind == Expr::Kind::Name)
                    m_views.insert({stmt.exprs[0].text, {view->evidence, view->axes + 1}});
                if (stmt.exprs[1].kind == Expr::Kind::Call && stmt.exprs[1].items[0].text == "range")
                    m_needs.emplace(stmt.exprs[0].text, Need::Count);
            }
            if (stmt.kind == Kind::Assign || stmt.kind == Kind::AugmentedAssign) {
                for (std::size_t i = 0; i + 1 < stmt.exprs.size(); ++i)
                    assign(stmt.exprs[i], stmt.exprs.back());
            } else {
                for (const Expr& expr : stmt.exprs)
                    visit(expr, stmt.kind == Kind::Return ? m_result : Need::Anything);
            }
            visit(stmt.body);
            visit(stmt.orElse);
        }
    }

    const FunctionDef& m_function;
    int& m_budget;
    Need m_result; ///< What the caller needs of the function's result.
    bool m_looksAhead = false;
    std::deque<Evidence> m_evidence; ///< The parameters' first.
    std::map<std::string, View> m_views;
    std::map<std::string, int> m_tuples; ///< Names that hold a whole index, by its length.
    std::set<std::pair<std::string, Need>> m_needs;
    std::set<std::pair<const Expr*, Need>> m_followed;
};
} // namespace

std::vector<ParameterInfo> guessParameters(const FunctionDef& function)
{
    int budget = kMaxGuessedCalls;
    ParameterGuesser guesser(function, budget, Need::Anything);
    guesser.run();
    std::vector<ParameterInfo> guesses(function.parameters.size());
    const std::vector<Value>& signatures = function.decoration.signatures;
    for (std::size_t i = 0; i < guesses.size(); ++i) {
        ParameterInfo& guess = guesses[i] = guesser.conclude(i);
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
