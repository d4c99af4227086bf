#include "core/record/connection.h"

#include "core/base/codes.h"
#include "core/base/wire.h"
#include "core/data/arguments.h"
#include "core/data/elements.h"
#include "core/store/recording_codec.h"

#include <algorithm>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace ks::record {
namespace {
template <class T>
T requireDecoded(std::optional<T> decoded)
{
    if (!decoded)
        throw std::runtime_error("a message has a field of the wrong type");
    return std::move(*decoded);
}

nlohmann::json failureJson(const ServedFailure& failure)
{
    constexpr std::size_t kMostErrors = 5;
    std::string text;
    for (const Diagnostic& error : std::span(failure.errors).first(std::min(failure.errors.size(), kMostErrors)))
        text += (text.empty() ? "" : "\n") + formatDiagnostic(error);
    const Diagnostic& first = failure.errors.at(0);
    return {{"text", text},
            {"code", first.code},
            {"message", first.message},
            {"file", first.file},
            {"line", first.span.line},
            {"kernel", failure.kernel},
            {"translating", failure.translating}};
}

/// Whether the program should wait for each launch, because it would see a difference otherwise.
bool mustWait(const LaunchPlan& plan, const RecordOptions& options)
{
    return options.check || options.timeoutSeconds > 0 ||
           std::ranges::any_of(plan.programs, [](const Program& program) {
               return program.options.debug.value_or(false) || program.cuda.find("printf") != std::string::npos;
           });
}
} // namespace

Connection::Connection(device::FileDescriptor socket, std::unique_ptr<worker::Client> client, Journal& journal,
                       const RecordOptions& options, FindLocalGpu findLocalGpu)
    : m_link(std::move(socket)), m_client(std::move(client)), m_journal(journal), m_options(options),
      m_findLocalGpu(std::move(findLocalGpu))
{
}

void Connection::run()
{
    try {
        for (PythonMessage message; !m_abandoned && m_link.receive(message);) {
            handle(message);
            // While the worker is busy with one batch, the program queues the next.
            if (m_served && message.kind != MessageKind::Ask && (m_served->isFull() || !m_link.hasMore()))
                m_served->flush();
        }
        reportUnraised();
    } catch (const Error& error) {
        m_journal.report(error.diagnostic());
    } catch (const std::exception& error) {
        m_journal.report({.code = codes::kInternal,
                          .message = fmt::format("the link to the program failed: {}", error.what()),
                          .help = "this is a bug in Kernelsmith; please report it"});
    }
    if (m_served)
        m_served->releaseAll();
    m_link.hangUp();
}

void Connection::abandon()
{
    m_abandoned = true;
    m_link.hangUp();
    m_client->stop();
}

void Connection::reportUnraised()
{
    if (!m_served || m_abandoned)
        return;
    m_served->flush();
    for (const Diagnostic& error : m_served->takeFailure().value_or(ServedFailure()).errors) {
        if (error.code != codes::kStopped)
            m_journal.report(error);
    }
}

ServedDevice& Connection::served()
{
    return m_served ? *m_served : m_served.emplace(*m_client, m_journal, m_options);
}

int Connection::siteOf(int number) const
{
    const auto found = m_sites.find(number);
    return found != m_sites.end() ? found->second : -1;
}

std::uint16_t Connection::streamOf(std::uint64_t handle)
{
    constexpr std::size_t kMostStreams = UINT16_MAX;
    if (m_streams.size() > kMostStreams)
        m_streams.clear();
    const auto [stream, isNew] = m_streams.try_emplace(handle);
    return stream->second = isNew && handle != 0 ? m_journal.newStream() : stream->second;
}

void Connection::handle(PythonMessage& message)
{
    switch (message.kind) {
    case MessageKind::Ask:
    case MessageKind::Tell: answer(message); break;
    case MessageKind::Launch: launch(ByteCursor(message.text)); break;
    case MessageKind::Events: addWatchedEvents(ByteCursor(message.bulk)); break;
    case MessageKind::Free: served().free(ByteCursor(message.text).next<std::int32_t>()); break;
    }
}

void Connection::answer(PythonMessage& message)
{
    const Json request = Json::parse(message.text);
    Json reply = Json::object();
    Bytes read;
    try {
        perform(request, message.bulk, reply, read);
    } catch (const Error& error) {
        if (message.kind == MessageKind::Tell)
            throw;
        m_refusal = {{error.diagnostic()}};
    }
    if (message.kind == MessageKind::Tell)
        return;
    std::optional<ServedFailure> failure = std::exchange(m_refusal, std::nullopt);
    if (m_served) {
        m_served->flush();
        failure = failure ? std::move(failure) : m_served->takeFailure();
        if (const std::string output = m_served->takeOutput(); !output.empty())
            reply["output"] = output;
    }
    if (failure) {
        reply["failure"] = failureJson(*failure);
        if (failure->errors[0].code != codes::kStopped)
            m_journal.reportRaised(failure->errors[0]);
    }
    m_link.reply(reply.dump(-1, ' ', false, Json::error_handler_t::replace),
                 {reinterpret_cast<const char*>(read.data()), read.size()});
}

void Connection::perform(const Json& request, std::string& bulk, Json& reply, Bytes& read)
{
    const std::string what = request.at("do");
    if (what == "site") {
        m_sites[request.at("id")] =
            m_journal.addSite({request.at("file"), request.at("line"), request.at("text"), request.at("label")});
    } else if (what == "may_watch") {
        const bool mustServe =
            m_options.serve || m_options.check || !m_options.device.empty() || !m_options.via.empty();
        reply["yes"] = !mustServe && m_findLocalGpu().has_value();
    } else if (what == "cupy") {
        noteCupy(reply);
    } else if (what == "kernel") {
        addKernel(request);
    } else if (what == "excuse") {
        m_journal.change(m_kernels.at(request.at("kernel")).specialisation,
                         [&request](RecordedSpecialisation& kernel) { kernel.problem = request.at("problem"); });
    } else if (what == "room") {
        // The results may be as large as the inputs.
        const bool isFirst = m_journal.claimFirstLaunch(m_kernels.at(request.at("kernel")).specialisation);
        reply = {{"wanted", isFirst},
                 {"fits", isFirst && m_journal.hasRoom(2 * request.at("bytes").get<std::int64_t>())}};
    } else if (what == "more_room") {
        reply["fits"] = m_journal.hasRoom(request.at("bytes"));
    } else if (what == "inputs") {
        keepInputs(request, ByteCursor(bulk), reply);
    } else if (what == "results") {
        keepResults(request, ByteCursor(bulk));
    } else if (what == "exit") {
        reportUnraised();
    } else if (!serve(what, request, bulk, reply, read)) {
        throw std::runtime_error("there is no request " + what);
    }
}

bool Connection::serve(const std::string& what, const Json& request, std::string& bulk, Json& reply, Bytes& read)
{
    const auto place = [&request] { return worker::Place{request.at("id"), request.at("offset")}; };
    const auto event = [&] {
        return RecordedEvent{.flags = request.value("flags", std::uint8_t{0}),
                             .stream = streamOf(request.value("stream", std::uint64_t{0})),
                             .site = siteOf(request.at("site"))};
    };
    ServedDevice& device = served();
    if (what == "wait") {
        device.flush();
        reply["clock"] = device.busyMilliseconds();
    } else if (what == "allocate") {
        device.allocate(request.at("id"), request.at("bytes"), event());
    } else if (what == "write") {
        device.write(place(), std::move(bulk), event());
    } else if (what == "read") {
        read = device.read(place(), request.at("bytes"), event());
    } else if (what == "copy") {
        device.copy(place(), {request.at("source"), request.at("source_offset")}, request.at("bytes"), event());
    } else if (what == "plan") {
        addPlan(request, reply);
    } else if (what == "forget") {
        device.removePlan(request.at("id"));
    } else if (what == "device") {
        const DeviceInfo& info = device.info();
        reply = {{"name", info.name},
                 {"arch", info.arch},
                 {"memory", info.totalMemory},
                 {"multiprocessors", info.multiprocessors}};
    } else if (what == "version") {
        const auto machine = wire::decode<MachineInfo>(m_client->call(worker::Message::Machine).payload);
        reply = {{"runtime", machine.runtimeVersion.empty() ? machine.nvrtcVersion : machine.runtimeVersion},
                 {"driver", machine.driverVersion}};
    } else if (what == "statistics") {
        device.flush();
        const MemoryStats& inside = device.inKernels();
        reply = {{"live_bytes", device.liveBytes()},
                 {"in_kernels", {inside.alloc, inside.free, inside.miAlloc, inside.miFree}}};
    } else if (what == "states") {
        read = data::materialise({.element = randomStateType(),
                                  .shape = {request.at("count").get<std::int64_t>()},
                                  .contents = Contents::RandomStates,
                                  .seed = request.at("seed")})
                   ->data;
    } else {
        return false;
    }
    return true;
}

void Connection::noteCupy(Json& reply)
{
    const bool hasGpu = m_findLocalGpu().has_value();
    reply["gpu"] = hasGpu;
    // Many libraries only try the import, so it is worth a word only if the program then fails.
    if (!hasGpu)
        m_journal.suspect(
            {.code = codes::kNeedsGpu,
             .message = "the program asked for CuPy, which needs an NVIDIA GPU, and this machine has none",
             .help = "record it on a machine with a GPU; only numba.cuda can be served. With no GPU, "
                     "`ksmith run FILE` still simulates a cupyx.jit kernel"});
}

void Connection::addKernel(const Json& request)
{
    RecordedSpecialisation kernel = requireDecoded(store::decodeSpecialisation(request.dump()));
    if (!kernel.served)
        m_journal.setDevice(m_findLocalGpu().value_or("GPU"), false);
    if (!kernel.served && m_options.check)
        m_journal.report(
            {.severity = Severity::Warning,
             .code = codes::kNotChecked,
             .file = kernel.file,
             .span = {kernel.line},
             .message = fmt::format("CuPy ran '{}' itself, so it was not checked", kernel.name),
             .help = fmt::format("record to a session, then use `ksmith run FILE.ksession:{} --check`", kernel.name)});
    m_kernels[request.at("id")] = {m_journal.addSpecialisation(std::move(kernel), request.at("types"))};
}

TranslatedCall Connection::translate(Kernel& kernel, store::RecordedCall& call)
{
    RecordedSpecialisation recorded = m_journal.specialisation(kernel.specialisation);
    TranslateOptions options;
    if (recorded.served)
        options = {.checked = m_options.check,
                   .multiprocessors = served().info().multiprocessors,
                   .chooseSchedule = !m_options.check};
    TranslatedCall translated = translateCall(recorded, call, options);
    kernel.written = translated.written;
    m_journal.change(kernel.specialisation, [&](RecordedSpecialisation& kept) {
        // Only the first launch is described, unless that one could not be made.
        if (kept.call && kept.problem.empty())
            return;
        kept.signature = recorded.signature;
        kept.problem = translated.error() != nullptr ? recorded.problem : "";
        kept.advice = recorded.advice;
        kept.unordered = recorded.unordered;
        kept.call = kept.arraysKept ? kept.call : call;
    });
    return translated;
}

void Connection::addPlan(const Json& request, Json& reply)
{
    Kernel& kernel = m_kernels.at(request.at("kernel"));
    store::RecordedCall call = requireDecoded(store::decodeCall(request.at("call").dump()));
    TranslatedCall translated = translate(kernel, call);
    if (translated.error() != nullptr) {
        Diagnostics errors = std::move(translated.translation.diagnostics);
        std::erase_if(errors, [](const Diagnostic& found) { return found.severity != Severity::Error; });
        m_refusal = {std::move(errors), m_journal.specialisation(kernel.specialisation).name, true};
        return;
    }
    reply = {{"written", translated.written},
             {"waits", mustWait(translated.translation.plan, m_options)},
             {"made", Json::array()}};
    for (const Buffer& buffer : served().addPlan(request.at("id"), kernel.specialisation, std::move(translated)))
        reply["made"].push_back(
            {{"name", buffer.name}, {"element", data::formatElementType(buffer.element)}, {"shape", buffer.shape}});
}

void Connection::keepInputs(const Json& request, ByteCursor bulk, Json& reply)
{
    Kernel& kernel = m_kernels.at(request.at("kernel"));
    store::RecordedCall call = requireDecoded(store::decodeCall(request.at("call").dump()));
    const std::set<std::string> written = kernel.written ? *kernel.written : translate(kernel, call).written;
    std::vector<std::string> names;
    for (std::size_t memory = 0; request.at("kept") == true && memory < call.memories.size(); ++memory)
        names.push_back(m_journal.keepArray(bulk.take(call.memories[memory])));
    reply["written"] = Json::array();
    for (const store::RecordedArgument& argument : call.arguments)
        reply["written"].push_back(written.contains(argument.name));
    m_journal.change(kernel.specialisation, [&](RecordedSpecialisation& kept) {
        kept.call = std::move(call);
        kept.arraysKept = request.at("kept");
        kept.before = std::move(names);
    });
}

void Connection::keepResults(const Json& request, ByteCursor bulk)
{
    std::vector<std::string> names;
    for (const Json& bytes : request.at("sizes"))
        names.push_back(bytes.is_null() ? "" : m_journal.keepArray(bulk.take(bytes)));
    m_journal.change(m_kernels.at(request.at("kernel")).specialisation, [&](RecordedSpecialisation& kept) {
        kept.made = requireDecoded(store::decodeCall(request.at("made").dump()));
        kept.after = std::move(names);
    });
}

void Connection::launch(ByteCursor message)
{
    const auto number = [&message] { return message.next<std::int64_t>(); };
    const auto plan = message.next<std::int32_t>();
    const int site = siteOf(message.next<std::int32_t>());
    Launch geometry{
        .grid = {number(), number(), number()}, .block = {number(), number(), number()}, .sharedBytes = number()};
    const std::uint16_t stream = streamOf(number());
    served().launch(plan, std::move(geometry), message, {.stream = stream, .site = site});
}

void Connection::addWatchedEvents(ByteCursor events)
{
    std::vector<RecordedEvent> list;
    while (!events.empty()) {
        RecordedEvent& event = list.emplace_back();
        event.kind = static_cast<EventKind>(events.next<std::int32_t>());
        event.flags = static_cast<std::uint8_t>(events.next<std::int32_t>());
        const auto kernel = m_kernels.find(events.next<std::int32_t>());
        event.specialisation = kernel != m_kernels.end() ? kernel->second.specialisation : -1;
        event.site = siteOf(events.next<std::int32_t>());
        event.stream = streamOf(events.next<std::uint64_t>());
        event.bytes = events.next<std::int64_t>();
        event.start = m_journal.timeOf(events.next<double>());
        event.milliseconds = static_cast<float>(events.next<double>());
    }
    m_journal.addEvents(list);
}
} // namespace ks::record
