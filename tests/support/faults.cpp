#include "tests/support/faults.h"

#include <QDir>
#include <csignal>
#include <fstream>
#include <sstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace ks::test {
namespace {
void applyCaps(const Caps& caps)
{
    const auto cap = [](auto resource, std::int64_t value) {
        const rlimit limit{static_cast<rlim_t>(value), static_cast<rlim_t>(value)};
        if (value > 0)
            ::setrlimit(resource, &limit);
    };
    std::signal(SIGXFSZ, SIG_IGN);
    cap(RLIMIT_FSIZE, caps.fileBytes);
    cap(RLIMIT_CPU, caps.cpuSeconds);
    std::int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    if (caps.memoryBytes > 0 && canCapMemory())
        cap(RLIMIT_AS, pages * ::getpagesize() + caps.memoryBytes);
    constexpr uid_t kNobody = 65534;
    if (caps.unprivileged && ::geteuid() == 0 && ::setuid(kNobody) != 0)
        std::abort();
}

[[noreturn]] void runCapped(const Caps& caps, const std::function<std::string()>& action, int output)
{
    applyCaps(caps);
    std::string result;
    try {
        result = action();
    } catch (const Error& error) {
        result = error.diagnostic().code + ": " + error.diagnostic().message;
    } catch (const std::exception& error) {
        result = std::string("exception: ") + error.what();
    }
    ::_exit(::write(output, result.data(), result.size()) < 0 ? 1 : 0);
}
} // namespace

bool canCapMemory()
{
    return KS_SANITISED == 0;
}

Diagnostic failureOf(const std::function<void()>& action)
{
    try {
        action();
    } catch (const Error& error) {
        return error.diagnostic();
    }
    return {.code = "no error", .message = "no error"};
}

Scratch::Scratch() : m_folder(QDir::tempPath() + QStringLiteral("/Größe été XXXXXX")) {}

std::string Scratch::path(const std::string& name) const
{
    return m_folder.path().toStdString() + "/" + name;
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const
{
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
}

std::string Scratch::read(const std::string& name) const
{
    std::ostringstream bytes;
    bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
    return bytes.str();
}

QStringList Scratch::names() const
{
    return QDir(m_folder.path()).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot, QDir::Name);
}

std::string underCaps(const Caps& caps, const std::function<std::string()>& action)
{
    int ends[2] = {};
    const pid_t child = ::pipe(ends) == 0 ? ::fork() : -1;
    if (child < 0)
        return "no child process";
    if (child == 0)
        runCapped(caps, action, ends[1]);
    ::close(ends[1]);
    if (caps.killAfter.count() > 0) {
        std::this_thread::sleep_for(caps.killAfter);
        ::kill(child, SIGKILL);
    }
    std::string result;
    char chunk[4096];
    for (ssize_t got = 0; (got = ::read(ends[0], chunk, sizeof chunk)) > 0;)
        result.append(chunk, static_cast<std::size_t>(got));
    ::close(ends[0]);
    int status = 0;
    ::waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? "signal " + std::to_string(WTERMSIG(status)) : result;
}
} // namespace ks::test
