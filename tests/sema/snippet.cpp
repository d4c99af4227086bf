#include "tests/sema/snippet.h"

#include "core/data/arguments.h"
#include "core/data/elements.h"
#include "core/sim/simulate.h"

#include <algorithm>

namespace ks::test {
namespace {
Snippet oneThread(const QString& decorator, QString body, const QString& module)
{
    Snippet snippet(QString("%1\ndef f(x, k, out):\n    %2\n%3\n")
                        .arg(decorator, body.replace("\n", "\n    "), module)
                        .toStdString(),
                    {"x=float32[8]:arange", "k=int32[8]:arange", "out=float64[4]:zeros"});
    snippet.setup.kernel = "f";
    snippet.setup.geometry = {"1", "1"};
    return snippet;
}

QString errorsIn(const Diagnostics& diagnostics)
{
    QString text;
    for (const Diagnostic& diagnostic : diagnostics)
        text += diagnostic.severity == Severity::Error ? QString::fromStdString(formatDiagnostic(diagnostic)) : "";
    return text;
}
} // namespace

Snippet::Snippet(std::string text, const std::vector<std::string>& arguments) : source{"kernel.py", std::move(text)}
{
    for (const std::string& argument : arguments)
        setup.arguments.push_back(
            data::parseArgument(argument.substr(0, argument.find('=')), argument.substr(argument.find('=') + 1)));
}

Snippet Snippet::numba(const QString& body, const QString& module)
{
    return oneThread("@cuda.jit", body, module);
}

Snippet Snippet::cupy(const QString& body, const QString& module)
{
    return oneThread("@jit.rawkernel()", body, module);
}

api::Translation Snippet::translate(const api::TranslateOptions& options) const
{
    return api::translate(source, setup, options);
}

QString Snippet::findings() const
{
    QStringList found;
    for (const Diagnostic& diagnostic : translate().diagnostics)
        found << QString("%1:%2").arg(diagnostic.span.line).arg(diagnostic.code.c_str());
    return found.join(' ');
}

QString Snippet::result(const std::string& name)
{
    const api::Translation translation = translate();
    if (translation.fault != Fault::None)
        return errorsIn(translation.diagnostics);
    std::vector<HostArray> arrays;
    std::vector<std::span<std::byte>> memory;
    arrays.reserve(translation.plan.buffers.size());
    for (const Buffer& buffer : translation.plan.buffers)
        memory.emplace_back(arrays.emplace_back(*data::materialise(buffer)).data);
    const sim::Outcome outcome = sim::simulate(translation.plan, memory, {}, {.threads = 1});
    printed = outcome.output;
    allocations = outcome.allocations.alloc;
    frees = outcome.allocations.free;
    QStringList values;
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        for (std::int64_t at = 0; translation.plan.buffers[i].name == name && at < elementCount(arrays[i].shape); ++at)
            values << QString::number(data::elementAsDouble(arrays[i], at), 'g', 12);
    }
    return hasErrors(outcome.diagnostics) ? errorsIn(outcome.diagnostics) : values.join(' ');
}

void Snippet::apply(const Fix& fix)
{
    std::vector<TextEdit> edits = fix.edits;
    std::stable_sort(edits.begin(), edits.end(), [](const TextEdit& a, const TextEdit& b) {
        return std::pair(a.span.line, a.span.column) > std::pair(b.span.line, b.span.column);
    });
    const auto offset = [this](int line, int column) {
        std::size_t start = 0;
        while (--line > 0)
            start = source.text.find('\n', start) + 1;
        return start + column - 1;
    };
    for (const TextEdit& edit : edits) {
        const std::size_t start = offset(edit.span.line, edit.span.column);
        source.text.replace(start, offset(edit.span.endLine, edit.span.endColumn) - start, edit.text);
    }
    for (const SetupEdit& edit : fix.setupEdits) {
        if (edit.key == "grid")
            setup.geometry.grid = edit.value;
        for (Argument& argument : setup.arguments)
            argument.intent = edit.key == "hint:" + argument.name ? *parseIntent(edit.value) : argument.intent;
    }
}
} // namespace ks::test
