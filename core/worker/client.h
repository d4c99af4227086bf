// The near end of the protocol: starts a worker, talks to it, and explains how it ended.
#pragma once
#include "core/device/process.h"
#include "core/worker/channel.h"

#include <atomic>

namespace ks::worker {
/// KSMITH_WORKER, else the ksmith-worker beside this program or on the PATH. Throws Error if there is none.
[[nodiscard]] std::string localWorkerPath();

using ProgressHandler = std::function<void(const std::string& activity, double fraction)>;

struct ClientOptions {
    std::string via;          ///< A shell command that starts a worker; empty for the local one.
    ProgressHandler progress; ///< For calls that bring no handler of their own.
    bool oneJob = false;      ///< A local worker should spend no time on making later compiles quicker.
    bool sameMachine = false; ///< `via` only wraps a local worker, so uploads are not worth keeping on its disk.
};

/// The worker starts on first use and is replaced after it ends. Only stop() may be called from another thread.
class Client {
public:
    explicit Client(ClientOptions options);
    ~Client();
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;

    /// Starts a local worker, if none is running, and has it make `device` ready. Does not wait.
    void prepare(const std::string& device);

    /// Returns the Reply. Throws Error for a Failure, after stop(), and when the worker is lost.
    Frame call(Message kind, std::string_view payload = {}, const ProgressHandler& progress = {},
               std::span<const std::byte> bulk = {});
    /// As call(), first uploading the files' contents that the worker lacks.
    [[nodiscard]] RunReport run(LaunchPlan plan, const RunOptions& options, const ProgressHandler& progress = {});
    void stop();
    /// Hangs up, and gives the command that long to exit by itself.
    void finish(int milliseconds);

private:
    struct Link;

    void begin(const ProgressHandler& progress);
    Frame exchange(Message kind, std::string_view payload, std::span<const std::byte> bulk = {});
    void start(const std::string& device);
    void awaitGreeting();
    void waitFor(int fd, short events);
    void checkPatience();
    [[nodiscard]] Error explainLoss();

    ClientOptions m_options;
    ProgressHandler m_progress;
    device::FileDescriptor m_wake;
    std::atomic<bool> m_stopWanted = false;
    std::unique_ptr<Link> m_link;
};
} // namespace ks::worker
