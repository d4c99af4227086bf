#include "ui/editor/assistance.h"

#include "ui/widgets/format.h"

#include <QRegularExpression>

namespace ks::ui {
namespace {
constexpr auto kUnicode = QRegularExpression::UseUnicodePropertiesOption;

const std::vector<api::Builtin>& builtinsOf(const Analysis& analysis)
{
    static std::map<Dialect, std::vector<api::Builtin>> known;
    Dialect dialect = analysis.source.text.find("cupyx") != std::string::npos ? Dialect::CupyCuda : Dialect::Numba;
    if (const KernelInfo* kernel = analysis.kernel())
        dialect = kernel->dialect;
    else if (analysis.source.path.ends_with(".cu"))
        dialect = Dialect::CudaCpp;
    if (!known.contains(dialect))
        known[dialect] = api::builtins(dialect);
    return known[dialect];
}

/// The offset of the innermost bracket that is still open, and how many commas follow it at its own level.
std::pair<qsizetype, int> openBracket(const QString& before)
{
    int depth = 0;
    int commas = 0;
    for (qsizetype at = before.size() - 1; at >= 0; --at) {
        const QChar letter = before[at];
        if (letter == ')' || letter == ']')
            ++depth;
        else if (letter == ',' && depth == 0)
            ++commas;
        else if ((letter == '(' || letter == '[') && depth > 0)
            --depth;
        else if (letter == '[' ||
                 (letter == '(' && (at == 0 || !(before[at - 1].isLetterOrNumber() || before[at - 1] == '_'))))
            commas = 0;
        else if (letter == '(')
            return {at, commas};
    }
    return {-1, 0};
}

QString signatureOf(const QString& name, const Analysis& analysis)
{
    const std::string wanted = name.toStdString();
    for (const Definition& definition : analysis.outline.definitions) {
        if (definition.name == wanted)
            return qs(definition.detail);
    }
    for (const api::Builtin& builtin : builtinsOf(analysis)) {
        if (!builtin.arguments.empty() && (builtin.name == wanted || builtin.name.ends_with('.' + wanted)))
            return name + qs(builtin.arguments);
    }
    return {};
}

std::optional<SourceSpan> localDefinition(const QString& name, int line, const std::string& text)
{
    static const QRegularExpression header(R"(^\s*def\s|__(global|device)__)");
    const QStringList lines = qs(text).split('\n');
    line = std::min(line, static_cast<int>(lines.size()));
    int first = line;
    while (first >= 1 && !header.match(lines[first - 1]).hasMatch())
        --first;
    // Within a function, a name's first appearance is a parameter or the target of an assignment, or it is not local.
    const QString word = "\\b" + QRegularExpression::escape(name) + "\\b";
    const QRegularExpression use(word, kUnicode);
    const QRegularExpression binding(word + R"((?=[\w\s,]*(=[^=]|\sin\s)))", kUnicode);
    for (int at = first; first >= 1 && at <= line; ++at) {
        const QRegularExpressionMatch match = (at == first ? use : binding).match(lines[at - 1]);
        if (match.hasMatch())
            return SourceSpan{at, static_cast<int>(match.capturedStart()) + 1};
    }
    return {};
}
} // namespace

QStringList completionsFor(const QString& name, const Analysis& analysis, const QString& nearby)
{
    const QString qualifier = name.left(name.lastIndexOf('.') + 1);
    const QString stem = name.mid(qualifier.size());
    QStringList words;
    for (const api::Builtin& builtin : builtinsOf(analysis)) {
        if (const QString full = qs(builtin.name); full.startsWith(qualifier))
            words << full.mid(qualifier.size()).section('.', 0, 0);
    }
    if (qualifier.isEmpty()) {
        for (const Definition& definition : analysis.outline.definitions)
            words << qs(definition.name);
        static const QRegularExpression identifier(R"((?<![\w.])[^\W\d]\w{2,})", kUnicode);
        for (const QRegularExpressionMatch& match : identifier.globalMatch(nearby))
            words << match.captured();
    } else if (words.isEmpty() && qualifier.count('.') == 1 && !qualifier.front().isDigit()) {
        const std::vector<Argument>& arguments = analysis.setup.arguments;
        if (std::any_of(arguments.begin(), arguments.end(), [&](const Argument& argument) {
                return argument.isArray && qs(argument.name) + '.' == qualifier;
            }))
            words << "dtype"
                  << "ndim"
                  << "shape"
                  << "size"
                  << "strides";
    }
    words.removeIf([&stem](const QString& word) { return !word.startsWith(stem); });
    words.sort();
    words.removeDuplicates();
    return words;
}

CallTip callTipFor(const QString& before, const Analysis& analysis)
{
    static const QRegularExpression callee(R"([\w.]+$)", kUnicode);
    const auto [bracket, commas] = openBracket(before);
    CallTip tip{bracket > 0 ? signatureOf(callee.match(before.left(bracket)).captured(), analysis) : QString()};
    qsizetype start = tip.text.indexOf('(') + 1;
    for (int skipped = 0; skipped < commas && start > 0; ++skipped)
        start = tip.text.indexOf(',', start) + 1;
    if (start > 0) {
        const qsizetype comma = tip.text.indexOf(',', start);
        tip.start = static_cast<int>(start);
        tip.end = static_cast<int>(comma >= 0 ? comma : tip.text.size() - 1);
    }
    return tip;
}

std::optional<SourceSpan> definitionOf(const QString& name, int line, const Analysis& analysis)
{
    if (name.isEmpty())
        return {};
    if (const std::optional<SourceSpan> local = localDefinition(name, line, analysis.source.text))
        return local;
    for (const Definition& definition : analysis.outline.definitions) {
        if (qs(definition.name) == name && definition.span.file == 0)
            return definition.span;
    }
    const KernelInfo* kernel = analysis.findKernel(name.toStdString());
    return kernel != nullptr ? std::optional(kernel->span) : std::nullopt;
}

bool spanContains(const SourceSpan& span, const SourceSpan& place)
{
    const std::pair at(place.line, place.column);
    return span.file == 0 && std::pair(span.line, span.column) <= at && at < std::pair(span.endLine, span.endColumn);
}

const TypedSpan* typedSpanAt(const SourceSpan& place, const Analysis& analysis)
{
    const auto size = [](const SourceSpan& span) {
        return std::pair(span.endLine - span.line, span.endColumn - span.column);
    };
    const TypedSpan* smallest = nullptr;
    for (const TypedSpan& typed : analysis.translation.types) {
        if (spanContains(typed.span, place) && (smallest == nullptr || size(typed.span) < size(smallest->span)))
            smallest = &typed;
    }
    return smallest;
}
} // namespace ks::ui
