// Real servers for the length of a test, on loopback, with keys and settings of their own.
#pragma once
#include "core/device/process.h"

#include <QTemporaryDir>
#include <list>

namespace ks::test {
class LoopbackServer {
public:
    /// Why it is not running; empty if it is.
    [[nodiscard]] const std::string& problem() const { return m_problem; }

protected:
    [[nodiscard]] std::string path(const std::string& name) const;
    void write(const std::string& name, const std::string& text) const;
    /// Starts a program that may be in /usr/sbin, and waits until `ready`.
    void start(std::vector<std::string> command, const std::function<bool()>& ready);

    QTemporaryDir m_folder;
    std::string m_problem;
    std::list<device::Process> m_processes;
};

/// It knows one host, "gpu-box", whose data and cache folders are temporary.
class SshServer : public LoopbackServer {
public:
    SshServer();
    [[nodiscard]] std::string clientCommand() const;
    [[nodiscard]] int pid() const;
    [[nodiscard]] std::vector<int> sessionProcesses() const;
};

/// A folder of the server's, mounted with SSHFS.
class NetworkFolder : public SshServer {
public:
    NetworkFolder();
    ~NetworkFolder();
    [[nodiscard]] std::string mounted() const { return path("mounted"); }
    /// The same files, as the server has them.
    [[nodiscard]] std::string served() const { return path("served"); }
};

class SlurmNode : public LoopbackServer {
public:
    SlurmNode();
    ~SlurmNode();
    [[nodiscard]] std::string configuration() const { return path("slurm.conf"); }
};
} // namespace ks::test
