// Blocks and compound statements, over logical lines. A line that does not parse is reported and passed over, and
// the block under it is still read, so one pass finds every mistake.
#include "core/frontend/python/syntax/parser.h"

#include "core/base/codes.h"
#include "core/frontend/python/syntax/logical_lines.h"
#include "core/frontend/python/syntax/simple_statements.h"

#include <fmt/format.h>

namespace ks::syntax {
namespace {
/// Leaves some of kMaxTreeDepth for the innermost statement's expressions.
constexpr int kMaxStatementDepth = kMaxTreeDepth - 20;

bool continuesStatement(const Token& token)
{
    return token.symbol == "elif"_sym || token.symbol == "else"_sym || token.symbol == "except"_sym ||
           token.symbol == "finally"_sym;
}

/// The rules look one token back, so the first line gets a Newline before it too.
std::vector<LogicalLine> prepareLines(ScannedText& scanned, std::string_view text)
{
    std::vector<LogicalLine> lines = joinLines(scanned, text);
    scanned.tokens.insert(scanned.tokens.begin(), Token());
    for (LogicalLine& line : lines) {
        ++line.begin;
        ++line.end;
    }
    return lines;
}

class ModuleParser {
public:
    ModuleParser(const SourceFile& source, int fileIndex)
        : m_path(source.path), m_scanned(scan(source.text, fileIndex)), m_lines(prepareLines(m_scanned, source.text))
    {
    }

    Module run()
    {
        // The least indented line of Python sets the margin, so an indented paste reads like the original.
        const LogicalLine* margin = nullptr;
        for (const LogicalLine& line : m_lines) {
            if (firstToken(line).kind != Token::Kind::Magic && (margin == nullptr || line.indent < margin->indent))
                margin = &line;
        }
        for (LogicalLine& line : m_lines) {
            if (margin == nullptr || line.indent < margin->indent) {
                line.indent = margin == nullptr ? 0 : margin->indent;
                line.indentBytes = margin == nullptr ? 0 : margin->indentBytes;
            }
        }
        if (!m_lines.empty())
            block(margin == nullptr ? m_lines[0] : *margin, 1, m_module.body);
        m_module.comments = std::move(m_scanned.comments);
        return std::move(m_module);
    }

private:
    [[nodiscard]] bool done() const { return m_next >= m_lines.size() || m_abandoned; }
    [[nodiscard]] const Token& firstToken(const LogicalLine& line) const { return m_scanned.tokens[line.begin]; }
    [[nodiscard]] const Token& lastToken(const LogicalLine& line) const { return m_scanned.tokens[line.end - 1]; }
    [[nodiscard]] bool nextIsUnder(const LogicalLine& header) const
    {
        return !done() && m_lines[m_next].indent > header.indent;
    }
    [[nodiscard]] bool nextClauseIs(const LogicalLine& header, std::uint64_t keyword) const
    {
        return !done() && m_lines[m_next].indent == header.indent && firstToken(m_lines[m_next]).symbol == keyword;
    }
    [[nodiscard]] bool isSoftHeader(const LogicalLine& line, std::string_view keyword) const
    {
        return firstToken(line).text == keyword && lastToken(line).symbol == ":"_sym;
    }

    void report(const Mistake& mistake)
    {
        if (m_abandoned)
            return;
        Diagnostic diagnostic{.code = codes::kSyntax,
                              .file = m_path,
                              .span = mistake.span,
                              .message = mistake.message,
                              .help = mistake.help};
        if (m_module.diagnostics.size() == kMaxSyntaxErrors) {
            m_abandoned = true;
            diagnostic.message = fmt::format("more than {} syntax errors; the rest is not read", kMaxSyntaxErrors);
            diagnostic.help = "check that this is a Python file";
        }
        m_module.diagnostics.push_back(std::move(diagnostic));
    }

    const LogicalLine& openLine(int depth)
    {
        const LogicalLine& line = m_lines[m_next++];
        if (line.mistake)
            throw Mistake(*line.mistake);
        m_line.seek(&firstToken(line), depth);
        return line;
    }

    /// From `first` to the end of the last line read.
    [[nodiscard]] SourceSpan spanFrom(const Token& first) const
    {
        const SourceSpan& last = lastToken(m_lines[m_next - 1]).span;
        return {first.span.line, first.span.column, last.endLine, last.endColumn, first.span.file};
    }

    void rejectTabs(const LogicalLine& line)
    {
        report({firstToken(line).span, "tabs and spaces are mixed so that this line's block depends on the tab width",
                "indent with spaces only"});
    }

    /// The statements indented like `leader`.
    void block(const LogicalLine& leader, int depth, std::vector<Stmt>& body)
    {
        if (depth > kMaxStatementDepth || m_blocks >= kMaxNesting)
            return skipDeepBlock(leader, body);
        ++m_blocks;
        while (!done() && m_lines[m_next].indent >= leader.indent) {
            const LogicalLine& line = m_lines[m_next];
            if (line.indent > leader.indent) {
                misindentedBlock(depth, body);
                continue;
            }
            if (line.indentBytes != leader.indentBytes)
                rejectTabs(line);
            statement(depth, body);
        }
        --m_blocks;
    }

    void skipDeepBlock(const LogicalLine& leader, std::vector<Stmt>& body)
    {
        report({firstToken(leader).span, "blocks and elif clauses are nested too deeply here",
                "move some of them into a function"});
        while (!done() && m_lines[m_next].indent >= leader.indent)
            ++m_next;
        body.push_back({.kind = Stmt::Kind::Invalid, .span = spanFrom(firstToken(leader))});
    }

    void misindentedBlock(int depth, std::vector<Stmt>& body)
    {
        const LogicalLine& line = m_lines[m_next];
        const bool dedented = m_next > 0 && m_lines[m_next - 1].indent > line.indent;
        if (m_next > 0 && m_lines[m_next - 1].indent < line.indent &&
            m_lines[m_next - 1].indentBytes >= line.indentBytes)
            rejectTabs(line);
        else
            report({firstToken(line).span,
                    dedented ? "this line's indentation matches no outer block" : "unexpected indent",
                    "line it up with the other statements of its block"});
        Stmt invalid{.kind = Stmt::Kind::Invalid};
        block(line, depth + 1, invalid.body);
        invalid.span = spanFrom(firstToken(line));
        body.push_back(std::move(invalid));
    }

    void statement(int depth, std::vector<Stmt>& body)
    {
        const LogicalLine& line = m_lines[m_next];
        const std::size_t count = body.size();
        Stmt compound;
        try {
            openLine(depth);
            if (compoundStatement(line, depth, compound))
                body.push_back(std::move(compound));
            else
                parseSimpleStatements(m_line, body);
        } catch (const Mistake& mistake) {
            report(mistake);
            body.resize(count);
            body.push_back(recover(line, depth, std::move(compound.decorators)));
        }
    }

    /// Reads the blocks that belong to a statement whose last opened line is at fault.
    Stmt recover(const LogicalLine& start, int depth, std::vector<Expr> decorators)
    {
        Stmt invalid{.kind = Stmt::Kind::Invalid, .decorators = std::move(decorators)};
        while (!done() && firstToken(m_lines[m_next - 1]).symbol == "@"_sym && atDefinition(start))
            ++m_next;
        const LogicalLine& faulty = m_lines[m_next - 1];
        const Token* tokens = &firstToken(faulty);
        if (tokens[0].symbol == "def"_sym && tokens[1].kind == Token::Kind::Name)
            invalid.text = tokens[1].text;
        for (;; ++m_next) {
            if (tokens[0].text == "match" || tokens[0].text == "case") {
                while (nextIsUnder(start))
                    ++m_next;
            }
            while (nextIsUnder(start))
                block(m_lines[m_next], depth + 1, invalid.body);
            if (done() || m_lines[m_next].indent != start.indent || !continuesStatement(firstToken(m_lines[m_next])))
                break;
        }
        invalid.span = spanFrom(invalid.text.empty() ? firstToken(start) : tokens[0]);
        return invalid;
    }

    [[nodiscard]] bool atDefinition(const LogicalLine& decorator) const
    {
        return nextClauseIs(decorator, "@"_sym) || nextClauseIs(decorator, "def"_sym) ||
               nextClauseIs(decorator, "class"_sym) || nextClauseIs(decorator, "async"_sym);
    }

    /// False if the open line is not a block's header.
    bool compoundStatement(const LogicalLine& header, int depth, Stmt& result)
    {
        // ('@' named_expression NEWLINE)*
        while (m_line.accept("@"_sym)) {
            result.decorators.push_back(m_line.namedExpression().expr);
            if (!m_line.atEnd())
                m_line.expected("the end of the line");
            if (!atDefinition(header))
                throw Mistake{result.decorators.back().span, "this decorator is not followed by a def or a class",
                              "put one on the next line, indented like the decorator"};
            openLine(depth);
        }
        const Token& first = m_line.peek();
        result.isAsync = m_line.accept("async"_sym);
        if (result.isAsync && !m_line.at("def"_sym) &&
            (!result.decorators.empty() || (!m_line.at("for"_sym) && !m_line.at("with"_sym))))
            m_line.expected("'def'");
        switch (m_line.peek().symbol) {
        case "if"_sym: ifStatement(header, depth, result); break;
        case "while"_sym:
        case "for"_sym: loop(header, depth, result); break;
        case "def"_sym: function(header, depth, result); break;
        case "class"_sym: classDefinition(header, depth, result); break;
        case "with"_sym: withStatement(header, depth, result); break;
        case "try"_sym: tryStatement(header, depth, result); break;
        default:
            if (continuesStatement(first))
                throw Mistake{first.span, fmt::format("this '{}' continues no statement", first.text),
                              "line it up with the statement it belongs to"};
            if (!isSoftHeader(header, "match"))
                return false;
            matchStatement(header, depth, result);
        }
        result.span = spanFrom(first);
        return true;
    }

    // ':' (simple_statements | NEWLINE block)
    void suite(const LogicalLine& header, int depth, std::vector<Stmt>& body)
    {
        m_line.expect(":"_sym);
        if (!m_line.atEnd()) {
            m_line.seek(m_line.position(), depth + 1);
            return parseSimpleStatements(m_line, body);
        }
        requireBlock(header);
        block(m_lines[m_next], depth + 1, body);
    }

    void requireBlock(const LogicalLine& header)
    {
        if (!nextIsUnder(header))
            throw Mistake{lastToken(m_lines[m_next - 1]).span, "expected an indented block after this ':'",
                          "indent the next line, or write 'pass'"};
        if (m_lines[m_next].indentBytes <= header.indentBytes)
            rejectTabs(m_lines[m_next]);
    }

    // ['else' suite]
    void elseClause(const LogicalLine& header, int depth, std::vector<Stmt>& body)
    {
        if (!nextClauseIs(header, "else"_sym))
            return;
        openLine(depth);
        m_line.take();
        suite(header, depth, body);
    }

    // ('if' | 'elif') named_expression suite [elif | else]
    void ifStatement(const LogicalLine& header, int depth, Stmt& result)
    {
        const Token& first = m_line.take();
        if (depth >= kMaxStatementDepth - 1)
            throw Mistake{first.span, "blocks and elif clauses are nested too deeply here",
                          "look the value up in a table, or move some of them into a function"};
        result.kind = Stmt::Kind::If;
        result.exprs.push_back(m_line.namedExpression().expr);
        suite(header, depth, result.body);
        if (nextClauseIs(header, "elif"_sym)) {
            openLine(depth + 1);
            ifStatement(header, depth + 1, result.orElse.emplace_back());
        } else {
            elseClause(header, depth, result.orElse);
        }
        result.span = spanFrom(first);
    }

    // ('while' named_expression | 'for' targets 'in' star_expressions) suite [else]
    void loop(const LogicalLine& header, int depth, Stmt& result)
    {
        if (m_line.take().symbol == "while"_sym) {
            result.kind = Stmt::Kind::While;
            result.exprs.push_back(m_line.namedExpression().expr);
        } else {
            result.kind = Stmt::Kind::For;
            result.exprs.push_back(m_line.targets().expr);
            m_line.expect("in"_sym);
            result.exprs.push_back(m_line.starExpressions().expr);
        }
        suite(header, depth, result.body);
        elseClause(header, depth, result.orElse);
    }

    // 'def' NAME [type_parameters] '(' parameters ')' ['->' expression] suite
    void function(const LogicalLine& header, int depth, Stmt& result)
    {
        m_line.take();
        result.kind = Stmt::Kind::Function;
        result.text = m_line.expectName();
        skipTypeParameters(m_line);
        m_line.expect("("_sym);
        Tree parameters;
        m_line.parameters(parameters, ")"_sym);
        result.exprs = std::move(parameters.expr.items);
        result.exprs.push_back(m_line.accept("->"_sym) ? m_line.expression().expr : Expr());
        suite(header, depth, result.body);
    }

    // 'class' NAME [type_parameters] ['(' arguments ')'] suite
    void classDefinition(const LogicalLine& header, int depth, Stmt& result)
    {
        m_line.take();
        result.kind = Stmt::Kind::Class;
        result.text = m_line.expectName();
        skipTypeParameters(m_line);
        Tree bases;
        if (m_line.accept("("_sym))
            m_line.arguments(bases);
        result.exprs = std::move(bases.expr.items);
        suite(header, depth, result.body);
    }

    // item (',' item)*, where an item is: expression ['as' target]
    std::vector<Expr> withItems(bool bracketed)
    {
        std::vector<Expr> items;
        do {
            items.push_back(m_line.expression().expr);
            items.push_back(m_line.accept("as"_sym) ? m_line.target().expr : Expr());
        } while (m_line.accept(","_sym) && !(bracketed && m_line.at(")"_sym)));
        return items;
    }

    // 'with' ('(' items [','] ')' | items) suite
    void withStatement(const LogicalLine& header, int depth, Stmt& result)
    {
        m_line.take();
        result.kind = Stmt::Kind::With;
        const Token* start = m_line.position();
        bool bracketed = m_line.accept("("_sym);
        try {
            if (bracketed)
                result.exprs = withItems(true);
            bracketed = bracketed && m_line.accept(")"_sym) && m_line.at(":"_sym);
        } catch (const Mistake&) {
            bracketed = false; // The bracket may be the start of the first manager.
        }
        if (!bracketed) {
            m_line.seek(start, depth);
            result.exprs = withItems(false);
        }
        suite(header, depth, result.body);
    }

    // 'try' suite ('except' ['*'] [expression ['as' NAME]] suite)* [else] ['finally' suite]
    void tryStatement(const LogicalLine& header, int depth, Stmt& result)
    {
        const Token& first = m_line.take();
        result.kind = Stmt::Kind::Try;
        suite(header, depth, result.body);
        while (nextClauseIs(header, "except"_sym))
            result.orElse.push_back(tryClause(header, depth + 1));
        if (!result.orElse.empty() && nextClauseIs(header, "else"_sym))
            result.orElse.push_back(tryClause(header, depth + 1));
        if (nextClauseIs(header, "finally"_sym))
            result.orElse.push_back(tryClause(header, depth + 1));
        if (result.orElse.empty())
            throw Mistake{first.span, "this 'try' has no 'except' or 'finally'", "add one, lined up with it"};
    }

    Stmt tryClause(const LogicalLine& header, int depth)
    {
        openLine(depth);
        const Token& first = m_line.take();
        Stmt clause{.kind = Stmt::Kind::Clause, .text = std::string(first.text)};
        if (first.symbol == "except"_sym) {
            clause.exprs.resize(2);
            if (m_line.accept("*"_sym) || !m_line.at(":"_sym))
                clause.exprs[0] = m_line.expression().expr;
            if (m_line.accept("as"_sym))
                clause.exprs[1] = {
                    .kind = Expr::Kind::Name, .text = m_line.expectName(), .span = m_line.position()[-1].span};
        }
        suite(header, depth, clause.body);
        clause.span = spanFrom(first);
        return clause;
    }

    // "match" subject ':' NEWLINE ("case" pattern ['if' named_expression] suite)+
    void matchStatement(const LogicalLine& header, int depth, Stmt& result)
    {
        m_line.take();
        result.kind = Stmt::Kind::Match;
        result.exprs.push_back(m_line.subject().expr);
        m_line.expect(":"_sym);
        if (!m_line.atEnd())
            m_line.expected("the end of the line");
        requireBlock(header);
        const int indent = m_lines[m_next].indent;
        while (!done() && m_lines[m_next].indent == indent) {
            const LogicalLine& line = openLine(depth + 1);
            if (m_line.peek().text != "case")
                m_line.expected("'case'");
            Stmt clause{.kind = Stmt::Kind::Clause, .text = std::string(m_line.take().text)};
            clause.exprs.push_back(m_line.pattern().expr);
            clause.exprs.push_back(m_line.accept("if"_sym) ? m_line.namedExpression().expr : Expr());
            suite(line, depth + 1, clause.body);
            clause.span = spanFrom(firstToken(line));
            result.body.push_back(std::move(clause));
        }
    }

    std::string m_path;
    ScannedText m_scanned;
    std::vector<LogicalLine> m_lines;
    std::size_t m_next = 0; ///< The first line not yet opened.
    ExpressionParser m_line;
    int m_blocks = 0;
    bool m_abandoned = false;
    Module m_module;
};
} // namespace

Module parseModule(const SourceFile& source, int fileIndex)
{
    if (source.text.size() <= kMaxSourceSize)
        return ModuleParser(source, fileIndex).run();
    Module module;
    module.diagnostics.push_back({.code = codes::kLimit,
                                  .file = source.path,
                                  .message = fmt::format("the source is larger than {} MiB", kMaxSourceSize >> 20),
                                  .help = "move tables of data into .npy files"});
    return module;
}

std::optional<Expr> parseExpression(std::string_view text)
{
    if (text.size() > kMaxSourceSize)
        return std::nullopt;
    ScannedText scanned = scan(text, 0);
    const std::vector<LogicalLine> lines = prepareLines(scanned, text);
    if (lines.size() != 1 || lines[0].mistake || scanned.tokens[lines[0].begin].kind == Token::Kind::Magic)
        return std::nullopt;
    try {
        ExpressionParser line;
        line.seek(&scanned.tokens[lines[0].begin], 0);
        Tree tree = line.starExpressions();
        return line.atEnd() ? std::optional(std::move(tree.expr)) : std::nullopt;
    } catch (const Mistake&) {
        return std::nullopt;
    }
}
} // namespace ks::syntax
