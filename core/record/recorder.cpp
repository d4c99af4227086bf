// Starts the program, and gives each Python process that connects a thread and a worker of its own.
#include "core/base/codes.h"
#include "core/base/utf8.h"
#include "core/base/wire.h"
#include "core/device/supervisor.h"
#include "core/record/connection.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <future>
#include <list>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ks::record {
namespace {
constexpr int kTickMilliseconds = 10;
constexpr double kFlushMilliseconds = 250;
/// How long an interrupted program has to end, and how long the work that a dead one had queued may go on.
constexpr double kGraceMilliseconds = 2000;

std::optional<std::string> findLocalGpu()
{
    try {
        worker::Client client({.oneJob = true});
        const auto info =
            wire::decode<DeviceInfo>(client.call(worker::Message::Device, wire::encode(std::string("auto"))).payload);
        return info.id != "sim" ? std::optional(info.name) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt; // Serving meets the same failure, and reports it.
    }
}

/// Takes the whole characters off the front of `bytes`, with U+FFFD for what is no UTF-8.
std::string takeText(std::string& bytes, bool atEnd)
{
    constexpr std::size_t kLongestCharacter = 4;
    std::string text;
    std::string_view rest = bytes;
    for (;;) {
        const std::size_t valid = validUtf8Length(rest);
        text += rest.substr(0, valid);
        rest.remove_prefix(valid);
        if (rest.empty() || (rest.size() < kLongestCharacter && !atEnd && rest.back() != '\n'))
            break;
        text += "\uFFFD";
        rest.remove_prefix(1);
    }
    bytes = std::string(rest);
    return text;
}

/// The program's two output streams, as one pipe.
class OutputPipe {
public:
    OutputPipe()
    {
        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0)
            throw Error(Fault::Environment, codes::kCannotStart,
                        fmt::format("cannot make a pipe: {}", std::strerror(errno)));
        ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
        reading = device::FileDescriptor(ends[0]);
        writing = device::FileDescriptor(ends[1]);
    }

    /// It does not wait.
    std::string read(bool atEnd)
    {
        constexpr int kMostReads = 64;
        std::array<char, 16384> chunk{};
        ssize_t count = -1;
        for (int reads = 0; reads < kMostReads && (count = ::read(reading.get(), chunk.data(), chunk.size())) > 0;
             ++reads)
            m_undecoded.append(chunk.data(), count);
        if (count == 0)
            reading.reset();
        return takeText(m_undecoded, atEnd);
    }

    device::FileDescriptor reading;
    device::FileDescriptor writing;

private:
    std::string m_undecoded;
};
} // namespace

struct Recorder::State {
    struct Client {
        std::unique_ptr<Connection> connection;
        std::future<void> ended;
    };

    RecordOptions options;
    std::atomic<int> stops = 0;
    std::atomic<bool> started = false;
    std::optional<Journal> journal;
    std::shared_future<std::optional<std::string>> localGpu;
    std::unique_ptr<worker::Client> spareWorker;
    std::list<Client> clients;
    bool anyConnected = false;

    [[nodiscard]] std::unique_ptr<worker::Client> takeWorker()
    {
        return spareWorker ? std::move(spareWorker)
                           : std::make_unique<worker::Client>(worker::ClientOptions{options.via});
    }

    /// A mistake in the device or the host is told before the program runs. The first process then gets that worker.
    void requireDevice()
    {
        spareWorker = takeWorker();
        std::future<worker::Frame> answer = std::async(std::launch::async, [this] {
            return spareWorker->call(worker::Message::Device, wire::encode(deviceToServe(options)));
        });
        while (answer.wait_for(std::chrono::milliseconds(kTickMilliseconds)) != std::future_status::ready) {
            if (stops > 0)
                spareWorker->stop();
        }
        answer.get();
    }

    [[nodiscard]] device::ProcessSetting setting(const PythonListener& listener) const
    {
        const char* path = std::getenv("PYTHONPATH");
        device::ProcessSetting result{
            options.folder,
            {{"KSMITH_RECORDER", listener.name()},
             {"PYTHONPATH", pythonPackageFolder() + (path != nullptr && *path != 0 ? ":" + std::string(path) : "")}}};
        if (options.output)
            result.variables["PYTHONUNBUFFERED"] = "1";
        return result;
    }

    void welcome(PythonListener& listener, Journal& book)
    {
        clients.remove_if([](const Client& client) {
            return client.ended.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        });
        while (std::optional<device::FileDescriptor> socket = listener.accept()) {
            anyConnected = true;
            auto connection = std::make_unique<Connection>(std::move(*socket), takeWorker(), book, options,
                                                           [gpu = localGpu] { return gpu.get(); });
            std::future<void> ended = std::async(std::launch::async, &Connection::run, connection.get());
            clients.push_back({std::move(connection), std::move(ended)});
        }
    }

    void dismissClients(double graceMilliseconds)
    {
        const device::Stopwatch clock;
        for (const Client& client : clients)
            client.connection->hangUp();
        for (const Client& client : clients) {
            while (client.ended.wait_for(std::chrono::milliseconds(kTickMilliseconds)) != std::future_status::ready) {
                if (clock.milliseconds() >= graceMilliseconds || stops > 0)
                    client.connection->abandon();
            }
        }
        clients.clear();
    }

    void forward(const std::string& text, Journal& book) const
    {
        if (text.empty())
            return;
        book.addOutput(text);
        options.output(text);
    }

    /// Returns waitpid's status.
    int attend(device::Process& program, PythonListener& listener, OutputPipe& pipe, Journal& book)
    {
        device::Stopwatch sinceFlush;
        std::optional<device::Stopwatch> sinceStop;
        for (;;) {
            std::array<pollfd, 2> watched{{{listener.descriptor(), POLLIN, 0}, {pipe.reading.get(), POLLIN, 0}}};
            ::poll(watched.data(), watched.size(), kTickMilliseconds);
            const std::optional<int> status = program.wait(0);
            welcome(listener, book);
            forward(pipe.read(status.has_value()), book);
            if (status)
                return *status;
            if (sinceFlush.milliseconds() > kFlushMilliseconds) {
                book.flush();
                sinceFlush = {};
            }
            if (stops > 0 && !sinceStop) {
                sinceStop.emplace();
                program.send(SIGINT);
            } else if (sinceStop && (stops > 1 || sinceStop->milliseconds() > kGraceMilliseconds)) {
                program.send(SIGKILL);
            }
        }
    }
};

Recorder::Recorder(RecordOptions options) : m_state(std::make_unique<State>())
{
    m_state->options = std::move(options);
}

Recorder::~Recorder()
{
    m_state->dismissClients(0);
}

Recording Recorder::run(Session* session)
{
    State& state = *m_state;
    const RecordOptions& options = state.options;
    if (options.command.empty() || state.journal)
        throw Error(Fault::Usage, codes::kUsage, "there is no command to record",
                    "give one after --, as in: ksmith record -- python train.py");
    if (!options.device.empty() || !options.via.empty())
        state.requireDevice();
    const bool serves = options.serve || options.check || state.spareWorker;
    state.localGpu = std::async(serves ? std::launch::deferred : std::launch::async, findLocalGpu);

    PythonListener listener;
    OutputPipe pipe;
    const device::FileDescriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    const device::ProcessSetting setting = state.setting(listener);
    Journal& journal = state.journal.emplace(options, session);
    std::optional<device::Process> program;
    try {
        program.emplace(options.command, options.shareInput ? STDIN_FILENO : nothing.get(),
                        options.output ? pipe.writing.get() : STDOUT_FILENO,
                        options.output ? pipe.writing.get() : STDERR_FILENO, setting);
    } catch (const Error& error) {
        if (session != nullptr)
            session->removeRecording(journal.finish(0, {}).id);
        throw Error(error.fault(), error.diagnostic().code, error.what(),
                    "start the command with the Python that has your packages, as in: python3 train.py");
    }
    state.started = true;
    pipe.writing.reset();
    const int status = state.attend(*program, listener, pipe, journal);
    state.dismissClients(kGraceMilliseconds);

    std::optional<Diagnostic> ending;
    if (state.stops > 0)
        ending = {.code = codes::kStopped, .message = "the program was stopped"};
    else if (status != 0)
        ending = {.code = codes::kProgramFailed, .message = "the program " + device::describeExit(status)};
    else if (!state.anyConnected)
        journal.report({.severity = Severity::Warning,
                        .code = codes::kNotRecorded,
                        .message = "nothing was recorded: no Python process was seen to use numba.cuda or CuPy",
                        .help = "if one did, see that it keeps PYTHONPATH and has none of the options -E, -I and -S"});
    return journal.finish(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), ending);
}

void Recorder::stop()
{
    ++m_state->stops;
}

bool Recorder::hasStarted() const
{
    return m_state->started;
}
} // namespace ks::record
