#include "core/device/process.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/device/supervisor.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <fstream>
#include <mutex>
#include <spawn.h>
#include <sstream>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace ks::device {
namespace {
/// Collects those that have ended since. A process that held a GPU takes a while to go, and nobody should wait for it.
void reapLater(int pid)
{
    static std::mutex mutex;
    // It is never destroyed, as a program's static Engine may end its worker after this function's statics have gone.
    static std::vector<int>& pending = *new std::vector<int>;
    const std::lock_guard lock(mutex);
    pending.push_back(pid);
    std::erase_if(pending, [](int child) { return ::waitpid(child, nullptr, WNOHANG) != 0; });
}

// Children share our process group, or ssh could not ask for a password; so a command's own are found by hand.
std::vector<int> processTree(int root)
{
    std::vector<int> tree{root};
    for (std::size_t index = 0; index < tree.size(); ++index) {
        std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", tree[index]));
        for (int child = 0; children >> child;)
            tree.push_back(child);
    }
    return tree;
}

std::vector<char*> wordList(const std::vector<std::string>& words)
{
    std::vector<char*> list;
    list.reserve(words.size() + 1);
    for (const std::string& word : words)
        list.push_back(const_cast<char*>(word.c_str()));
    list.push_back(nullptr);
    return list;
}

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& variables)
{
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (!variables.contains({*entry, std::strcspn(*entry, "=")}))
            entries.emplace_back(*entry);
    }
    for (const auto& [name, value] : variables)
        entries.push_back(fmt::format("{}={}", name, value));
    return entries;
}

void restoreSignals(posix_spawnattr_t& attributes)
{
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    for (const int signal : {SIGINT, SIGPIPE, SIGXFSZ})
        sigaddset(&signals, signal);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}
} // namespace

void FileDescriptor::reset()
{
    if (m_fd >= 0)
        ::close(std::exchange(m_fd, -1));
}

Process::Process(const std::vector<std::string>& command, int input, int output, int errors,
                 const std::optional<ProcessSetting>& setting)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (setting && !setting->folder.empty())
        posix_spawn_file_actions_addchdir_np(&actions, setting->folder.c_str());
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (setting)
        restoreSignals(attributes);
    const std::vector<std::string> environment = environmentWith(setting.value_or(ProcessSetting()).variables);
    const int failure = ::posix_spawnp(&m_pid, command[0].c_str(), &actions, &attributes, wordList(command).data(),
                                       wordList(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        throw Error(Fault::Environment, codes::kCannotStart,
                    fmt::format("cannot start {}: {}", command[0], std::strerror(failure)));
}

Process::~Process()
{
    kill();
}

std::optional<int> Process::wait(int milliseconds)
{
    const Stopwatch clock;
    for (int pause = 100; !m_status && m_pid > 0; pause = std::min(pause * 2, 5000)) {
        int status = 0;
        if (::waitpid(m_pid, &status, WNOHANG) != 0)
            m_status = status;
        else if (clock.milliseconds() >= milliseconds)
            break;
        else
            std::this_thread::sleep_for(std::chrono::microseconds(pause));
    }
    return m_status;
}

void Process::send(int signal)
{
    if (m_pid <= 0 || wait(0))
        return;
    for (const int pid : processTree(m_pid))
        ::kill(pid, signal);
}

void Process::kill()
{
    if (m_pid <= 0 || wait(0))
        return;
    // Asking first lets srun give its place in the queue back.
    send(SIGTERM);
    if (wait(200))
        return;
    send(SIGKILL);
    wait(200);
    release();
}

void Process::release()
{
    if (m_pid > 0 && !m_status)
        reapLater(m_pid);
    m_pid = -1;
}

std::string describeExit(int status)
{
    if (WIFSIGNALED(status))
        return fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                           ::sigdescr_np(WTERMSIG(status)) != nullptr ? ::sigdescr_np(WTERMSIG(status)) : "real-time");
    return fmt::format("exited with status {}", WEXITSTATUS(status));
}

CommandResult runCommand(const std::vector<std::string>& command, int seconds, const std::string& inputPath)
{
    const FileDescriptor input(::open(inputPath.c_str(), O_RDONLY | O_CLOEXEC));
    const FileDescriptor output(::memfd_create("output", MFD_CLOEXEC));
    const FileDescriptor errors(::memfd_create("errors", MFD_CLOEXEC));
    Process process(command, input.get(), output.get(), errors.get());
    const std::optional<int> status = process.wait(seconds * 1000);
    if (!status)
        throw Error(Fault::Environment, codes::kTimeout, fmt::format("{} did not finish in {} s", command[0], seconds));
    return {*status, readWholeDescriptor(output.get()), readWholeDescriptor(errors.get())};
}

std::string findProgram(const std::string& name, const std::vector<std::string>& folders)
{
    std::vector<std::string> places = folders;
    const char* path = std::getenv("PATH");
    std::istringstream rest(path != nullptr ? path : "");
    for (std::string folder; std::getline(rest, folder, ':');)
        places.push_back(folder);
    for (const std::string& folder : places) {
        const std::filesystem::path candidate = std::filesystem::path(folder) / name;
        std::error_code ignored;
        if (!folder.empty() && std::filesystem::is_regular_file(candidate, ignored) &&
            ::access(candidate.c_str(), X_OK) == 0)
            return candidate;
    }
    return {};
}

std::string readWholeDescriptor(int fd)
{
    std::string text;
    std::array<char, 16384> chunk{};
    for (ssize_t count = 0; (count = ::pread(fd, chunk.data(), chunk.size(), std::ssize(text))) > 0;)
        text.append(chunk.data(), static_cast<std::size_t>(count));
    return text;
}

std::string shellQuote(std::string_view text)
{
    std::string quoted = "'";
    for (const char c : text)
        quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return quoted + "'";
}
} // namespace ks::device
