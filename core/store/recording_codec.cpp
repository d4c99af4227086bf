// Released keys keep their meaning and their defaults.
#include "core/store/recording_codec.h"

#include "core/store/diagnostic_json.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace ks::store {
template <>
struct JsonFields<RecordedProgram> {
    static void list(auto& io, auto& program)
    {
        io("command", program.command);
        io("folder", program.folder);
        io("time", program.time);
        io("checked", program.checked);
        io("device", program.device);
        io("simulated", program.simulated);
        io("exit_status", program.exitStatus);
        io("ms", program.milliseconds);
        io("diagnostics", program.diagnostics);
        io("fault", program.fault);
    }
};

template <>
struct JsonFields<RecordedSite> {
    static void list(auto& io, auto& site)
    {
        io("file", site.file);
        io("line", site.line);
        io("text", site.text);
        io("array", site.array);
    }
};

template <>
struct JsonFields<RecordedArgument> {
    static void list(auto& io, auto& argument)
    {
        io("name", argument.name);
        io("scalar", argument.scalar);
        io("memory", argument.memory);
        io("element", argument.element);
        io("offset", argument.layout.offset);
        io("shape", argument.layout.shape);
        io("strides", argument.layout.strides);
        io("items", argument.items);
    }
};

template <>
struct JsonFields<RecordedCall> {
    static void list(auto& io, auto& call)
    {
        io("arguments", call.arguments);
        io("memories", call.memories);
        io("grid", call.grid);
        io("block", call.block);
        io("shared", call.sharedBytes);
        io("reduce", call.reduce);
        io("axis", call.axis);
        io("initial", call.initial);
    }
};

template <>
struct JsonFields<SourceOrigin> {
    static void list(auto& io, auto& origin)
    {
        io("file", origin.file);
        io("line", origin.line);
        io("shift", origin.shift);
    }
};

template <>
struct JsonFields<RecordedSpecialisation> {
    static void list(auto& io, auto& kernel)
    {
        io("name", kernel.name);
        io("file", kernel.file);
        io("line", kernel.line);
        io("served", kernel.served);
        io("signature", kernel.signature);
        io("problem", kernel.problem);
        io("advice", kernel.advice);
        io("source", kernel.source);
        io("entry", kernel.entry);
        io("origins", kernel.origins);
        io("unknown", kernel.unknown);
        io("call", kernel.call);
        io("made", kernel.made);
        io("arrays_kept", kernel.arraysKept);
        io("unordered", kernel.unordered);
        io("before", kernel.before);
        io("after", kernel.after);
    }
};

namespace {
// Events are many, so they are stored as they lie in memory. A change to the struct needs a new format version.
static_assert(std::endian::native == std::endian::little && sizeof(RecordedEvent) == 32 &&
              offsetof(RecordedEvent, specialisation) == 4 && offsetof(RecordedEvent, start) == 16);

template <class T>
std::string encodeAsJson(const T& value)
{
    return dumpJson(JsonWriter(JsonWriter::Defaults::Omit).write(value));
}

template <class T>
std::optional<T> decodeFromJson(std::string_view text)
{
    // Tuples hold tuples, and reading them must not run out of stack.
    constexpr int kDeepest = 64;
    const auto limitDepth = [](int depth, JsonIn::parse_event_t, const JsonIn&) {
        if (depth > kDeepest)
            throw JsonMismatch("it is nested too deeply");
        return true;
    };
    T value;
    try {
        JsonReader(JsonReader::UnknownKeys::Ignore).read(JsonIn::parse(text, limitDepth, false), value);
    } catch (const JsonMismatch&) {
        return std::nullopt;
    }
    return value;
}
} // namespace

std::string encodePart(const RecordedProgram& program)
{
    return encodeAsJson(program);
}

std::string encodePart(const RecordedSpecialisation& specialisation)
{
    return encodeAsJson(specialisation);
}

std::string encodePart(std::span<const RecordedSite> sites)
{
    return encodeAsJson(std::vector(sites.begin(), sites.end()));
}

std::string encodePart(std::span<const RecordedEvent> events)
{
    return {reinterpret_cast<const char*>(events.data()), events.size_bytes()};
}

std::optional<RecordedProgram> decodeProgram(std::string_view json)
{
    return decodeFromJson<RecordedProgram>(json);
}

std::optional<RecordedSpecialisation> decodeSpecialisation(std::string_view json)
{
    return decodeFromJson<RecordedSpecialisation>(json);
}

std::optional<RecordedCall> decodeCall(std::string_view json)
{
    return decodeFromJson<RecordedCall>(json);
}

std::optional<std::vector<RecordedSite>> decodeSites(std::string_view json)
{
    return decodeFromJson<std::vector<RecordedSite>>(json);
}

std::optional<std::vector<RecordedEvent>> decodeEvents(std::string_view bytes)
{
    std::vector<RecordedEvent> events(bytes.size() / sizeof(RecordedEvent));
    if (events.empty() || bytes.size() % sizeof(RecordedEvent) != 0)
        return std::nullopt;
    std::memcpy(events.data(), bytes.data(), bytes.size());
    const auto isSound = [](const RecordedEvent& event) {
        return event.kind <= EventKind::Free && event.bytes >= 0 && std::isfinite(event.start) &&
               std::isfinite(event.milliseconds) && event.milliseconds >= 0;
    };
    return std::ranges::all_of(events, isSound) ? std::optional(std::move(events)) : std::nullopt;
}
} // namespace ks::store
