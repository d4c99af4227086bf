#include "tests/worker/servers.h"

#include "tests/harness/harness.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <fstream>
#include <random>
#include <unistd.h>

namespace ks::test {
namespace {
int freeLoopbackPort()
{
    const device::FileDescriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    return ::bind(socket.get(), generic, size) == 0 && ::getsockname(socket.get(), generic, &size) == 0
               ? ntohs(address.sin_port)
               : 0;
}

std::string textOfFile(const std::string& path)
{
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    return text;
}
} // namespace

std::string LoopbackServer::path(const std::string& name) const
{
    return m_folder.path().toStdString() + "/" + name;
}

void LoopbackServer::write(const std::string& name, const std::string& text) const
{
    std::ofstream(path(name)) << text;
    std::filesystem::permissions(path(name), std::filesystem::perms{0600});
}

void LoopbackServer::start(std::vector<std::string> command, const std::function<bool()>& ready)
{
    const std::string name = command[0];
    command[0] = device::findProgram(name, {"/usr/sbin"});
    if (m_problem.empty() && command[0].empty())
        m_problem = name + " is not installed";
    if (!m_problem.empty())
        return;
    const device::FileDescriptor log(::open(path(name + ".log").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    device::Process& process = m_processes.emplace_front(command, log.get(), log.get(), log.get());
    if (!QTest::qWaitFor([&] { return ready() || process.wait(50); }, 30000) || process.wait(0))
        m_problem = name + " did not start: " + textOfFile(path(name + ".log"));
}

SshServer::SshServer()
{
    if (device::findProgram("ssh").empty() || device::findProgram("ssh-keygen").empty()) {
        m_problem = "OpenSSH's client is not installed";
        return;
    }
    for (const char* key : {"host", "user"})
        (void)device::runCommand({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path(key)}, 30);
    const int port = freeLoopbackPort();
    write("banner", "Authorised use only\n");
    write("known_hosts", "gpu-box " + textOfFile(path("host.pub")));
    write("sshd_config",
          fmt::format("ListenAddress 127.0.0.1:{1}\nHostKey {0}host\nAuthorizedKeysFile {0}user.pub\nPidFile {0}pid\n"
                      "Banner {0}banner\nStrictModes no\nUsePAM no\nAuthenticationMethods publickey\nPermitUserRC no\n"
                      "Subsystem sftp internal-sftp\n"
                      "SetEnv HOME={0}home XDG_DATA_HOME={0}data KSMITH_CACHE_DIR={0}cache\n",
                      path(""), port));
    write("ssh_config",
          fmt::format("HostName 127.0.0.1\nPort {1}\nHostKeyAlias gpu-box\nUserKnownHostsFile {0}known_hosts\n"
                      "IdentityFile {0}user\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n",
                      path(""), port));
    // Run as root, sshd insists on this empty folder, which a container may lack.
    std::error_code ignored;
    if (::geteuid() == 0)
        std::filesystem::create_directory("/run/sshd", ignored);
    start({"sshd", "-D", "-e", "-f", path("sshd_config")}, [&] { return pid() > 0; });
    if (!m_problem.empty())
        return;
    if (const device::CommandResult login =
            device::runCommand({"ssh", "-F", path("ssh_config"), "gpu-box", "true"}, 30);
        login.status != 0)
        m_problem = "this account cannot log in over SSH: " + login.errors;
}

std::string SshServer::clientCommand() const
{
    return "ssh -F " + device::shellQuote(path("ssh_config"));
}

int SshServer::pid() const
{
    return static_cast<int>(std::strtol(textOfFile(path("pid")).c_str(), nullptr, 10));
}

std::vector<int> SshServer::sessionProcesses() const
{
    std::vector<int> all = childProcesses(pid());
    for (std::size_t index = 0; index < all.size(); ++index) {
        const std::vector<int> children = childProcesses(all[index]);
        all.insert(all.end(), children.begin(), children.end());
    }
    return all;
}

NetworkFolder::NetworkFolder()
{
    std::filesystem::create_directory(served());
    std::filesystem::create_directory(mounted());
    write("served/.ready", "");
    start({"sshfs", "-f", "-F", path("ssh_config"), "gpu-box:" + served(), mounted()}, [this] {
        std::error_code ignored;
        return std::filesystem::exists(mounted() + "/.ready", ignored);
    });
}

NetworkFolder::~NetworkFolder()
{
    if (m_problem.empty())
        (void)device::runCommand({"fusermount3", "-u", "-z", mounted()}, 30);
}

SlurmNode::SlurmNode()
{
    std::random_device random;
    std::string key;
    while (key.size() < 64)
        key += std::to_string(random());
    write("munge.key", key);
    start({"munged", "--foreground", "--force", "--key-file", path("munge.key"), "--socket", path("munge.socket"),
           "--pid-file", path("munge.pid"), "--seed-file", path("munge.seed")},
          [&] { return std::filesystem::exists(path("munge.socket")); });
    write("slurm.conf",
          fmt::format(
              "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={1}\nSlurmdPort={2}\n"
              "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nAuthInfo=socket={0}munge.socket\nSlurmUser=root\n"
              "StateSaveLocation={0}state\nSlurmdSpoolDir={0}spool\nSlurmctldPidFile={0}ctld.pid\nSlurmdPidFile={0}d."
              "pid\n"
              "ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nMailProg=/bin/true\n"
              "SlurmdParameters=config_overrides\nNodeName=node NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=1\n"
              "PartitionName=all Nodes=node Default=YES\n",
              path(""), freeLoopbackPort(), freeLoopbackPort()));
    const ScopedVariable settings("SLURM_CONF", configuration());
    start({"slurmctld", "-D"}, [&] { return std::filesystem::exists(path("ctld.pid")); });
    start({"slurmd", "-D", "-N", "node"}, [] {
        return device::runCommand({"sinfo", "-h", "-o", "%t"}, 60).output == "idle\n";
    });
}

SlurmNode::~SlurmNode()
{
    // A job step that loses its daemons lingers for minutes.
    const ScopedVariable settings("SLURM_CONF", configuration());
    (void)QTest::qWaitFor(
        [&] {
            return !m_problem.empty() || device::runCommand({"squeue", "-h"}, 60).output.empty();
        },
        30000);
}
} // namespace ks::test
