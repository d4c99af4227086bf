#include "core/record/served_device.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/base/wire.h"
#include "core/data/arguments.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::record {
namespace {
using worker::Operation;

constexpr std::size_t kMostQueuedOperations = 256;
constexpr std::size_t kMostQueuedBytes = std::size_t{1} << 20;

RecordedEvent asKind(RecordedEvent event, EventKind kind, std::int64_t bytes)
{
    event.kind = kind;
    event.bytes = bytes;
    return event;
}

/// The program asked for it in so many words, so that what it moves can be compared with other copies.
bool isExplicit(const RecordedEvent& event)
{
    return event.site >= 0 && !event.has(RecordedEvent::kImplicit);
}
} // namespace

std::string deviceToServe(const RecordOptions& options)
{
    // Only the simulator finds races.
    return !options.device.empty() ? options.device : options.check && options.via.empty() ? "sim" : "auto";
}

ServedDevice::ServedDevice(worker::Client& client, Journal& journal, const RecordOptions& options)
    : m_client(client), m_journal(journal), m_call{deviceToServe(options), options.check, options.timeoutSeconds},
      m_info(wire::decode<DeviceInfo>(client.call(worker::Message::Device, wire::encode(m_call.device)).payload)),
      m_chooseSchedule(options.chooseSchedule)
{
    journal.setDevice(m_info.name, m_info.id == "sim");
}

void ServedDevice::queue(Operation operation, RecordedEvent event)
{
    m_call.operations.push_back(std::move(operation));
    m_events.push_back(event);
}

void ServedDevice::allocate(int allocation, std::int64_t bytes, RecordedEvent event)
{
    m_blocks[allocation] = {bytes, event.site >= 0};
    m_liveBytes += bytes;
    queue({Operation::Kind::Allocate, allocation, bytes}, asKind(event, EventKind::Allocate, bytes));
}

void ServedDevice::free(int allocation)
{
    const auto block = m_blocks.extract(allocation);
    if (!block)
        return;
    m_liveBytes -= block.mapped().bytes;
    if (block.mapped().filledAt >= 0)
        --m_sent[block.mapped().filledAt].holders;
    queue({Operation::Kind::Free, allocation},
          block.mapped().recorded ? asKind({}, EventKind::Free, block.mapped().bytes) : RecordedEvent());
}

void ServedDevice::releaseAll()
{
    std::vector<RecordedEvent> events;
    for (const auto& [number, block] : std::exchange(m_blocks, {})) {
        if (block.recorded)
            events.push_back(asKind({.start = m_journal.now()}, EventKind::Free, block.bytes));
    }
    m_journal.addEvents(events);
}

void ServedDevice::noteWritten(int allocation)
{
    const auto block = m_blocks.find(allocation);
    if (block == m_blocks.end() || block->second.filledAt < 0)
        return;
    Sent& sent = m_sent[std::exchange(block->second.filledAt, -1)];
    sent = {"", sent.holders - 1};
}

void ServedDevice::write(worker::Place to, std::string bytes, RecordedEvent event)
{
    const std::int64_t size = std::ssize(bytes);
    // Filling a whole array with the same bytes is needless. Setting one element after another to them is not.
    if (const auto block = m_blocks.find(to.allocation);
        isExplicit(event) && block != m_blocks.end() && block->second.bytes == size) {
        if (block->second.filledAt != event.site)
            noteWritten(to.allocation);
        Sent& sent = m_sent[event.site];
        sent.holders += std::exchange(block->second.filledAt, event.site) != event.site ? 1 : 0;
        const std::string hash = contentHash(bytes);
        const bool isBlank = bytes.find_first_not_of('\0') == std::string::npos;
        // A loop's last array may live on while it makes the next. More than that are wanted side by side.
        const bool repeats = std::exchange(sent.hash, hash) == hash && sent.holders <= 2;
        event.flags |= repeats && !isBlank ? RecordedEvent::kRepeated : 0;
        event.flags |= hash == m_lastFetched && !isBlank ? RecordedEvent::kReturned : 0;
    } else {
        noteWritten(to.allocation);
    }
    if (m_written.empty())
        m_written = std::move(bytes);
    else
        m_written += bytes;
    queue({Operation::Kind::Write, 0, size, {to}}, asKind(event, EventKind::ToDevice, size));
}

Bytes ServedDevice::read(worker::Place from, std::int64_t bytes, RecordedEvent event)
{
    queue({Operation::Kind::Read, 0, bytes, {from}}, asKind(event, EventKind::ToHost, bytes));
    Bytes data = flush();
    if (isExplicit(event))
        m_lastFetched = contentHash({reinterpret_cast<const char*>(data.data()), data.size()});
    return data;
}

void ServedDevice::copy(worker::Place to, worker::Place from, std::int64_t bytes, RecordedEvent event)
{
    noteWritten(to.allocation);
    queue({Operation::Kind::Copy, 0, bytes, {to, from}}, asKind(event, EventKind::OnDevice, bytes));
}

std::vector<Buffer> ServedDevice::addPlan(int number, int specialisation, TranslatedCall call)
{
    Plan& plan = m_plans[number] = {specialisation, std::make_shared<LaunchPlan>(std::move(call.translation.plan)),
                                    call.translation.kernel.kind == KernelKind::Kernel};
    if (m_chooseSchedule && plan.isKernel)
        plan.untuned = {std::move(call.source), std::move(call.setup), call.options};
    int given = 0;
    for (const CallLeaf& leaf : call.leaves) {
        const bool isArray = leaf.memory >= 0;
        given += isArray ? 1 : 0;
        plan.leaves.emplace_back(isArray ? leaf.rank : -1,
                                 isArray ? DType::Record : data::bindArgument(leaf.argument, {}).scalar.element.dtype);
    }
    std::vector<Buffer> made;
    for (const Buffer& buffer : plan.plan->buffers) {
        if (plan.isKernel || buffer.scratch)
            continue;
        const auto leaf = std::ranges::find(call.leaves, buffer.name, &CallLeaf::parameter);
        const bool isGiven = leaf != call.leaves.end() && leaf->memory >= 0;
        plan.places.push_back(isGiven ? leaf->memory : given + static_cast<int>(made.size()));
        if (!isGiven)
            made.push_back(buffer);
    }
    return made;
}

void ServedDevice::removePlan(int number)
{
    m_plans.erase(number);
    queue({Operation::Kind::Unload, number}, {});
    if (m_plans.erase(tunedNumber(number)) > 0)
        queue({Operation::Kind::Unload, tunedNumber(number)}, {});
}

void ServedDevice::readKernelArguments(const Plan& plan, ByteCursor& arguments, Launch& launch, Operation& operation)
{
    const std::vector<ParameterAbi>& parameters = plan.plan->programs.at(0).entries.at(0).parameters;
    launch.arguments.reserve(plan.leaves.size());
    for (const auto& [rank, dtype] : plan.leaves) {
        const ParameterAbi& parameter = parameters.at(launch.arguments.size());
        KernelArgument& argument = launch.arguments.emplace_back();
        if (rank < 0) {
            const std::span<const std::byte> bytes = std::as_bytes(std::span(arguments.take(sizeOf(dtype))));
            argument.value.assign(bytes.begin(), bytes.end());
            if (parameter.element.dtype != dtype)
                argument.value =
                    data::convertScalar({.element = {dtype}, .data = argument.value}, parameter.element.dtype).data;
            continue;
        }
        const auto allocation = static_cast<int>(arguments.next<std::int64_t>());
        std::vector<worker::Place>& places = operation.places;
        argument.buffer =
            static_cast<int>(std::ranges::find(places, allocation, &worker::Place::allocation) - places.begin());
        if (argument.buffer == std::ssize(places))
            places.push_back({allocation});
        argument.layout.offset = arguments.next<std::int64_t>();
        for (Shape* numbers : {&argument.layout.shape, &argument.layout.strides}) {
            numbers->resize(rank);
            for (std::int64_t& number : *numbers)
                number = arguments.next<std::int64_t>();
        }
    }
}

void ServedDevice::launch(int number, Launch geometry, ByteCursor arguments, RecordedEvent event)
{
    Plan& plan = m_plans.at(number);
    event.specialisation = plan.specialisation;
    Operation operation{Operation::Kind::Launch, number};
    if (plan.isKernel) {
        readKernelArguments(plan, arguments, operation.launch.emplace(std::move(geometry)), operation);
        const std::vector<ParameterAbi>& parameters = plan.plan->programs[0].entries[0].parameters;
        for (std::size_t index = 0; index < plan.leaves.size(); ++index) {
            if (const int buffer = operation.launch->arguments[index].buffer; buffer >= 0 && parameters[index].written)
                noteWritten(operation.places[buffer].allocation);
        }
        if (m_chooseSchedule)
            useTuned(operation);
    } else {
        std::vector<worker::Place> given;
        while (!arguments.empty())
            given.push_back({static_cast<int>(arguments.next<std::int64_t>()), arguments.next<std::int64_t>()});
        for (const Buffer& buffer : plan.plan->buffers) {
            if (buffer.scratch)
                continue;
            operation.places.push_back(given.at(plan.places[operation.places.size()]));
            if (buffer.intent != Intent::In)
                noteWritten(operation.places.back().allocation);
        }
    }
    if (Plan& used = m_plans.at(operation.number); !std::exchange(used.loaded, true))
        queue({.kind = Operation::Kind::Load, .number = operation.number, .plan = used.plan},
              {.specialisation = used.specialisation});
    queue(std::move(operation), event);
}

bool ServedDevice::isFull() const
{
    return m_events.size() >= kMostQueuedOperations || m_written.size() >= kMostQueuedBytes;
}

void ServedDevice::forgetLoadedPlans()
{
    for (auto& [number, plan] : m_plans)
        plan.loaded = false;
}

void ServedDevice::absorb(const worker::OperationResult& result, const RecordedEvent& event)
{
    // A loop may find the same thing a million times.
    const auto isNew = [&](const Diagnostic& found) {
        return m_reported.emplace(event.specialisation, found.code, found.span.line).second ||
               (found.severity == Severity::Error && !m_failure);
    };
    Diagnostics news;
    std::ranges::copy_if(result.diagnostics, std::back_inserter(news), isNew);
    if (news.empty())
        return;
    const RecordedSpecialisation kernel =
        event.specialisation >= 0 ? m_journal.specialisation(event.specialisation) : RecordedSpecialisation();
    const RecordedSite site = event.site >= 0 ? m_journal.site(event.site) : RecordedSite();
    ServedFailure failure{.kernel = kernel.name};
    for (Diagnostic& found : news) {
        if (found.code == codes::kLinkLost)
            forgetLoadedPlans();
        if (event.specialisation < 0) {
            found.file = site.file;
            found.span = {site.line};
        } else {
            found = placeInProgram(std::move(found), kernel, "");
            if (site.line > 0)
                found.notes.push_back({site.file, {site.line}, fmt::format("'{}' was launched here", kernel.name)});
        }
        const bool isError = found.severity == Severity::Error;
        if (!isError || (m_call.check && event.specialisation >= 0 && found.code != codes::kStopped))
            m_journal.report(found);
        if (isError)
            failure.errors.push_back(std::move(found));
    }
    if (!m_failure && !failure.errors.empty())
        m_failure = std::move(failure);
}

Bytes ServedDevice::flush()
{
    if (m_events.empty())
        return {};
    std::vector<RecordedEvent> events = std::exchange(m_events, {});
    const std::string written = std::exchange(m_written, {});
    const std::string payload = wire::encode(m_call);
    const std::vector<Operation> operations = std::exchange(m_call.operations, {});
    const double sent = m_journal.now();
    worker::Frame reply;
    worker::ServeReport report;
    try {
        reply = m_client.call(worker::Message::Serve, payload, {}, std::as_bytes(std::span(written)));
        report = wire::decode<worker::ServeReport>(reply.payload);
    } catch (const Error& error) {
        // Which operation was running is not known. The first launch is the likeliest.
        reply.last = true;
        const auto launch = std::ranges::find_if(
            events, [](const RecordedEvent& event) { return event.specialisation >= 0 && event.site >= 0; });
        report.results.resize(launch != events.end() ? launch - events.begin() : 0);
        report.results.push_back({0, m_journal.now() - sent, {error.diagnostic()}});
    }
    if (reply.last)
        forgetLoadedPlans();
    events.resize(std::min(events.size(), report.results.size()));
    for (std::size_t index = 0; index < events.size(); ++index) {
        const worker::OperationResult& result = report.results[index];
        RecordedEvent& event = events[index];
        event.start = sent + result.start;
        event.milliseconds = static_cast<float>(result.milliseconds);
        m_busyMilliseconds += event.site >= 0 && event.kind < EventKind::Allocate ? result.milliseconds : 0;
        if (result.diagnostics.empty())
            continue;
        absorb(result, event);
        if (event.kind != EventKind::Launch)
            event.site = -1; // It did not happen.
        if (const auto block = m_blocks.find(operations[index].number);
            operations[index].kind == Operation::Kind::Allocate && block != m_blocks.end())
            m_liveBytes -= std::exchange(block->second, {}).bytes;
    }
    std::erase_if(events, [](const RecordedEvent& event) { return event.site < 0 && event.kind != EventKind::Free; });
    m_journal.addEvents(events);
    m_output += report.output;
    m_inKernels = report.inKernels;
    return std::move(reply.bulk);
}
} // namespace ks::record
