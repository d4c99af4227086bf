#include "core/record/call_setup.h"

#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/data/elements.h"
#include "core/data/number.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <numeric>
#include <utility>

namespace ks::record {
namespace {
using store::RecordedArgument;

[[noreturn]] void refuseCall(const std::string& name)
{
    throw Error(Fault::Input, codes::kBadRecording, fmt::format("the recorded argument '{}' makes no sense", name),
                "record the program again");
}

class SetupWriter {
public:
    SetupWriter(const store::RecordedCall& call, CallArrays arrays)
        : m_call(call), m_arrays(arrays), m_units(call.memories.size(), 1), m_owners(call.memories.size())
    {
        for (const RecordedArgument& argument : call.arguments)
            measure(argument);
    }

    Argument write(const RecordedArgument& recorded, const std::string& parameter, const std::string& name)
    {
        if (recorded.memory < 0 && recorded.scalar.empty()) {
            std::string items;
            for (std::size_t index = 0; index < recorded.items.size(); ++index)
                items +=
                    data::formatArgument(write(recorded.items[index], parameter, fmt::format("{}[{}]", name, index))) +
                    (index == 0 || index + 1 < recorded.items.size() ? "," : "");
            return {.name = name, .isArray = false, .value = "(" + items + ")"};
        }
        Argument argument = recorded.memory >= 0 ? array(recorded, name) : data::parseArgument(name, recorded.scalar);
        // A session may come from anyone, and its text must not name a file or an expression.
        if (recorded.memory < 0 && (argument.isArray || !data::parseNumber(argument.value)))
            refuseCall(name);
        leaves.push_back({parameter, argument, recorded.memory, static_cast<int>(recorded.layout.shape.size())});
        if (argument.contents == Contents::File) {
            argument.element.reset();
            argument.shape.clear();
            argument.order = Order::C;
        }
        return argument;
    }

    std::vector<CallLeaf> leaves;

private:
    /// A memory is padded to a whole number of the elements of each of its arrays.
    void measure(const RecordedArgument& argument)
    {
        constexpr std::int64_t kLargest = std::int64_t{1} << 56;
        for (const RecordedArgument& item : argument.items)
            measure(item);
        if (argument.memory < 0)
            return;
        const std::int64_t size = data::parseElementType(argument.element).size();
        if (argument.memory >= std::ssize(m_units) || size < 1 || m_units[argument.memory] > data::kMaxRecordBytes ||
            m_call.memories[argument.memory] < 0 || m_call.memories[argument.memory] > kLargest ||
            argument.layout.shape.size() != argument.layout.strides.size())
            refuseCall(argument.name);
        m_units[argument.memory] = std::lcm(m_units[argument.memory], size);
    }

    Argument array(const RecordedArgument& recorded, const std::string& name)
    {
        const ElementType element = data::parseElementType(recorded.element);
        const std::int64_t unit = m_units[recorded.memory];
        const std::int64_t count = (m_call.memories[recorded.memory] + unit - 1) / unit * unit / element.size();
        const ArrayLayout& layout = recorded.layout;
        if (!data::staysWithin(layout, count))
            refuseCall(name);
        Argument argument{.name = name, .element = element, .shape = layout.shape};
        argument.order = isDense(layout, Order::C) ? Order::C : Order::F;
        if (elementCount(layout.shape) != count || !isDense(layout, argument.order)) {
            argument.shape = {count};
            argument.order = Order::C;
            argument.view = fmt::format(".strided({}, [{}], [{}])", layout.offset, fmt::join(layout.shape, ", "),
                                        fmt::join(layout.strides, ", "));
        }
        std::string& owner = m_owners[recorded.memory];
        argument.shares = std::exchange(owner, owner.empty() ? name : owner);
        if (m_arrays == CallArrays::Files) {
            argument.contents = Contents::File;
            argument.path = fmt::format("{}.{}.npy", safeFileName(name), leaves.size());
        }
        return argument;
    }

    const store::RecordedCall& m_call;
    CallArrays m_arrays;
    std::vector<std::int64_t> m_units;
    std::vector<std::string> m_owners; ///< For each memory, the first array in it.
};

/// CuPy passes a C++ kernel's arguments by position.
void nameArguments(const RecordedSpecialisation& kernel, store::RecordedCall& call)
{
    if (call.arguments.empty() || !call.arguments[0].name.empty())
        return;
    const KernelInfo info = planning::translate({"", kernel.source}, {.kernel = kernel.entry}).kernel;
    for (std::size_t index = 0; index < call.arguments.size(); ++index)
        call.arguments[index].name =
            index < info.parameters.size() ? info.parameters[index].name : fmt::format("argument{}", index);
}

std::set<std::string> findWritten(const TranslatedCall& call)
{
    const LaunchPlan& plan = call.translation.plan;
    std::set<std::string> written;
    for (const Launch& launch : plan.launches) {
        const std::vector<ParameterAbi>& parameters = plan.programs[launch.program].entries[launch.entry].parameters;
        for (std::size_t index = 0; index < parameters.size(); ++index) {
            if (launch.arguments[index].buffer < 0 || !parameters[index].written)
                continue;
            const bool byPosition = call.translation.kernel.kind == KernelKind::Kernel && index < call.leaves.size();
            written.insert(byPosition ? call.leaves[index].parameter
                                      : plan.buffers[launch.arguments[index].buffer].name);
        }
    }
    for (const CallLeaf& leaf : call.leaves) {
        if (plan.launches.empty() && call.error() != nullptr)
            written.insert(leaf.parameter);
    }
    return written;
}

bool dependsOnOrder(const Translation& translation, const store::RecordedCall& call)
{
    return call.reduce || translation.kernel.kind == KernelKind::CupyReduction ||
           std::ranges::any_of(translation.plan.programs,
                               [](const Program& program) { return program.cuda.find("atomic") != std::string::npos; });
}

const store::SourceOrigin* originOf(const RecordedSpecialisation& kernel, int line)
{
    return line > 0 && line <= std::ssize(kernel.origins) && kernel.origins[line - 1].line > 0
               ? &kernel.origins[line - 1]
               : nullptr;
}

/// Messages mention other lines by number.
void renumberLines(std::string& text, const RecordedSpecialisation& kernel)
{
    constexpr std::string_view kWord = "line ";
    for (std::size_t at = text.find(kWord); at != std::string::npos; at = text.find(kWord, at)) {
        at += kWord.size();
        int line = 0;
        const char* end = std::from_chars(text.data() + at, text.data() + text.size(), line).ptr;
        if (const store::SourceOrigin* origin = originOf(kernel, line))
            text.replace(at, end - text.data() - at, std::to_string(origin->line));
    }
}

/// As a user would type a grid or a block: "40" and not "40,1,1".
std::string dimensionsText(Shape extents)
{
    while (extents.size() > 1 && extents.back() == 1)
        extents.pop_back();
    return fmt::format("{}", fmt::join(extents, ","));
}
} // namespace

std::string safeFileName(std::string_view name)
{
    std::string safe;
    for (const char c : name.substr(0, 100))
        safe += (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ? c : '_';
    return safe.empty() ? "_" : safe;
}

CallSetup setupOfCall(const RecordedSpecialisation& kernel, const store::RecordedCall& call, CallArrays arrays)
{
    Setup setup{.name = "recorded",
                .kernel = kernel.entry,
                .geometry = {dimensionsText(call.grid), dimensionsText(call.block), call.sharedBytes},
                .reduce = call.reduce,
                .axis = call.axis,
                .initial = call.initial};
    SetupWriter writer(call, arrays);
    for (const RecordedArgument& argument : call.arguments)
        setup.arguments.push_back(writer.write(argument, argument.name, argument.name));
    return {std::move(setup), std::move(writer.leaves)};
}

const Diagnostic* TranslatedCall::error() const
{
    const auto found = std::ranges::find(translation.diagnostics, Severity::Error, &Diagnostic::severity);
    return found != translation.diagnostics.end() ? &*found : nullptr;
}

TranslatedCall translateCall(RecordedSpecialisation& kernel, store::RecordedCall& call, const TranslateOptions& options)
{
    TranslatedCall result;
    try {
        nameArguments(kernel, call);
        CallSetup described = setupOfCall(kernel, call, CallArrays::Zeros);
        result.leaves = std::move(described.leaves);
        if (kernel.source.empty())
            throw Error(Fault::Input, codes::kNotTranslatable, kernel.problem);
        result.source = {"", kernel.source};
        result.setup = std::move(described.setup);
        result.options = options;
        result.translation = planning::translate(result.source, result.setup, options);
    } catch (const Error& error) {
        result.translation = {error.fault(), {error.diagnostic()}};
    }
    kernel.advice.clear();
    for (Diagnostic& diagnostic : result.translation.diagnostics) {
        diagnostic = placeInProgram(std::move(diagnostic), kernel, "");
        if (diagnostic.severity != Severity::Error)
            kernel.advice.push_back(diagnostic);
    }
    if (const Diagnostic* error = result.error(); error != nullptr && !kernel.source.empty())
        kernel.problem = fmt::format("{}:{}: {}", error->file, error->span.line, error->message);
    kernel.signature = result.translation.signature;
    kernel.unordered = dependsOnOrder(result.translation, call);
    result.written = findWritten(result);
    return result;
}

Diagnostic placeInProgram(Diagnostic diagnostic, const RecordedSpecialisation& specialisation,
                          const std::string& sourcePath)
{
    if (diagnostic.file != sourcePath)
        return diagnostic;
    const auto move = [&](std::string& file, SourceSpan& span) {
        const store::SourceOrigin* origin = originOf(specialisation, span.line);
        file = origin != nullptr ? origin->file : specialisation.file;
        span = origin == nullptr ? SourceSpan{specialisation.line}
               : span.column == 0
                   ? SourceSpan{origin->line}
                   : SourceSpan{origin->line, span.column + origin->shift, origin->line,
                                (span.endLine == span.line ? span.endColumn : span.column + 1) + origin->shift};
    };
    move(diagnostic.file, diagnostic.span);
    renumberLines(diagnostic.message, specialisation);
    renumberLines(diagnostic.help, specialisation);
    for (DiagnosticNote& note : diagnostic.notes) {
        renumberLines(note.message, specialisation);
        if (note.file == sourcePath && note.span.line > 0)
            move(note.file, note.span);
    }
    for (const auto& [name, reason] : specialisation.unknown) {
        if (diagnostic.code != codes::kUndefinedName || diagnostic.message.find("'" + name + "'") == std::string::npos)
            continue;
        diagnostic.code = codes::kNotTranslatable;
        diagnostic.message = fmt::format("'{}' cannot be used here: {}", name, reason);
        diagnostic.help.clear();
    }
    diagnostic.fixes.clear();
    return diagnostic;
}
} // namespace ks::record
