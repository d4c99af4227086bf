// Child processes: the worker, the commands that reach a remote one, and NVIDIA's tools.
#pragma once
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ks::device {
class FileDescriptor {
public:
    explicit FileDescriptor(int fd = -1) : m_fd(fd) {}
    ~FileDescriptor() { reset(); }
    FileDescriptor(FileDescriptor&& other) noexcept : m_fd(std::exchange(other.m_fd, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept
    {
        std::swap(m_fd, other.m_fd);
        return *this;
    }
    [[nodiscard]] int get() const { return m_fd; }
    void reset();

private:
    int m_fd;
};

/// What a user's program is started with, where Kernelsmith's own helpers inherit it.
struct ProcessSetting {
    std::string folder;                           ///< Empty: ours.
    std::map<std::string, std::string> variables; ///< Added to our environment.
};

/// Killed, with its descendants, on destruction.
class Process {
public:
    /// The three descriptors become its standard streams. Throws Error if it cannot start.
    /// With a `setting` it also starts with no signal blocked, and without those ignored that we ignore for ourselves.
    Process(const std::vector<std::string>& command, int input, int output, int errors,
            const std::optional<ProcessSetting>& setting = {});
    ~Process();
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    /// waitpid's status, if it ends within that time.
    std::optional<int> wait(int milliseconds);
    /// To it and its descendants.
    void send(int signal);
    void kill();
    /// Lets a process that is known to be exiting do so in its own time.
    void release();

private:
    int m_pid = -1;
    std::optional<int> m_status;
};

/// "exited with status 3", "was killed by signal 11 (Segmentation fault)".
[[nodiscard]] std::string describeExit(int status);

struct CommandResult {
    int status = 0; ///< waitpid's; 0 for success.
    std::string output;
    std::string errors;
};
/// Runs to the end, with a file as its input. Throws Error if it cannot start or takes longer than `seconds`.
[[nodiscard]] CommandResult runCommand(const std::vector<std::string>& command, int seconds,
                                       const std::string& inputPath = "/dev/null");

/// The first executable of that name in `folders`, else on the PATH; empty if there is none.
[[nodiscard]] std::string findProgram(const std::string& name, const std::vector<std::string>& folders = {});
/// Everything that was written to an in-memory or regular file.
[[nodiscard]] std::string readWholeDescriptor(int fd);
/// As one word of a POSIX shell's command line.
[[nodiscard]] std::string shellQuote(std::string_view text);
} // namespace ks::device
