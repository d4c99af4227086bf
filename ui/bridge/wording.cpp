#include "ui/bridge/wording.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <algorithm>

namespace ks::ui {
namespace {
QString joinedNumbers(const Shape& numbers, const QString& separator)
{
    QStringList parts;
    for (const std::int64_t number : numbers)
        parts << QString::number(number);
    return parts.join(separator);
}
} // namespace

QString inWindowTerms(QString text)
{
    static const std::vector<std::pair<QRegularExpression, QString>> terms = [] {
        const std::pair<const char*, const char*> table[] = {
            {R"( ?\(--(?:check|grid and --block|force)\))", ""},
            {R"( \(--device(?: sim)?\))", ""},
            {R"(with --device)", "from the list of devices"},
            {R"(\(--via\))", "(Run > Add a remote GPU)"},
            {R"(\(--timeout\))", "(Run options > Time limit)"},
            {R"(\(--shared\))", "(Launch > Dynamic shared)"},
            {R"(\(--max-registers\))", "(Compile options > Register cap)"},
            {R"(\(--define \w+=VALUE\))", "(Compile options > Constants)"},
            {R"(with --define ([^\s=]+=VALUE))", R"(as \1 in Compile options > Constants)"},
            {R"(with --kernel)", "from the Kernel list"},
            {R"(, (?:such as|as in) --arg .*)", " in the arguments on the left"},
            {R"(with --strict-order \(Strict order in the window\))", "by ticking “Strict order of sums”"},
            {R"(leave out --reduce)", "untick “Reduce one array with it”"},
            {R"(run again with --trust)", "allow it above the arguments"},
            {R"(; record again with a larger --keep| \(--keep\))", ""},
            {R"(record to a session, then use `ksmith run [^`]*`)", "open the kernel from Program, and press Check"},
            {R"(, as in: ksmith record .*)", " with Run program"},
            {R"( \(ksmith record -- python PROGRAM\))", ""},
            {R"(([Rr])un `ksmith-fetch-cuda --missing`, which downloads it)",
             R"(\1etrieve it with Help > Fetch NVIDIA's tools)"},
            {R"(Run `ksmith-fetch-cuda --missing` on the GPU's machine to download it)",
             "Help > Fetch NVIDIA's tools downloads it; for a remote GPU, run ksmith-fetch-cuda there"},
            {R"(`ksmith-fetch-cuda --missing`)", "Help > Fetch NVIDIA's tools"},
        };
        std::vector<std::pair<QRegularExpression, QString>> compiled;
        for (const auto& [pattern, words] : table)
            compiled.emplace_back(QRegularExpression(pattern), words);
        return compiled;
    }();
    for (const auto& [pattern, words] : terms) {
        if (text.contains("--") || text.contains("ksmith "))
            text.replace(pattern, words);
    }
    return text;
}

QString cacheText(const CompileReport& compile)
{
    if (compile.cacheHit)
        return "cache hit";
    return QString::fromStdString(compile.missCause.empty() ? "cache miss" : "cache miss (" + compile.missCause + ')');
}

QString capitalised(const std::string& words)
{
    QString text = inWindowTerms(QString::fromStdString(words));
    const QString first = text.section(' ', 0, 0);
    const bool isWord = std::all_of(first.begin(), first.end(), [](QChar letter) { return letter.isLetter(); });
    const bool isProgram = QStringList{"ksmith", "nvcc", "nvdisasm", "pip", "ptxas", "srun", "ssh"}.contains(first);
    if (isWord && !isProgram && (first.size() > 1 || first == "a"))
        text[0] = text[0].toUpper();
    return text;
}

QString asSentence(const std::string& words)
{
    const QString text = capitalised(words);
    return text.isEmpty() || text.endsWith('.') || text.endsWith('?') ? text : text + '.';
}

QString explain(const Diagnostic& diagnostic)
{
    return (asSentence(diagnostic.message) + ' ' + asSentence(diagnostic.help)).trimmed();
}

QString explainWithFile(const Diagnostic& diagnostic)
{
    const QString file = QFileInfo(QString::fromStdString(diagnostic.file)).fileName();
    const QString line = diagnostic.span.line > 0 ? QString(", line %1").arg(diagnostic.span.line) : QString();
    const QString words = explain(diagnostic);
    return words.contains(file) ? words : file + line + ": " + words;
}

const Diagnostic* worstOf(const Diagnostics& diagnostics)
{
    const auto worst =
        std::max_element(diagnostics.begin(), diagnostics.end(),
                         [](const Diagnostic& a, const Diagnostic& b) { return a.severity < b.severity; });
    return worst == diagnostics.end() ? nullptr : &*worst;
}

QString extentsText(const Shape& shape)
{
    return shape.empty() ? "()" : joinedNumbers(shape, "×");
}

QString extentsText(const Dim3& extents)
{
    Shape shape{extents.x, extents.y, extents.z};
    while (shape.size() > 1 && shape.back() == 1)
        shape.pop_back();
    return extentsText(shape);
}

QString elementName(const std::string& array, const Shape& index)
{
    return QString::fromStdString(array) + '[' + (index.empty() ? "()" : joinedNumbers(index, ", ")) + ']';
}

QString describeBuffer(const Buffer& buffer)
{
    const std::string typed = buffer.name + ": " + std::string(dtypeName(buffer.element.dtype));
    return buffer.shape.empty() ? QString::fromStdString(typed) : elementName(typed, buffer.shape);
}

QString intentTitle(Intent intent)
{
    return intent == Intent::In ? "In" : intent == Intent::Out ? "Out" : "InOut";
}

QStringList trimmedLines(const SourceFile& source)
{
    QStringList lines = QString::fromStdString(source.text).split('\n');
    for (QString& line : lines)
        line = line.trimmed();
    return lines;
}

QString assignmentsText(const std::map<std::string, std::string>& values)
{
    QStringList parts;
    for (const auto& [name, value] : values)
        parts << QString::fromStdString(name) + '=' + QString::fromStdString(value);
    return parts.join(", ");
}

std::optional<std::map<std::string, std::string>> parseAssignments(const QString& text)
{
    // A comma or a space separates only where the next name follows, so a value may be a tuple.
    static const QRegularExpression separator(R"([,\s]+(?=\w+\s*=))", QRegularExpression::UseUnicodePropertiesOption);
    static const QRegularExpression assignment(R"(^(\w+)\s*=\s*(.*[^,\s])[,\s]*$)",
                                               QRegularExpression::UseUnicodePropertiesOption);
    std::map<std::string, std::string> values;
    for (const QString& part : text.trimmed().split(separator, Qt::SkipEmptyParts)) {
        const QRegularExpressionMatch match = assignment.match(part);
        if (!match.hasMatch())
            return {};
        values[match.captured(1).toStdString()] = match.captured(2).toStdString();
    }
    return values;
}
} // namespace ks::ui
