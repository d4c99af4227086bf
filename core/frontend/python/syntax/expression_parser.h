// Recursive descent over one logical line, a function for each rule of Python's grammar. A mistake is thrown.
// expressions.cpp has the operators, atoms.cpp the brackets, strings and parameter lists.
#pragma once
#include "core/frontend/python/syntax/ast.h"
#include "core/frontend/python/syntax/token.h"

namespace ks::syntax {
/// An expression and its height, so that a tree is refused before it grows too deep to walk or destroy.
struct Tree {
    Expr expr;
    int height = 1;
};

class ExpressionParser {
public:
    /// `next` is a token of a line that ends in a Newline and whose brackets match; some token comes before it.
    /// `depth` is that of its statement.
    void seek(const Token* next, int depth);
    [[nodiscard]] const Token* position() const { return m_next; }

    [[nodiscard]] const Token& peek() const { return *m_next; }
    [[nodiscard]] bool at(std::uint64_t symbol) const { return m_next->symbol == symbol; }
    [[nodiscard]] bool atEnd() const { return m_next->kind == Token::Kind::Newline; }
    [[nodiscard]] bool atExpression() const;
    const Token& take();
    bool accept(std::uint64_t symbol);
    void expect(std::uint64_t symbol);
    std::string expectName();
    /// From the start of `first` to the end of the last token taken.
    [[nodiscard]] SourceSpan spanFrom(const Token& first) const;
    /// Throws "expected `what`, found ...", or something better for the usual slips.
    [[noreturn]] void expected(std::string_view what) const;

    Tree expression();
    Tree namedExpression();
    Tree starExpression();
    Tree starExpressions();
    Tree yieldOrStarExpressions();
    Tree target();
    Tree targets();
    Tree subject();
    Tree pattern();
    /// Appends a call's arguments up to its ')', which is taken too.
    void arguments(Tree& call);
    /// Appends Parameters up to `end`, which is taken too. Only a def's have annotations.
    void parameters(Tree& owner, std::uint64_t end);

    /// Throws unless `expr` can be assigned to or deleted.
    static void checkTarget(const Expr& expr);

private:
    /// Held by every rule that can reach itself, so that no text can exhaust the stack.
    class Nesting {
    public:
        explicit Nesting(ExpressionParser& parser);
        ~Nesting() { --m_parser.m_nesting; }
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;

    private:
        ExpressionParser& m_parser;
    };
    using Rule = Tree (ExpressionParser::*)();

    [[nodiscard]] static Tree node(Expr::Kind kind, std::string_view text = {});
    void add(Tree& parent, Tree&& child) const;
    [[nodiscard]] Tree finish(Tree&& tree, const Token& first) const;
    Tree tupleOrSingle(Rule item);
    Tree starred(Rule operand);

    Tree lambda();
    Tree yield();
    Tree disjunction();
    Tree conjunction();
    Tree booleanChain(std::uint64_t symbol, Rule operand);
    Tree inversion();
    Tree comparison();
    std::string comparisonOperator();
    Tree bitwiseOr();
    Tree binary(int leastPrecedence);
    Tree factor();
    Tree power();
    Tree primary();
    Tree slices();
    Tree slice();
    Tree starNamedExpression();
    Tree argument();

    Tree atom();
    Tree parenthesised();
    Tree sequence(Expr::Kind kind, Tree&& first, std::uint64_t closer);
    Tree list();
    Tree braces();
    void dictEntry(Tree& dict);
    [[nodiscard]] bool atComprehension() const { return at("for"_sym) || at("async"_sym); }
    Tree comprehension(std::string_view kind, Tree&& element);
    void closeBracket(std::uint64_t closer);
    Tree strings();
    void formattedString(Tree& result, std::string& pending);
    void field(Tree& result, std::string& pending);
    void flushText(Tree& fstring, std::string& pending) const;
    Tree parameter(bool annotated);

    const Token* m_next = nullptr;
    int m_depth = 0;
    int m_nesting = 0;
    bool m_inPattern = false;
};
} // namespace ks::syntax
