#include "core/worker/client.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/base/wire.h"
#include "core/device/supervisor.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ks::worker {
namespace {
constexpr std::size_t kKeptChatter = 2000;
constexpr double kStopPatienceMilliseconds = 1500;

double secondsFromEnvironment(const char* name, double otherwise)
{
    const char* text = std::getenv(name);
    const long seconds = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
    return seconds > 0 ? static_cast<double>(seconds) : otherwise;
}

/// The last lines of what a command printed, on one line and without control characters.
std::string lastWords(std::string_view text, int lines)
{
    std::string result;
    while (lines > 0 && !text.empty()) {
        const std::size_t start = text.find_last_of("\r\n") + 1;
        if (text.find_first_not_of(" \t", start) != std::string_view::npos) {
            result.insert(0, std::string(text.substr(start)) + (result.empty() ? "" : " | "));
            --lines;
        }
        text = text.substr(0, start > 0 ? start - 1 : 0);
    }
    std::erase_if(result, [](unsigned char c) { return c < ' ' || c == 0x7f; });
    return result;
}

bool soundsQueued(const std::string& chatter)
{
    return chatter.find("queued") != std::string::npos || chatter.find("aiting for") != std::string::npos ||
           chatter.find("temporarily disabled") != std::string::npos;
}

std::pair<device::FileDescriptor, device::FileDescriptor> socketPair()
{
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error(Fault::Environment, codes::kCannotStart,
                    fmt::format("cannot start a worker: {}", std::strerror(errno)));
    ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return {device::FileDescriptor(ends[0]), device::FileDescriptor(ends[1])};
}
} // namespace

std::string localWorkerPath()
{
    if (const char* chosen = std::getenv("KSMITH_WORKER"); chosen != nullptr && *chosen != 0)
        return chosen;
    std::error_code ignored;
    const std::filesystem::path here = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
    // The second place is where the build tree's tests and benchmarks find it.
    std::string path = device::findProgram("ksmith-worker", {here, here.parent_path().parent_path() / "bin"});
    if (path.empty())
        throw Error(Fault::Environment, codes::kNoWorker,
                    fmt::format("ksmith-worker is not in {} or on the PATH", here.string()),
                    "keep it beside this program, or set KSMITH_WORKER to its path");
    return path;
}

struct Client::Link {
    enum class State : std::uint8_t { Starting, Sending, Waiting };

    device::FileDescriptor requests;
    device::FileDescriptor replies;
    device::FileDescriptor errors;
    std::optional<device::Process> process;
    std::optional<Channel> channel;
    State state = State::Starting;
    std::string chatter; ///< The end of its error output, and of any banner.
    std::string activity;
    bool queued = false;
    device::Stopwatch silence;
    std::optional<device::Stopwatch> sinceStop;

    void hear(std::string_view text)
    {
        chatter += text;
        queued = queued || soundsQueued(chatter);
        chatter.erase(0, chatter.size() - std::min(chatter.size(), kKeptChatter));
    }

    void drainErrors()
    {
        std::array<char, 4096> chunk{};
        ssize_t count = -1;
        for (int reads = 0; reads < 64 && (count = ::read(errors.get(), chunk.data(), chunk.size())) > 0; ++reads)
            hear({chunk.data(), static_cast<std::size_t>(count)});
        if (count == 0)
            errors.reset();
    }

    [[nodiscard]] std::string said() const
    {
        const std::string words = lastWords(chatter, 3);
        return words.empty() ? words : ": " + words;
    }

    [[nodiscard]] bool hasHungUp(int milliseconds) const
    {
        pollfd watched{replies.get(), POLLRDHUP, 0};
        return ::poll(&watched, 1, milliseconds) > 0;
    }
};

Client::Client(ClientOptions options) : m_options(std::move(options)), m_wake(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))
{
}

Client::~Client()
{
    if (!m_link)
        return;
    // The worker hangs up once its cache is closed. Giving the GPU back takes longer, and concerns nobody.
    m_link->requests.reset();
    if (m_link->hasHungUp(m_link->state == Link::State::Starting ? 100 : 500) &&
        !m_link->process->wait(m_options.via.empty() ? 5 : 200) && m_options.via.empty())
        m_link->process->release();
}

void Client::finish(int milliseconds)
{
    if (!m_link)
        return;
    m_link->requests.reset();
    m_link->process->wait(milliseconds);
    m_link.reset();
}

void Client::prepare(const std::string& device)
{
    if (!m_link && m_options.via.empty())
        start(device);
}

void Client::start(const std::string& device)
{
    std::vector<std::string> command{"/bin/sh", "-c", m_options.via};
    if (m_options.via.empty())
        command = {localWorkerPath()};
    if (m_options.via.empty() && m_options.oneJob)
        command.emplace_back("--one-job");
    if (!device.empty())
        command.insert(command.end(), {"--prepare", device});

    auto link = std::make_unique<Link>();
    auto requests = socketPair();
    auto replies = socketPair();
    auto errors = socketPair();
    link->process.emplace(command, requests.second.get(), replies.second.get(), errors.second.get());
    link->requests = std::move(requests.first);
    link->replies = std::move(replies.first);
    link->errors = std::move(errors.first);
    link->channel.emplace(link->replies.get(), link->requests.get(),
                          [this](int fd, short events) { waitFor(fd, events); });
    m_link = std::move(link);
}

void Client::awaitGreeting()
{
    constexpr std::size_t kLongestBanner = 1 << 20;
    std::string line;
    for (std::size_t count = 0; count < kLongestBanner; ++count) {
        line += ' ';
        m_link->channel->receiveBytes(&line.back(), 1);
        if (line.back() != '\n')
            continue;
        const std::size_t mark = line.find(kGreetingMark);
        if (mark == std::string::npos) {
            m_link->hear(std::exchange(line, {}));
            continue;
        }
        const std::string theirs = lastWords(line.substr(mark), 1);
        if (theirs != greeting())
            throw Error(Fault::Environment, codes::kVersionMismatch,
                        fmt::format("the worker is from another release: its protocol and version are {}, and ours {}",
                                    theirs.substr(kGreetingMark.size()), greeting().substr(kGreetingMark.size())),
                        "copy this release's worker over (ksmith install-worker HOST)");
        m_link->chatter.clear();
        return;
    }
    throw Error(Fault::Environment, codes::kNoWorker, "the command prints a great deal, but is not ksmith-worker",
                "end the command with ksmith-worker, as in: ssh HOST ksmith-worker");
}

void Client::checkPatience()
{
    Link& link = *m_link;
    if (m_stopWanted) {
        if (link.state != Link::State::Waiting ||
            (link.sinceStop && link.sinceStop->milliseconds() > kStopPatienceMilliseconds))
            throw Error(Fault::Input, stoppedDiagnostic());
        if (!link.sinceStop) {
            link.sinceStop.emplace();
            link.channel->send(Message::Stop);
        }
    }
    const double silent = link.silence.milliseconds() / 1000;
    if (link.state != Link::State::Starting) {
        if (silent > secondsFromEnvironment("KSMITH_LINK_TIMEOUT", 30))
            throw Error(Fault::Environment, codes::kLinkLost,
                        fmt::format("the worker has not answered for {:.0f} s{}", silent, link.said()),
                        "check the connection and try again; a new worker will be started");
        return;
    }
    if (!link.queued && silent > secondsFromEnvironment("KSMITH_CONNECT_TIMEOUT", 60))
        throw Error(Fault::Environment, codes::kNoWorker,
                    fmt::format("no worker answered within {:.0f} s{}", silent, link.said()),
                    "check that the command ends with ksmith-worker, or raise KSMITH_CONNECT_TIMEOUT");
    std::string activity = link.queued ? "waiting in the queue: " + lastWords(link.chatter, 1) : "connecting";
    if (m_progress && !m_options.via.empty() && activity != link.activity) {
        link.activity = std::move(activity);
        m_progress(link.activity, -1);
    }
}

void Client::waitFor(int fd, short events)
{
    for (;;) {
        checkPatience();
        std::array<pollfd, 3> watched{{{fd, events, 0}, {m_link->errors.get(), POLLIN, 0}, {m_wake.get(), POLLIN, 0}}};
        if (::poll(watched.data(), watched.size(), 250) <= 0)
            continue;
        if (watched[1].revents != 0)
            m_link->drainErrors();
        if (eventfd_t ignored = 0; watched[2].revents != 0)
            ::eventfd_read(m_wake.get(), &ignored);
        if (watched[0].revents == 0)
            continue;
        if (m_link->state != Link::State::Starting)
            m_link->silence = {};
        return;
    }
}

Error Client::explainLoss()
{
    if (m_stopWanted)
        return {Fault::Input, stoppedDiagnostic()};
    const std::optional<int> status = m_link->process->wait(2000);
    m_link->drainErrors();
    const std::string how = (status ? device::describeExit(*status) : "hung up") + m_link->said();
    const bool local = m_options.via.empty();
    if (m_link->state == Link::State::Starting)
        return {
            Fault::Environment, codes::kNoWorker,
            fmt::format("{} {}", local ? "ksmith-worker could not start: it" : "no worker started: the command", how),
            local ? "reinstall Kernelsmith"
                  : "try the command in a terminal; if ksmith-worker is missing there, copy it over "
                    "(ksmith install-worker HOST)"};
    const auto endedBy = [&](int signal) {
        return status && (WIFSIGNALED(*status) ? WTERMSIG(*status) : WEXITSTATUS(*status) - 128) == signal;
    };
    if (m_link->activity == device::kCompilingActivity && (endedBy(SIGSEGV) || endedBy(SIGABRT)))
        return {Fault::Input, codes::kCompilerCrash, "NVIDIA's compiler crashed on this source: the worker " + how,
                "simplify very deeply nested expressions or templates"};
    if (!local)
        return {Fault::Environment, codes::kLinkLost, "the link to the worker dropped: its command " + how,
                "try again; a new worker will be started"};
    return {Fault::Environment, codes::kWorkerCrash, "the worker " + how,
            endedBy(SIGKILL) ? "the system may have run out of memory; the next run starts a new worker"
                             : "the next run starts a new worker"};
}

void Client::begin(const ProgressHandler& progress)
{
    m_stopWanted = false;
    m_progress = progress ? progress : m_options.progress;
    // One that ended while idle is replaced without a word.
    if (m_link && m_link->state != Link::State::Starting && m_link->hasHungUp(0))
        m_link.reset();
}

Frame Client::exchange(Message kind, std::string_view payload, std::span<const std::byte> bulk)
{
    if (!m_link)
        start({});
    Frame frame;
    try {
        m_link->silence = {};
        m_link->sinceStop.reset();
        if (m_link->state == Link::State::Starting)
            awaitGreeting();
        m_link->activity.clear();
        m_link->silence = {};
        m_link->state = Link::State::Sending;
        m_link->channel->send(kind, payload, bulk);
        m_link->state = Link::State::Waiting;
        while ((frame = m_link->channel->receive()).kind >= Message::Progress) {
            if (frame.kind == Message::Heartbeat)
                continue;
            const auto note = wire::decode<ProgressNote>(frame.payload);
            m_link->activity = note.activity;
            if (m_progress)
                m_progress(note.activity, note.fraction);
        }
    } catch (const ChannelClosed&) {
        const Error loss = explainLoss();
        m_link.reset();
        throw Error(loss);
    } catch (...) {
        m_link.reset();
        throw;
    }
    if (frame.last) {
        // Its memory on the GPU is wanted by its successor.
        m_link->process->wait(5000);
        m_link.reset();
    }
    if (frame.kind == Message::Failure) {
        auto failure = wire::decode<Failure>(frame.payload);
        throw Error(failure.fault, std::move(failure.diagnostic));
    }
    return frame;
}

Frame Client::call(Message kind, std::string_view payload, const ProgressHandler& progress,
                   std::span<const std::byte> bulk)
{
    begin(progress);
    return exchange(kind, payload, bulk);
}

RunReport Client::run(LaunchPlan plan, const RunOptions& options, const ProgressHandler& progress)
{
    begin(progress);
    std::vector<std::shared_ptr<const HostArray>> contents;
    for (Buffer& buffer : plan.buffers) {
        if (buffer.data && buffer.dataHash.empty())
            buffer.dataHash =
                contentHash({reinterpret_cast<const char*>(buffer.data->data.data()), buffer.data->data.size()});
        contents.push_back(std::exchange(buffer.data, nullptr));
    }
    const bool remote = !m_options.via.empty() && !m_options.sameMachine;
    const RunCall request{std::move(plan), options, remote};
    const std::string payload = wire::encode(request);
    Frame answer = exchange(Message::Run, payload);
    if (answer.kind == Message::Missing) {
        for (const std::uint32_t index : wire::decode<std::vector<std::uint32_t>>(answer.payload)) {
            if (index >= contents.size() || !contents[index])
                throw Error(Fault::Environment, codes::kProtocol, "the worker asked for an array that has no contents");
            const Buffer& buffer = request.plan.buffers[index];
            if (m_progress)
                m_progress("sending " + buffer.name, -1);
            exchange(Message::Upload, wire::encode(UploadCall{buffer, remote}), contents[index]->data);
        }
        answer = exchange(Message::Run, payload);
    }
    return wire::decode<RunReport>(answer.payload);
}

void Client::stop()
{
    m_stopWanted = true;
    ::eventfd_write(m_wake.get(), 1);
}
} // namespace ks::worker
