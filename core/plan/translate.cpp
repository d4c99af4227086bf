#include "core/plan/translate.h"

#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/plan/chain.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fmt/format.h>

namespace ks::planning {
namespace {
/// `# noqa` silences every warning on its line, and `# noqa: code, code` those that it names.
bool isSilenced(const Diagnostic& diagnostic, const SourceFile& source, const std::vector<std::string_view>& lines)
{
    if (diagnostic.severity == Severity::Error || diagnostic.file != source.path || diagnostic.span.line < 1 ||
        diagnostic.span.line > std::ssize(lines))
        return false;
    std::string_view line = lines[diagnostic.span.line - 1];
    const std::size_t marker = line.rfind("noqa");
    if (marker == std::string_view::npos || line.find_first_of("#/") > marker)
        return false;
    line.remove_prefix(marker + 4);
    return !line.starts_with(':') || line.find(diagnostic.code) != std::string_view::npos;
}

void dropSilenced(Diagnostics& diagnostics, const SourceFile& source)
{
    if (diagnostics.empty() || source.text.find("noqa") == std::string::npos)
        return;
    std::vector<std::string_view> lines;
    for (std::string_view rest = source.text; !rest.empty();
         rest.remove_prefix(std::min(lines.back().size() + 1, rest.size())))
        lines.push_back(rest.substr(0, rest.find('\n')));
    std::erase_if(diagnostics, [&](const Diagnostic& diagnostic) { return isSilenced(diagnostic, source, lines); });
}

/// The parser's message is the precise one for a statement that both it and the type checker stumble on.
void dropRepeatedSyntaxErrors(Diagnostics& diagnostics, std::size_t fromParser)
{
    const auto parsed = diagnostics.begin() + static_cast<std::ptrdiff_t>(fromParser);
    const auto repeats = [&](const Diagnostic& found) {
        return found.code == codes::kSyntax &&
               std::any_of(diagnostics.begin(), parsed, [&found](const Diagnostic& first) {
                   return first.file == found.file && first.span.line >= found.span.line &&
                          first.span.line <= found.span.endLine;
               });
    };
    diagnostics.erase(std::remove_if(parsed, diagnostics.end(), repeats), diagnostics.end());
}

/// Where only running the file could tell what a kernel is, recording the program is the way that always works.
void offerToRecord(Diagnostics& diagnostics, const SourceFile& source)
{
    const auto mentions = [](const std::string& text, std::initializer_list<const char*> parts) {
        return std::ranges::any_of(parts, [&text](const char* part) { return text.find(part) != std::string::npos; });
    };
    for (Diagnostic& found : diagnostics) {
        const bool hidden = found.code == codes::kNoKernel && source.path.ends_with(".py") &&
                            (mentions(source.text, {"__global__"}) ||
                             (mentions(source.text, {"cuda.grid", "cuda.threadIdx"}) &&
                              mentions(source.text, {"@", "jit("}) && !mentions(source.text, {"@cuda.jit"})));
        if (found.severity != Severity::Error || (!hidden && found.code != codes::kNotConstant &&
                                                  !mentions(found.message, {"only running", "when the file runs"})))
            continue;
        if (hidden)
            found.message = "no kernel can be found without running the file: its own decorators or helpers make them";
        found.help = hidden ? kRecordAdvice : fmt::format("{}; or {}", found.help, kRecordAdvice);
    }
}

/// Planners take arrays of one name for one buffer, which is right only if they hold the same bytes.
void checkSharing(const std::vector<BoundArgument>& arguments, std::map<std::string, const Buffer*>& seen)
{
    const auto contents = [](const Buffer& buffer) {
        return std::tuple(elementCount(buffer.shape) * buffer.element.size(), buffer.contents, buffer.dataHash);
    };
    for (const BoundArgument& argument : arguments) {
        checkSharing(argument.items, seen);
        if (argument.kind != BoundArgument::Kind::Array)
            continue;
        const Buffer& first = *seen.emplace(argument.buffer.name, &argument.buffer).first->second;
        if (argument.name != first.name && contents(first) != contents(argument.buffer))
            throw Error(Fault::Usage, codes::kBadArgument,
                        fmt::format("'{}' shares the memory of '{}', but their sizes or contents differ", argument.name,
                                    first.name),
                        "give both the same array, or give each an array of its own");
    }
}

void planTranslation(const SourceFile& source, frontend::Frontend& file, const Setup& setup,
                     const TranslateOptions& options, Translation& translation)
{
    translation.kernel =
        frontend::findKernel(source, file.outline(), setup.steps.empty() ? setup.kernel : setup.steps[0].kernel);
    const std::string folder = std::filesystem::path(source.path).parent_path();
    std::vector<BoundArgument> arguments;
    arguments.reserve(setup.arguments.size());
    for (Argument argument : setup.arguments) {
        if (argument.isArray && !argument.namedShape.empty())
            argument.shape = evaluateExtents(file, argument.namedShape, argument.name);
        arguments.push_back(data::bindArgument(argument, folder, &translation.diagnostics));
    }
    std::map<std::string, const Buffer*> shared;
    checkSharing(arguments, shared);
    if (setup.steps.empty())
        planLaunch(source, file, translation.kernel, setup, std::move(arguments), options, translation);
    else
        planChain(source, file, setup, arguments, options, translation);
}
} // namespace

Translation translate(const SourceFile& source, const Setup& setup, const TranslateOptions& options)
{
    const auto start = std::chrono::steady_clock::now();
    Translation translation;
    std::size_t fromParser = 0;
    try {
        const std::unique_ptr<frontend::Frontend> file = frontend::open(source, setup.defines, setup.includeFolders);
        translation.diagnostics = file->outline().diagnostics;
        fromParser = translation.diagnostics.size();
        planTranslation(source, *file, setup, options, translation);
    } catch (const Error& error) {
        // A file that does not parse explains a missing kernel or argument better than their absence does.
        if (!hasErrors(translation.diagnostics)) {
            translation.fault = error.fault();
            translation.diagnostics.push_back(error.diagnostic());
        }
    } catch (const std::bad_alloc&) {
        translation.fault = Fault::Environment;
        translation.diagnostics.push_back({.code = codes::kOutOfMemory,
                                           .file = source.path,
                                           .message = "this machine ran out of memory while translating",
                                           .help = "close other programs, or use smaller input files"});
    } catch (const std::exception& error) {
        translation.fault = Fault::Environment;
        translation.diagnostics.push_back({.code = codes::kInternalError,
                                           .file = source.path,
                                           .message = fmt::format("the translator failed: {}", error.what()),
                                           .help = "this is a bug in Kernelsmith; please report it with the file"});
    }
    dropRepeatedSyntaxErrors(translation.diagnostics, fromParser);
    dropSilenced(translation.diagnostics, source);
    offerToRecord(translation.diagnostics, source);
    if (hasErrors(translation.diagnostics)) {
        translation.fault = translation.fault == Fault::None ? Fault::Input : translation.fault;
        translation.plan = {};
    }
    translation.milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return translation;
}

} // namespace ks::planning
