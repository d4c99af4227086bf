// Writing a sweep's winner back to the source and the set-up.
#include "core/api/fix.h"
#include "core/api/sweep/axes.h"
#include "core/frontend/python/syntax/parser.h"

#include <algorithm>

namespace ks::api {
namespace {
void findAssignedValues(const syntax::Expr& target, const syntax::Expr& value, const std::string& name,
                        std::vector<SourceSpan>& spans)
{
    using Kind = syntax::Expr::Kind;
    if (target.kind == Kind::Name && target.text == name)
        spans.push_back(value.span);
    if (target.kind != Kind::Tuple && target.kind != Kind::List)
        return;
    const bool paired =
        (value.kind == Kind::Tuple || value.kind == Kind::List) && value.items.size() == target.items.size();
    for (std::size_t k = 0; k < target.items.size(); ++k)
        findAssignedValues(target.items[k], paired ? value.items[k] : syntax::Expr{}, name, spans);
}

/// A value that the name shares with others, or gets under a condition, counts as one with no place.
void findPythonValues(const std::vector<syntax::Stmt>& block, bool topLevel, const std::string& name,
                      std::vector<SourceSpan>& spans)
{
    using Kind = syntax::Stmt::Kind;
    for (const syntax::Stmt& stmt : block) {
        if (stmt.kind == Kind::Assign || stmt.kind == Kind::AnnotatedAssign || stmt.kind == Kind::AugmentedAssign) {
            const std::size_t targets = stmt.kind == Kind::Assign ? stmt.exprs.size() - 1 : 1;
            const bool plain = topLevel && targets == 1 && stmt.kind != Kind::AugmentedAssign;
            for (std::size_t k = 0; k < targets; ++k)
                findAssignedValues(stmt.exprs[k], plain ? stmt.exprs.back() : syntax::Expr{}, name, spans);
        } else if (stmt.kind != Kind::Function && stmt.kind != Kind::Class) {
            findPythonValues(stmt.body, false, name, spans);
            findPythonValues(stmt.orElse, false, name, spans);
        }
    }
}

std::vector<SourceSpan> findMacroValues(std::string_view text, const std::string& name)
{
    std::vector<SourceSpan> spans;
    for (int number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        std::size_t at = 0;
        const auto skip = [&](std::string_view word) {
            at = std::min(line.size(), line.find_first_not_of(" \t", at));
            const bool found = line.substr(at).starts_with(word);
            at += found ? word.size() : 0;
            return found;
        };
        if (!skip("#") || !skip("define") || !skip(name) ||
            (!line.substr(at).starts_with(' ') && !line.substr(at).starts_with('\t')))
            continue;
        skip("");
        line = line.substr(0, std::min(line.find("//"), line.find("/*")));
        const std::size_t end = line.find_last_not_of(" \t") + 1;
        const bool plain = end > at && std::all_of(line.begin(), line.end(), [](char c) { return c > 0 && c != '\\'; });
        spans.push_back(plain ? SourceSpan{number, static_cast<int>(at) + 1, number, static_cast<int>(end) + 1}
                              : SourceSpan{});
    }
    return spans;
}

} // namespace

SweepChoice applyPoint(const SourceFile& source, const Setup& setup, const SweepPoint& point)
{
    SweepChoice choice{.setup = sweeping::withValues(setup, point.values), .text = source.text};
    const syntax::Module module = syntax::parseModule(source);
    for (const auto& [name, value] : point.values) {
        if (sweeping::axisKind(name, setup) != sweeping::AxisKind::Constant)
            continue;
        std::vector<SourceSpan> spans = findMacroValues(source.text, name);
        if (module.diagnostics.empty())
            findPythonValues(module.body, true, name, spans);
        // Anything less plain stays an override in the set-up, which gives the same kernel.
        if (spans.size() == 1 && spans[0].line > 0) {
            choice.edits.push_back({spans[0], value});
            choice.setup.defines.erase(name);
        }
    }
    std::sort(choice.edits.begin(), choice.edits.end(), [](const TextEdit& a, const TextEdit& b) {
        return std::pair(a.span.line, a.span.column) < std::pair(b.span.line, b.span.column);
    });
    choice.text = withEdits(source.text, choice.edits);
    return choice;
}
} // namespace ks::api
