// Reading a recording back from a session, and opening one of its launches.
#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/data/array_file.h"
#include "core/data/compare.h"
#include "core/data/elements.h"
#include "core/data/file_io.h"
#include "core/record/call_setup.h"
#include "core/record/tally.h"
#include "core/store/kernel_cache.h"
#include "core/store/recording_codec.h"
#include "core/store/setups.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::record {
namespace {
using store::RecordingPart;

/// Opened launches stay in the cache for this long after their last use, since profiles refer to their arrays.
constexpr std::chrono::days kOpenedLifetime{14};
constexpr std::uintmax_t kMostOpenedBytes = std::uintmax_t{4} << 30;
/// A sum in another order is off by about the square root of its length in units of the last place.
constexpr double kUnorderedTolerance = 30;

[[noreturn]] void refuseRecording(const Session& session, RecordingId id)
{
    throw Error(Fault::Input, codes::kBadSession,
                fmt::format("this session is damaged: recording {} cannot be read", id),
                "restore it from a copy; it was left as it is", session.path());
}

template <class T>
T requirePart(std::optional<T> decoded, const Session& session, RecordingId id)
{
    if (!decoded)
        refuseRecording(session, id);
    return std::move(*decoded);
}

template <class T>
void appendAll(std::vector<T>& list, std::vector<T> more)
{
    list.insert(list.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// One read gets them all, so that they agree even while the program runs.
Recording readParts(const Session& session, RecordingId id, const std::vector<RecordingPart::Kind>& kinds)
{
    Recording recording{.id = id};
    const std::vector<RecordingPart> parts = session.parts(id, kinds);
    if (parts.empty() || parts[0].kind != RecordingPart::Kind::Program)
        throw Error(Fault::Usage, codes::kNotRecorded, fmt::format("the session has no recording {}", id),
                    "`ksmith session list` shows what it has", session.path());
    for (const RecordingPart& part : parts) {
        if (part.kind == RecordingPart::Kind::Program)
            recording.program = requirePart(store::decodeProgram(part.bytes), session, id);
        else if (part.kind == RecordingPart::Kind::Specialisation)
            recording.specialisations.push_back(requirePart(store::decodeSpecialisation(part.bytes), session, id));
        else if (part.kind == RecordingPart::Kind::Sites)
            appendAll(recording.sites, requirePart(store::decodeSites(part.bytes), session, id));
        else if (part.kind == RecordingPart::Kind::Events)
            appendAll(recording.events, requirePart(store::decodeEvents(part.bytes), session, id));
        else
            recording.output += part.bytes;
    }
    return recording;
}

std::vector<RecordedSpecialisation> readSpecialisations(const Session& session, RecordingId id)
{
    return readParts(session, id, {RecordingPart::Kind::Program, RecordingPart::Kind::Specialisation}).specialisations;
}

/// Makes room for another among the launches that were opened before, and returns a folder for it.
std::string cachedFolderFor(const RecordedSpecialisation& kernel)
{
    namespace fs = std::filesystem;
    const fs::path root = fs::path(store::cacheFolder()) / "recorded";
    const fs::path folder = root / contentHash(store::encodePart(kernel)).substr(0, 16);
    std::error_code ignored;
    const fs::file_time_type now = fs::file_time_type::clock::now();
    fs::last_write_time(folder, now, ignored);
    std::multimap<fs::file_time_type, fs::path, std::greater<>> newestFirst;
    for (const fs::directory_entry& entry : fs::directory_iterator(root, ignored))
        newestFirst.emplace(entry.last_write_time(ignored), entry.path());
    std::uintmax_t bytes = 0;
    for (const auto& [used, path] : newestFirst) {
        for (const fs::directory_entry& file : fs::directory_iterator(path, ignored))
            bytes += file.is_regular_file(ignored) ? file.file_size(ignored) : 0;
        if (path != folder && (bytes > kMostOpenedBytes || now - used > kOpenedLifetime))
            fs::remove_all(path, ignored);
    }
    return folder;
}

class LaunchWriter {
public:
    LaunchWriter(const Session& session, RecordingId id, OpenedLaunch& launch, std::string folder)
        : m_session(session), m_id(id), m_launch(launch), m_kernel(launch.specialisation), m_folder(std::move(folder))
    {
    }

    void write(const store::RecordedCall& call)
    {
        CallSetup described = setupOfCall(m_kernel, call, m_kernel.arraysKept ? CallArrays::Files : CallArrays::Zeros);
        m_launch.setup = std::move(described.setup);
        if (!m_kernel.arraysKept)
            return note(Severity::Warning,
                        "its arrays were not kept, so they are zeros here, and there is no reference",
                        m_kernel.problem.empty() ? "they were past the size cap; record again with a larger --keep"
                                                 : "it could not be launched");
        for (const CallLeaf& leaf : described.leaves) {
            if (leaf.memory < 0)
                continue;
            data::saveArray(pathOf(leaf.argument.path), load(m_kernel.before, leaf.memory, leaf.argument));
            if (leaf.argument.shares.empty())
                expect(leaf.memory, leaf.argument, {});
        }
        for (const CallLeaf& leaf : setupOfCall(m_kernel, m_kernel.made, CallArrays::Files).leaves) {
            if (leaf.memory >= 0)
                expect(call.memories.size() + leaf.memory, leaf.argument, leaf.argument.view);
        }
        if (m_kernel.after.empty())
            note(Severity::Warning, "its results were not recorded, so there is no reference",
                 "the launch failed, or the results were past the size cap (--keep)");
        if (m_kernel.unordered && m_tolerance > 0) {
            m_launch.setup.rtol = kUnorderedTolerance * m_tolerance;
            note(Severity::Note,
                 fmt::format("its rounding depends on the order of threads, so results may differ by "
                             "{:g} of their size",
                             kUnorderedTolerance * m_tolerance),
                 "");
        }
    }

private:
    [[nodiscard]] std::string pathOf(const std::string& name) const { return data::resolvePath(m_folder, name); }

    void note(Severity severity, const std::string& message, std::string help)
    {
        m_launch.notes.push_back({severity,
                                  codes::kNotRecorded,
                                  m_kernel.file,
                                  {m_kernel.line},
                                  fmt::format("'{}': {}", m_kernel.name, message),
                                  std::move(help)});
    }

    [[nodiscard]] HostArray load(const std::vector<std::string>& names, std::size_t memory, const Argument& like) const
    {
        const std::vector<RecordingPart> parts =
            m_session.parts(m_id, {RecordingPart::Kind::Array}, memory < names.size() ? names[memory] : "");
        const ElementType element = like.element.value_or(ElementType());
        const std::int64_t padding =
            parts.empty() ? -1 : elementCount(like.shape) * element.size() - std::ssize(parts[0].bytes);
        if (padding < 0 || padding > data::kMaxRecordBytes)
            refuseRecording(m_session, m_id);
        HostArray array = data::allocateArray(element, like.shape, like.order);
        std::ranges::copy(std::as_bytes(std::span(parts[0].bytes)), array.data.begin());
        return array;
    }

    void expect(std::size_t memory, const Argument& argument, const std::string& view)
    {
        if (memory >= m_kernel.after.size() || m_kernel.after[memory].empty())
            return;
        HostArray array = load(m_kernel.after, memory, argument);
        if (!view.empty())
            array = data::gather(array, data::applyView(denseLayout(array.shape, array.order), view));
        const std::string name = "expected." + argument.path;
        data::saveArray(pathOf(name), array);
        m_launch.setup.expectations.push_back({argument.name, name});
        m_tolerance = std::max(m_tolerance, data::defaultTolerance(array.element.dtype).rtol);
    }

    const Session& m_session;
    RecordingId m_id;
    OpenedLaunch& m_launch;
    const RecordedSpecialisation& m_kernel;
    std::string m_folder;
    double m_tolerance = 0; ///< The usual one of the least precise result.
};
} // namespace

RecordedProgram readProgram(const Session& session, RecordingId id)
{
    return readParts(session, id, {RecordingPart::Kind::Program}).program;
}

Recording readRecording(const Session& session, RecordingId id)
{
    using Kind = RecordingPart::Kind;
    Recording recording =
        readParts(session, id, {Kind::Program, Kind::Specialisation, Kind::Sites, Kind::Events, Kind::Output});
    if (!std::ranges::is_sorted(recording.events, {}, &RecordedEvent::start))
        std::ranges::stable_sort(recording.events, {}, &RecordedEvent::start);
    Tally tally;
    std::int64_t bytes = 0;
    for (const RecordedEvent& event : recording.events) {
        if (std::min(event.site, event.specialisation) < -1 || event.site >= std::ssize(recording.sites) ||
            event.specialisation >= std::ssize(recording.specialisations))
            refuseRecording(session, id);
        tally.add(event);
        if (event.kind != EventKind::Allocate && event.kind != EventKind::Free)
            continue;
        bytes = addBytes(bytes, event.kind == EventKind::Free ? -event.bytes : event.bytes);
        recording.memory.push_back({event.start, bytes});
    }
    for (RecordedEvent& event : recording.events) {
        if (event.kind == EventKind::Launch && event.has(RecordedEvent::kEstimated))
            event.milliseconds = static_cast<float>(tally.typicalMilliseconds(event.specialisation));
    }
    if (!recording.program.exitStatus && !recording.events.empty())
        recording.program.milliseconds = recording.events.back().start + recording.events.back().milliseconds;
    tally.fill(recording);
    return recording;
}

OpenedLaunch openLaunch(const Session& session, RecordingId id, int specialisation, const std::string& folder)
{
    OpenedLaunch launch{.specialisation = [&] {
        std::vector<RecordedSpecialisation> all = readSpecialisations(session, id);
        if (specialisation < 0 || specialisation >= std::ssize(all))
            throw Error(Fault::Usage, codes::kUnknownKernel,
                        fmt::format("recording {} has no specialisation {}", id, specialisation), {}, session.path());
        return std::move(all[specialisation]);
    }()};
    const RecordedSpecialisation& kernel = launch.specialisation;
    if (kernel.source.empty() || !kernel.call)
        throw Error(Fault::Input,
                    {.code = codes::kNotRecorded,
                     .file = kernel.file,
                     .span = {kernel.line},
                     .message = fmt::format("'{}' cannot be opened: {}", kernel.name,
                                            kernel.problem.empty() ? "the program ended before it was launched"
                                                                   : kernel.problem)});
    const std::string place = folder.empty() ? cachedFolderFor(kernel) : folder;
    std::error_code ignored; // Writing the first file reports it.
    std::filesystem::create_directories(place, ignored);
    launch.source = {data::resolvePath(place, safeFileName(kernel.name) + ".py"), kernel.source};
    data::writeFileAtomically(launch.source.path, kernel.source);
    LaunchWriter(session, id, launch, place).write(*kernel.call);
    store::saveSetups(launch.source.path, {{launch.setup}, launch.setup.name});
    return launch;
}

OpenedLaunch openLaunch(const Session& session, const std::string& selector, const std::string& folder)
{
    const std::vector<RecordingId> ids = session.recordings();
    std::vector<std::string> choices;
    for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
        const std::vector<std::string> selectors = selectorsOf(readSpecialisations(session, *id));
        const auto found = selector.empty() && choices.empty() && selectors.size() == 1
                               ? selectors.begin()
                               : std::ranges::find(selectors, selector);
        if (found != selectors.end())
            return openLaunch(session, *id, static_cast<int>(found - selectors.begin()), folder);
        std::ranges::copy_if(selectors, std::back_inserter(choices),
                             [&choices](const std::string& name) { return std::ranges::count(choices, name) == 0; });
    }
    if (choices.empty())
        throw Error(Fault::Input, codes::kNoKernel, "the session has no recorded kernel",
                    "record a program into it, as in: ksmith record --session FILE -- python train.py", session.path());
    throw Error(Fault::Usage, selector.empty() ? codes::kAmbiguousKernel : codes::kUnknownKernel,
                selector.empty() ? "the session has several kernels"
                                 : fmt::format("the session has no kernel named '{}'", selector),
                fmt::format("write FILE.ksession:KERNEL with one of: {}", fmt::join(choices, ", ")), session.path());
}
} // namespace ks::record
