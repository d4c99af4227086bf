// Signatures, declarations and statements.
#include "core/codegen/function_printer.h"

#include "core/base/codes.h"
#include "core/codegen/expression_printer.h"
#include "core/codegen/line_breaks.h"
#include "core/codegen/scopes.h"
#include "core/ir/analysis/tuple_usage.h"
#include "core/ir/build.h"

#include <algorithm>
#include <utility>

namespace ks::codegen {
namespace {
using ir::Expr;
using ir::Stmt;

constexpr std::size_t kLineWidth = 110;
constexpr int kStatementWidth = 120;

int userLine(const SourceSpan& span)
{
    return span.file == 0 ? span.line : 0;
}

/// The last line of the user's file that a simple statement, or the head of a compound one, covers.
int lastOwnLine(const Stmt& stmt)
{
    const bool compound = stmt.kind >= Stmt::Kind::If && stmt.kind <= Stmt::Kind::For;
    int last = std::max(stmt.span.line, compound ? 0 : stmt.span.endLine);
    for (const Expr& arg : stmt.args)
        last = std::max(last, arg.span.file == stmt.span.file && compound ? arg.span.endLine : 0);
    return last;
}

class FunctionPrinter {
public:
    FunctionPrinter(Unit& unit, int index)
        : m_unit(unit), m_index(index), m_function(unit.module.functions[index]),
          m_declarations(placeDeclarations(m_function)), m_tables(ir::findTables(m_function)),
          m_scope(&unit.globalNames()), m_code(unit, index, m_names)
    {
    }

    PrintedFunction run()
    {
        chooseNames();
        const std::vector<std::string> parameters = m_function.isKernel ? kernelParameters() : deviceParameters();
        printBlock(m_function.body, true);
        if (!m_function.result.isVoid() && fallsThrough(m_function.body))
            line("return {};", 0);

        PrintedFunction printed;
        Listing& out = printed.definition;
        printComment(out);
        printed.prototype = printSignature(out, parameters);
        out.addLine(0, "{", userLine(m_function.span));
        printStaticArrays(out);
        out.text += m_body.text;
        out.sourceLines.insert(out.sourceLines.end(), m_body.sourceLines.begin(), m_body.sourceLines.end());
        out.addLine(0, "}");
        return printed;
    }

private:
    /// The user's names get the first pick.
    void chooseNames()
    {
        const int count = static_cast<int>(m_function.variables.size());
        m_names.variables.resize(m_function.variables.size());
        for (int i = 0; i < m_function.parameterCount; ++i)
            m_names.variables[i] = m_scope.take(m_function.variables[i].name);
        for (int array = 0; array < static_cast<int>(m_unit.module.arrays.size()); ++array) {
            if (m_unit.ownerOf(array) == m_index)
                m_names.staticArrays[array] = m_scope.take(m_unit.module.arrays[array].name);
        }
        // Namesakes that are never in scope together keep one name.
        std::map<std::string_view, std::vector<std::vector<int>>> namesakes;
        for (const bool temporary : {false, true}) {
            for (int i = m_function.parameterCount; i < count; ++i) {
                const ir::Variable& variable = m_function.variables[i];
                if (!m_declarations.mentioned[i] || variable.temporary != temporary)
                    continue;
                std::vector<std::vector<int>>& groups = namesakes[variable.name];
                const auto group = std::ranges::find_if(groups, [&](const std::vector<int>& others) {
                    return std::ranges::none_of(others, [&](int other) { return m_declarations.meet(i, other); });
                });
                m_names.variables[i] =
                    group == groups.end() ? m_scope.take(variable.name) : m_names.variables[group->front()];
                (group == groups.end() ? groups.emplace_back() : *group).push_back(i);
            }
        }
        m_names.oldValue = m_scope.take("old");
    }

    [[nodiscard]] bool isConst(int variable) const { return !needsMutable(m_unit.usage.variables[m_index][variable]); }

    std::string declarator(int variable)
    {
        const bool unread = variable >= m_function.parameterCount && !m_declarations.read[variable];
        return concat(unread ? "[[maybe_unused]] " : "",
                      m_unit.typeName(m_function.variables[variable].type, isConst(variable)), " ",
                      m_names.variables[variable]);
    }

    std::vector<std::string> deviceParameters()
    {
        std::vector<std::string> list;
        for (int i = 0; i < m_function.parameterCount; ++i) {
            if (!m_function.variables[i].type.isVoid())
                list.push_back(parameter(i));
        }
        return list;
    }

    std::string parameter(int variable)
    {
        const bool onlySet = m_declarations.assigned[variable] && !m_declarations.read[variable];
        return concat(onlySet ? "[[maybe_unused]] " : "", declarator(variable));
    }

    std::vector<std::string> kernelParameters()
    {
        std::vector<std::string> list;
        const std::vector<ParameterAbi> abi = describeParameters(m_unit, m_index);
        list.reserve(abi.size());
        for (int i = 0; i < m_function.parameterCount; ++i)
            list.push_back(abi[i].passBy == PassBy::Value ? parameter(i) : arrayParameter(i, abi[i]));
        return list;
    }

    std::string arrayParameter(int variable, const ParameterAbi& abi)
    {
        const ir::Type& type = m_function.variables[variable].type;
        const std::string& name = m_names.variables[variable];
        const bool reassigned = m_declarations.assigned[variable];
        // The compiler may move accesses through a restricted pointer across a barrier.
        const bool restricted = m_function.distinctArrays && !(abi.written && m_unit.facts(m_index).synchronises);
        FlatArray flat{.data = reassigned ? m_scope.take(name + "_data") : name};
        std::string text = concat(isConst(variable) ? "const " : "", m_unit.elementType(type), "* ",
                                  restricted ? "__restrict__ " : "", flat.data);
        for (const AbiSlot& slot : abiSlots(abi)) {
            if (slot.kind == AbiSlot::Kind::Pointer)
                continue;
            const bool isExtent = slot.kind == AbiSlot::Kind::Extent;
            const std::string axis = type.rank == 1 ? "" : std::to_string(slot.axis);
            const std::string_view what = !isExtent ? "_stride" : type.rank == 1 ? "_size" : "_shape";
            std::vector<std::string>& names = isExtent ? flat.extents : flat.strides;
            names.push_back(m_scope.take(concat(name, what, axis)));
            appendItem(text, concat(scalarTypeName(type.indexType()), " ", names.back()));
        }
        if (reassigned)
            line(concat(parameter(variable), " = ", m_code.viewOfFlat(type, flat, isConst(variable)).text, ";"), 0);
        else
            m_names.flatArrays[variable] = std::move(flat);
        return text;
    }

    void printComment(Listing& out) const
    {
        std::string_view rest = m_function.comment;
        while (!rest.empty()) {
            const std::size_t end = std::min(rest.find('\n'), rest.size());
            out.addLine(0, comment(rest.substr(0, end)), userLine(m_function.span));
            rest.remove_prefix(std::min(end + 1, rest.size()));
        }
    }

    static std::string comment(std::string_view text)
    {
        const std::string safe = safeComment(text);
        return concat("//", safe.empty() || safe[0] == ' ' ? "" : " ", safe);
    }

    std::string printSignature(Listing& out, const std::vector<std::string>& parameters)
    {
        std::string head = m_function.isKernel ? "extern \"C\" __global__ " : "__device__ ";
        if (m_function.forceInline && !m_function.isKernel)
            head += "__forceinline__ ";
        head += m_unit.typeName(m_function.result, !needsMutable(m_unit.usage.results[m_index])) + ' ';
        if (m_function.isKernel && m_function.maxThreads > 0) {
            head += concat("__launch_bounds__(", std::to_string(m_function.maxThreads),
                           m_function.minBlocks > 0 ? ", " + std::to_string(m_function.minBlocks) : "", ") ");
        }
        head += m_unit.functionName(m_index) + '(';
        std::string list;
        for (const std::string& item : parameters)
            appendItem(list, item);
        const int source = userLine(m_function.span);
        if (head.size() + list.size() < kLineWidth || parameters.empty()) {
            out.addLine(0, concat(head, list, ")"), source);
        } else {
            out.addLine(0, head, source);
            for (const std::string& item : parameters)
                out.addLine(1, item + (&item == &parameters.back() ? ")" : ","), source);
        }
        return concat(head, list, ")");
    }

    void printStaticArrays(Listing& out)
    {
        for (const auto& [array, name] : m_names.staticArrays) {
            if (m_code.namesStaticArray(array))
                out.addLine(1, m_unit.declareArray(array, name), userLine(m_unit.module.arrays[array].span));
        }
    }

    void line(std::string_view text, int source)
    {
        const std::vector<std::string_view> pieces = breakLine(text, kStatementWidth - 4 * m_indent, 8);
        for (const std::string_view& piece : pieces) {
            const bool noted = &piece == &pieces.back() && !m_trailing.empty();
            m_body.addLine(m_indent + (&piece == pieces.data() ? 0 : 2), noted ? concat(piece, " ", m_trailing) : piece,
                           source);
        }
        m_trailing.clear();
    }

    void printNested(const ir::Block& block)
    {
        ++m_indent;
        printBlock(block, false);
        --m_indent;
    }

    void printBlock(const ir::Block& block, bool outermost)
    {
        const std::span<const Stmt> statements = reachablePart(block);
        for (const Stmt& stmt : statements) {
            const bool implied = outermost && &stmt == &statements.back() && stmt.kind == Stmt::Kind::Return &&
                                 m_function.result.isVoid() && stmt.args.empty();
            if (implied)
                break;
            // Keep the user's paragraphs.
            if (&stmt != statements.data() && m_lastLine != 0 && stmt.span.line > m_lastLine + 1)
                m_body.addLine(0, "");
            m_lastLine = std::max(m_lastLine, lastOwnLine(stmt));
            printDeclarations(stmt);
            print(stmt);
        }
        if (!m_trailing.empty())
            m_body.addLine(m_indent, std::exchange(m_trailing, {}));
    }

    void printDeclarations(const Stmt& stmt)
    {
        const auto found = m_declarations.before.find(&stmt);
        if (found == m_declarations.before.end())
            return;
        for (const int variable : found->second) {
            const ir::Type& type = m_function.variables[variable].type;
            const bool number = type.isScalar() && isReal(type.dtype) && !isNarrowFloat(type.dtype);
            const std::string_view zero = !number ? "{}" : type.dtype == DType::Bool ? " = false" : " = 0";
            if (!type.isVoid())
                m_body.addLine(m_indent, concat(declarator(variable), zero, ";"), userLine(stmt.span));
        }
    }

    void printEffect(const Expr& expr, int source)
    {
        if (expr.type.isVoid() && !ir::mayHaveEffect(expr.op))
            return;
        for (const std::string& text : m_code.effect(expr))
            line(text + ';', source);
    }

    void print(const Stmt& stmt)
    {
        const int source = userLine(stmt.span);
        switch (stmt.kind) {
        case Stmt::Kind::Assign: return printAssign(stmt);
        case Stmt::Kind::Store: return line(m_code.store(stmt) + ';', source);
        case Stmt::Kind::Evaluate: return printEffect(stmt.args[0], source);
        case Stmt::Kind::If: return printIf(stmt);
        case Stmt::Kind::While:
            line(concat("while (", m_code.value(stmt.args[0]).text, ") {"), source);
            printNested(stmt.body);
            return line("}", 0);
        case Stmt::Kind::For: return printFor(stmt);
        case Stmt::Kind::Break: return line("break;", source);
        case Stmt::Kind::Continue: return line("continue;", source);
        case Stmt::Kind::Return:
            if (!m_function.result.isVoid())
                return line(concat("return ", stmt.args.empty() ? "{}" : m_code.assigned(stmt.args[0]), ";"), source);
            if (!stmt.args.empty())
                printEffect(stmt.args[0], source);
            return line("return;", source);
        case Stmt::Kind::Fail: return printFail(stmt);
        case Stmt::Kind::Comment:
            if (stmt.target != 1)
                return m_body.addLine(m_indent, comment(stmt.text), source);
            m_trailing += concat(m_trailing.empty() ? "" : " ", comment(stmt.text));
        }
    }

    void printAssign(const Stmt& stmt)
    {
        const Expr& value = stmt.args[0];
        const int source = userLine(stmt.span);
        if (value.type.isVoid())
            return printEffect(value, source);
        if (m_declarations.within.contains(&stmt) && m_tables[stmt.target] == 1 && m_declarations.read[stmt.target])
            return line(concat("const ", m_unit.typeName(value.type.items[0]), " ", m_names.variables[stmt.target],
                               "[] = ", m_code.assigned(value), ";"),
                        source);
        if (m_declarations.within.contains(&stmt))
            return line(concat(declarator(stmt.target), " = ", m_code.assigned(value), ";"), source);
        const bool updates =
            !value.args.empty() && value.args[0].op == ir::Op::Variable && value.args[0].index == stmt.target;
        line(m_code.assignment({m_names.variables[stmt.target]}, value, updates) + ';', source);
    }

    /// The If that is all of an else branch, but for comments at the end of its line.
    const Stmt* chainedIf(const ir::Block& orElse)
    {
        const auto isTrailing = [](const Stmt& stmt) { return stmt.kind == Stmt::Kind::Comment && stmt.target == 1; };
        if (orElse.empty() || orElse.back().kind != Stmt::Kind::If || m_declarations.before.contains(&orElse.back()) ||
            !std::all_of(orElse.begin(), orElse.end() - 1, isTrailing))
            return nullptr;
        std::for_each(orElse.begin(), orElse.end() - 1, [this](const Stmt& stmt) { print(stmt); });
        return &orElse.back();
    }

    void printIf(const Stmt& first)
    {
        for (const Stmt* stmt = &first; stmt;) {
            line(concat(stmt == &first ? "" : "} else ", "if (", m_code.value(stmt->args[0]).text, ") {"),
                 userLine(stmt->span));
            printNested(stmt->body);
            const ir::Block& orElse = stmt->orElse;
            stmt = chainedIf(orElse);
            if (!stmt && !orElse.empty()) {
                line("} else {", 0);
                printNested(orElse);
            }
        }
        line("}", 0);
    }

    std::string loopCondition(const Stmt& loop, const Code& counter, const Code& step)
    {
        const DType dtype = counter.dtype;
        const Code stop = m_code.value(loop.args[1]);
        const auto compare = [&](ir::Op op, const Code& a, const Code& b) {
            return m_code.comparison(op, a, b, dtype);
        };
        const Code upwards = compare(ir::Op::Less, counter, stop);
        if (loop.ascending || step.integer.value_or(0) > 0)
            return upwards.text;
        const std::string rising = compare(ir::Op::Greater, step, integerLiteral(0)).text;
        if (isUnsigned(dtype) || step.nonNegative)
            return concat(rising, " && ", upwards.text);
        const Code downwards = compare(ir::Op::Greater, counter, stop);
        if (step.integer.value_or(0) < 0)
            return downwards.text;
        return concat(rising, " ? ", upwards.text, " : ", compare(ir::Op::Less, step, integerLiteral(0)).text, " && ",
                      downwards.text);
    }

    void printFor(const Stmt& loop)
    {
        const int source = userLine(loop.span);
        const std::string& name = m_names.variables[loop.target];
        const DType dtype = m_function.variables[loop.target].type.dtype;
        const Code step = m_code.value(loop.args[2]);
        std::string advance = concat(name, " += ", step.text);
        if (step.integer && !step.named && isSigned(step.dtype) && step.text[0] == '-')
            advance = *step.integer == -1 ? "--" + name : concat(name, " -= ", step.text.substr(1));
        else if (step.integer == 1 && !step.named)
            advance = "++" + name;

        if (!loop.text.empty())
            m_body.addLine(m_indent, "#pragma " + loop.text, source);
        const std::string start = m_code.assigned(loop.args[0]);
        line(concat("for (", m_declarations.within.contains(&loop) ? concat(scalarTypeName(dtype), " ") : "", name,
                    " = ", start, "; ", loopCondition(loop, {name, Precedence::Postfix, dtype}, step), "; ", advance,
                    ") {"),
             source);
        printNested(loop.body);
        line("}", 0);
    }

    void printFail(const Stmt& stmt)
    {
        const int source = userLine(stmt.span);
        m_trailing += concat(m_trailing.empty() ? "" : " ", comment(stmt.text));
        if (m_unit.options.reportFailures || m_unit.options.checkBounds) {
            const int site = m_unit.addFailureSite(codes::kAssertion, stmt.span, stmt.text);
            line(concat(m_unit.helper("report_failure"), "(", std::to_string(site), ");"), source);
        } else {
            m_unit.addFailureSite(codes::kThreadRaised, stmt.span, stmt.text);
        }
        if (!m_function.isKernel)
            line(m_unit.helper("exit_thread") + "();", source);
        line(m_function.result.isVoid() ? "return;" : "return {};", source);
    }

    Unit& m_unit;
    int m_index;
    const ir::Function& m_function;
    Declarations m_declarations;
    std::vector<int> m_tables;
    NameScope m_scope;
    LocalNames m_names;
    ExpressionPrinter m_code;
    Listing m_body;
    std::string m_trailing; ///< A comment for the end of the next line.
    int m_indent = 1;
    int m_lastLine = 0;
};
} // namespace

PrintedFunction printFunction(Unit& unit, int function)
{
    return FunctionPrinter(unit, function).run();
}

std::vector<ParameterAbi> describeParameters(const Unit& unit, int function)
{
    const ir::Function& kernel = unit.module.functions[function];
    std::vector<ParameterAbi> parameters;
    for (int i = 0; i < kernel.parameterCount; ++i) {
        const ir::Type& type = kernel.variables[i].type;
        const ir::ArrayUse& use = unit.usage.variables[function][i];
        parameters.push_back({
            .name = kernel.variables[i].name,
            .passBy = type.isArray() ? PassBy::Array : PassBy::Value,
            .element = type.dtype == DType::Record ? unit.module.records.at(type.record) : ElementType{type.dtype},
            .rank = type.rank,
            .layout = type.layout,
            .wide = type.wide,
            .read = !type.isArray() || use.read,
            .written = use.written,
        });
    }
    return parameters;
}
} // namespace ks::codegen
