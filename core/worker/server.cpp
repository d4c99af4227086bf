// Three threads: the main one handles requests, a reader notices Stop and the end of input, and a watchdog keeps time.
// Nothing interrupts a GPU kernel or NVRTC, so work that ignores the stop flag is ended by exiting.
#include "core/worker/server.h"

#include "core/base/codes.h"
#include "core/base/wire.h"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <fcntl.h>
#include <fmt/format.h>
#include <mutex>
#include <termios.h>
#include <thread>
#include <unistd.h>

namespace ks::worker {
namespace {
using ServerClock = std::chrono::steady_clock;
constexpr auto kStopGrace = std::chrono::milliseconds(300);
constexpr auto kHeartbeatPeriod = std::chrono::milliseconds(500);
constexpr auto kProgressPeriod = std::chrono::milliseconds(50);

Answer failureAnswer(Fault fault, Diagnostic diagnostic)
{
    return {Message::Failure, wire::encode(Failure{fault, std::move(diagnostic)})};
}

class Server final : public device::Supervisor {
public:
    Server(int input, int output, Service& service) : m_channel(input, output), m_output(output), m_service(service) {}

    [[noreturn]] void run()
    {
        m_channel.sendBytes("\n" + greeting() + "\n");
        std::thread([this] { read(); }).detach();
        std::thread([this] { watch(); }).detach();
        for (;;) {
            const Answer answer = handle(nextRequest());
            {
                const std::lock_guard lock(m_mutex);
                m_busy = false;
            }
            send(answer);
            if (answer.last)
                leave(true);
        }
    }

    [[nodiscard]] const std::atomic<bool>& stopFlag() const override { return m_stop; }

    void throwIfStopped() override
    {
        const std::lock_guard lock(m_mutex);
        if (m_stop)
            throw Error(Fault::Input, m_stopReason);
    }

    void progress(const std::string& activity, double fraction) override
    {
        {
            const std::lock_guard lock(m_mutex);
            if (activity == m_activity && ServerClock::now() - m_lastProgress < kProgressPeriod)
                return;
            m_activity = activity;
            m_lastProgress = ServerClock::now();
        }
        send({Message::Progress, wire::encode(ProgressNote{activity, fraction})});
    }

    int addDeadline(double seconds, Diagnostic reason) override
    {
        const std::lock_guard lock(m_mutex);
        const auto span = std::chrono::duration<double>(std::min(seconds, 1e8));
        const auto time = ServerClock::now() + std::chrono::duration_cast<ServerClock::duration>(span);
        m_lastDeadline = m_lastDeadline % (1 << 30) + 1;
        m_deadlines[m_lastDeadline] = {time, std::move(reason)};
        if (time < m_nextWatch)
            m_watchdog.notify_one();
        return m_lastDeadline;
    }

    void removeDeadline(int id) override
    {
        const std::lock_guard lock(m_mutex);
        m_deadlines.erase(id);
    }

private:
    struct Deadline {
        ServerClock::time_point time;
        Diagnostic reason;
    };

    Frame nextRequest()
    {
        std::unique_lock lock(m_mutex);
        m_arrived.wait(lock, [this] { return !m_requests.empty(); });
        Frame request = std::move(m_requests.front());
        m_requests.pop_front();
        m_busy = true;
        return request;
    }

    Answer handle(Frame request)
    {
        try {
            return m_service.handle(std::move(request), *this);
        } catch (const Error& error) {
            return failureAnswer(error.fault(), error.diagnostic());
        } catch (const std::bad_alloc&) {
            return failureAnswer(Fault::Environment, {.code = codes::kOutOfMemory,
                                                      .message = "the worker ran out of host memory",
                                                      .help = "use smaller arrays"});
        } catch (const std::exception& error) {
            return failureAnswer(Fault::Environment, {.code = codes::kInternal,
                                                      .message = fmt::format("the worker failed: {}", error.what()),
                                                      .help = "this is a bug in Kernelsmith; please report it"});
        }
    }

    void send(const Answer& answer)
    {
        const std::lock_guard lock(m_sendMutex);
        try {
            const auto bulk = answer.bulk ? std::span(answer.bulk->data) : std::span<const std::byte>();
            m_channel.send(answer.kind, answer.payload, bulk, answer.last);
        } catch (const ChannelClosed&) {
            leave(false);
        }
    }

    [[noreturn]] void leave(bool idle, int status = 0)
    {
        m_leaveMutex.lock();
        m_service.cleanUp(idle);
        ::close(m_output);
        // Destructors and exit handlers would wait for the very work that is being abandoned.
        ::_exit(status);
    }

    /// Call with the mutex held.
    void raiseStop(Diagnostic reason)
    {
        if (!m_busy || m_stop)
            return;
        m_stopReason = std::move(reason);
        m_stopTime = ServerClock::now();
        m_stop = true;
        m_watchdog.notify_one();
    }

    void beginRequest(Message kind)
    {
        const std::lock_guard lock(m_mutex);
        if (kind == Message::Stop)
            return;
        m_busy = true;
        m_stop = false;
        m_activity.clear();
        m_nextHeartbeat = ServerClock::now() + kHeartbeatPeriod;
        m_watchdog.notify_one();
    }

    void read()
    {
        try {
            for (;;) {
                Frame frame = m_channel.receive([this](Message kind) { beginRequest(kind); });
                const std::lock_guard lock(m_mutex);
                if (frame.kind == Message::Stop) {
                    raiseStop(stoppedDiagnostic());
                } else {
                    m_requests.push_back(std::move(frame));
                    m_arrived.notify_one();
                }
            }
        } catch (const ChannelClosed&) {
            const std::lock_guard lock(m_mutex);
            leave(!m_busy && m_requests.empty());
        } catch (const std::exception& error) {
            fmt::print(stderr, "ksmith-worker: {}\n", error.what());
            leave(false, static_cast<int>(Fault::Environment));
        }
    }

    void watch()
    {
        for (std::unique_lock lock(m_mutex);;) {
            const auto now = ServerClock::now();
            m_nextWatch = m_busy ? m_nextHeartbeat : now + std::chrono::hours(1);
            for (const auto& [id, deadline] : m_deadlines) {
                if (deadline.time <= now)
                    raiseStop(deadline.reason);
                else
                    m_nextWatch = std::min(m_nextWatch, deadline.time);
            }
            if (m_busy && m_stop) {
                if (now >= m_stopTime + kStopGrace) {
                    Answer farewell = failureAnswer(Fault::Input, m_stopReason);
                    farewell.last = true;
                    send(farewell);
                    leave(false);
                }
                m_nextWatch = std::min(m_nextWatch, m_stopTime + kStopGrace);
            }
            if (m_busy && now >= m_nextHeartbeat) {
                m_nextHeartbeat = now + kHeartbeatPeriod;
                lock.unlock();
                send({Message::Heartbeat});
                lock.lock();
            } else {
                m_watchdog.wait_until(lock, m_nextWatch);
            }
        }
    }

    Channel m_channel;
    int m_output;
    Service& m_service;
    std::mutex m_sendMutex;
    std::mutex m_leaveMutex;

    std::mutex m_mutex; ///< Guards all that follows.
    std::condition_variable m_arrived;
    std::condition_variable m_watchdog;
    std::deque<Frame> m_requests;
    bool m_busy = false;
    std::atomic<bool> m_stop = false;
    Diagnostic m_stopReason;
    ServerClock::time_point m_stopTime;
    std::map<int, Deadline> m_deadlines;
    int m_lastDeadline = 0;
    ServerClock::time_point m_nextWatch;
    ServerClock::time_point m_nextHeartbeat;
    std::string m_activity;
    ServerClock::time_point m_lastProgress;
};
} // namespace

int claimStandardOutput()
{
    // "ssh -t" and "srun --pty" put a terminal in between, which would echo and translate the frames.
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) {
        if (termios mode{}; ::tcgetattr(fd, &mode) == 0) {
            ::cfmakeraw(&mode);
            ::tcsetattr(fd, TCSANOW, &mode);
        }
    }
    const int output = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    return output;
}

void serve(int input, int output, Service& service)
{
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN); // A quota is an error for the cache to report.
    try {
        Server(input, output, service).run();
    } catch (const ChannelClosed&) {
        ::_exit(0);
    }
}
} // namespace ks::worker
