#include "core/record/journal.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/store/recording_codec.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fmt/format.h>

namespace ks::record {
namespace {
using PartKind = store::RecordingPart::Kind;

constexpr std::size_t kMostDiagnostics = 200;
constexpr std::size_t kOutputHeadBytes = std::size_t{7} << 20;
constexpr std::size_t kOutputTailBytes = std::size_t{1} << 20;
/// SQLite holds no more than a billion bytes in a row.
constexpr std::int64_t kLargestPart = std::int64_t{900} << 20;

double monotonicSeconds()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Parts are read in the order of their names.
std::string numberedName(std::int64_t number)
{
    return fmt::format("{:010}", number);
}
} // namespace

Journal::Journal(const RecordOptions& options, Session* session)
    : m_session(session), m_cap(session != nullptr ? options.keptBytes : -1), m_origin(monotonicSeconds())
{
    std::error_code ignored;
    m_recording.program = {.command = options.command,
                           .folder = std::filesystem::canonical(options.folder.empty() ? "." : options.folder, ignored),
                           .time = std::time(nullptr),
                           .checked = options.check};
    if (session != nullptr)
        m_recording.id = session->addRecording(store::encodePart(m_recording.program));
}

double Journal::now() const
{
    return timeOf(monotonicSeconds());
}

double Journal::timeOf(double seconds) const
{
    return 1000 * (seconds - m_origin);
}

int Journal::addSite(RecordedSite site)
{
    const std::lock_guard lock(m_mutex);
    const auto [place, isNew] =
        m_siteIndices.try_emplace({site.file, site.line, site.array}, static_cast<int>(m_recording.sites.size()));
    if (isNew)
        m_recording.sites.push_back(std::move(site));
    return place->second;
}

int Journal::addSpecialisation(RecordedSpecialisation specialisation, const std::string& types)
{
    const std::string key = contentHash(store::encodePart(specialisation) + types);
    const std::lock_guard lock(m_mutex);
    const auto [place, isNew] =
        m_specialisationIndices.try_emplace(key, static_cast<int>(m_recording.specialisations.size()));
    if (isNew) {
        m_recording.specialisations.push_back(std::move(specialisation));
        m_changed.insert(place->second);
    }
    return place->second;
}

RecordedSite Journal::site(int index) const
{
    const std::lock_guard lock(m_mutex);
    return m_recording.sites.at(index);
}

RecordedSpecialisation Journal::specialisation(int index) const
{
    const std::lock_guard lock(m_mutex);
    return m_recording.specialisations.at(index);
}

void Journal::change(int specialisation, const std::function<void(RecordedSpecialisation&)>& edit)
{
    const std::lock_guard lock(m_mutex);
    edit(m_recording.specialisations.at(specialisation));
    m_changed.insert(specialisation);
}

bool Journal::claimFirstLaunch(int specialisation)
{
    const std::lock_guard lock(m_mutex);
    return m_claimed.insert(specialisation).second;
}

void Journal::addEvents(std::span<const RecordedEvent> events)
{
    const std::lock_guard lock(m_mutex);
    for (const RecordedEvent& event : events)
        m_tally.add(event);
    if (m_session != nullptr)
        m_recording.events.insert(m_recording.events.end(), events.begin(), events.end());
}

std::uint16_t Journal::newStream()
{
    const std::lock_guard lock(m_mutex);
    return m_lastStream = m_lastStream % UINT16_MAX + 1;
}

void Journal::addOutput(std::string_view text)
{
    const std::lock_guard lock(m_mutex);
    (m_recording.output.size() < kOutputHeadBytes ? m_recording.output : m_outputTail) += text;
    if (m_outputTail.size() > kOutputTailBytes) {
        std::size_t cut = m_outputTail.size() - kOutputTailBytes / 2;
        while ((m_outputTail[cut] & 0xC0) == 0x80) // The middle of a character.
            ++cut;
        m_outputTail.erase(0, cut);
        m_outputCut = true;
    }
}

void Journal::setDevice(const std::string& name, bool simulated)
{
    const std::lock_guard lock(m_mutex);
    // If Numba is served beside a watched CuPy, no time may be taken for a GPU's.
    if (m_recording.program.simulated)
        return;
    m_recording.program.device = name;
    m_recording.program.simulated = simulated;
    m_programChanged = true;
}

bool Journal::hasRoom(std::int64_t bytes) const
{
    const std::lock_guard lock(m_mutex);
    return bytes <= std::min(m_cap - m_arrayBytes, kLargestPart);
}

std::string Journal::keepArray(std::string_view bytes)
{
    std::string name = contentHash(bytes);
    const std::lock_guard lock(m_mutex);
    if (m_arrayNames.insert(name).second) {
        m_arrayBytes += std::ssize(bytes);
        m_parts.push_back({PartKind::Array, name, std::string(bytes)});
    }
    return name;
}

void Journal::add(const Diagnostic& diagnostic)
{
    RecordedProgram& program = m_recording.program;
    const bool isError = diagnostic.severity == Severity::Error;
    if (isError && program.fault == Fault::None)
        program.fault = Fault::Input;
    const auto same = std::ranges::find_if(program.diagnostics, [&diagnostic](const Diagnostic& other) {
        return other.code == diagnostic.code && other.file == diagnostic.file &&
               other.span.line == diagnostic.span.line;
    });
    if (same == program.diagnostics.end() && program.diagnostics.size() < (isError ? 2 : 1) * kMostDiagnostics)
        program.diagnostics.push_back(diagnostic);
    else if (same != program.diagnostics.end() && same->severity < diagnostic.severity)
        *same = diagnostic;
    else
        return;
    m_programChanged = true;
}

void Journal::report(const Diagnostic& diagnostic)
{
    const std::lock_guard lock(m_mutex);
    add(diagnostic);
}

void Journal::reportRaised(const Diagnostic& diagnostic)
{
    Diagnostic warning = diagnostic;
    warning.severity = Severity::Warning;
    const std::lock_guard lock(m_mutex);
    add(warning);
    m_lastRaised = diagnostic;
}

void Journal::suspect(const Diagnostic& diagnostic)
{
    const std::lock_guard lock(m_mutex);
    if (std::ranges::find(m_suspects, diagnostic) == m_suspects.end())
        m_suspects.push_back(diagnostic);
}

void Journal::queue(PartKind kind, std::string bytes)
{
    m_parts.push_back({kind, numberedName(m_partCount++), std::move(bytes)});
}

std::vector<store::RecordingPart> Journal::takeParts()
{
    const std::lock_guard lock(m_mutex);
    if (std::exchange(m_programChanged, false))
        m_parts.push_back({PartKind::Program, "", store::encodePart(m_recording.program)});
    for (const int index : std::exchange(m_changed, {}))
        m_parts.push_back(
            {PartKind::Specialisation, numberedName(index), store::encodePart(m_recording.specialisations[index])});
    if (const std::size_t written = std::exchange(m_writtenSites, m_recording.sites.size()); written < m_writtenSites)
        queue(PartKind::Sites, store::encodePart(std::span(m_recording.sites).subspan(written)));
    if (const std::size_t written = std::exchange(m_writtenOutput, m_recording.output.size());
        written < m_writtenOutput)
        queue(PartKind::Output, m_recording.output.substr(written));
    if (!m_recording.events.empty())
        queue(PartKind::Events, store::encodePart(std::exchange(m_recording.events, {})));
    return std::exchange(m_parts, {});
}

void Journal::flush()
{
    if (m_session == nullptr)
        return;
    try {
        if (const std::vector<store::RecordingPart> parts = takeParts(); !parts.empty())
            m_session->putParts(m_recording.id, parts);
    } catch (const Error& error) {
        // The program is worth more than its recording, so it goes on.
        const std::lock_guard lock(m_mutex);
        m_session = nullptr;
        m_cap = -1;
        m_recording.program.fault = error.fault();
        add(error.diagnostic());
    }
}

Recording Journal::finish(int exitStatus, const std::optional<Diagnostic>& ending)
{
    {
        const std::lock_guard lock(m_mutex);
        m_recording.program.exitStatus = exitStatus;
        m_recording.program.milliseconds = now();
        m_recording.output += (m_outputCut ? "\n[some output is left out here]\n" : "") + m_outputTail;
        if (ending && m_lastRaised && ending->code != codes::kStopped)
            add(*m_lastRaised);
        if (ending) {
            for (const Diagnostic& suspect : m_suspects)
                add(suspect);
            add(*ending);
        }
        m_programChanged = true;
    }
    flush();
    m_tally.fill(m_recording);
    return std::move(m_recording);
}
} // namespace ks::record
