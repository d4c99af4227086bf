#include "core/record/python_link.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/device/host_memory.h"
#include "core/worker/client.h"

#include <filesystem>
#include <fmt/format.h>
#include <poll.h>
#include <random>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace ks::record {
namespace {
struct MessageHeader {
    std::uint32_t kind = 0;
    std::uint32_t textSize = 0;
    std::int64_t bulkSize = 0;
};
} // namespace

bool PythonLink::receiveBytes(char* into, std::size_t size)
{
    while (size > 0) {
        std::size_t count = m_unread.copy(into, size);
        m_unread.remove_prefix(count);
        if (count == 0) {
            const bool direct = size >= m_buffer.size();
            const ssize_t got =
                ::read(m_socket.get(), direct ? into : m_buffer.data(), direct ? size : m_buffer.size());
            if (got < 0 && errno == EINTR)
                continue;
            if (got <= 0)
                return false;
            if (direct)
                count = got;
            else
                m_unread = {m_buffer.data(), static_cast<std::size_t>(got)};
        }
        into += count;
        size -= count;
    }
    return true;
}

bool PythonLink::receive(PythonMessage& message)
{
    MessageHeader header;
    if (!receiveBytes(reinterpret_cast<char*>(&header), sizeof header))
        return false;
    if (header.kind > static_cast<std::uint32_t>(MessageKind::Free) || header.bulkSize < 0)
        throw std::runtime_error("a message is of no known kind");
    device::requireHostMemory(header.bulkSize, "an array in transit");
    message.kind = static_cast<MessageKind>(header.kind);
    message.text.resize(header.textSize);
    std::string(header.bulkSize, '\0').swap(message.bulk);
    return receiveBytes(message.text.data(), message.text.size()) &&
           receiveBytes(message.bulk.data(), message.bulk.size());
}

bool PythonLink::hasMore() const
{
    pollfd watched{m_socket.get(), POLLIN, 0};
    return !m_unread.empty() || ::poll(&watched, 1, 0) > 0;
}

void PythonLink::reply(std::string_view text, std::string_view bulk)
{
    const MessageHeader header{0, static_cast<std::uint32_t>(text.size()), std::ssize(bulk)};
    const std::string start = std::string(reinterpret_cast<const char*>(&header), sizeof header).append(text);
    for (std::string_view rest : {std::string_view(start), bulk}) {
        while (!rest.empty()) {
            const ssize_t count = ::send(m_socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
            if (count < 0 && errno != EINTR)
                return;
            rest.remove_prefix(std::max<ssize_t>(count, 0));
        }
    }
}

void PythonLink::hangUp()
{
    ::shutdown(m_socket.get(), SHUT_RDWR);
}

PythonListener::PythonListener()
    : m_socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
      m_name(fmt::format("ksmith-record-{}-{:08x}", ::getpid(), std::random_device()()))
{
    // A name that starts with a zero byte is in Linux's abstract namespace.
    sockaddr_un address{.sun_family = AF_UNIX};
    m_name.copy(&address.sun_path[1], m_name.size());
    const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + m_name.size());
    if (::bind(m_socket.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0 ||
        ::listen(m_socket.get(), SOMAXCONN) != 0)
        throw Error(Fault::Environment, codes::kCannotStart,
                    fmt::format("cannot open a socket for the program: {}", std::strerror(errno)));
}

std::optional<device::FileDescriptor> PythonListener::accept()
{
    device::FileDescriptor socket(::accept4(m_socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    ucred peer{};
    socklen_t size = sizeof peer;
    if (socket.get() < 0 || ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        peer.uid != ::geteuid())
        return std::nullopt;
    return socket;
}

std::string pythonPackageFolder()
{
    std::error_code ignored;
    const auto beside = [&ignored](const std::filesystem::path& program) {
        return std::filesystem::canonical(program, ignored).parent_path().parent_path() / "share/kernelsmith/python";
    };
    std::filesystem::path folder = beside("/proc/self/exe");
    if (!exists(folder / "sitecustomize.py", ignored))
        folder = beside(worker::localWorkerPath());
    if (!exists(folder / "sitecustomize.py", ignored))
        throw Error(Fault::Environment, codes::kCannotStart,
                    fmt::format("Kernelsmith's Python package is not in {}", folder.string()), "reinstall Kernelsmith");
    return folder;
}
} // namespace ks::record
