// The socket to one Python process of a recorded program. app/python/kernelsmith/link.py is its other end.
//
// A message is a header, a text and bulk bytes. Both ends come from one release and run on one machine, so there is no
// version, and numbers are in the machine's order. Python numbers its own kernels, plans, sites and allocations.
#pragma once
#include "core/device/process.h"

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace ks::record {
enum class MessageKind : std::uint8_t {
    Ask,  ///< A JSON object, whose "do" Connection::perform explains. The reply is one too, and may have bulk.
    Tell, ///< The same, with no reply.
    /// A served launch: the plan and the site as int32; the grid, the block, the shared bytes and the stream as eight
    /// int64; then what ServedDevice::launch reads.
    Launch,
    Events, ///< The bulk holds what a watched program did, as Connection::addWatchedEvents reads it.
    Free,   ///< An allocation's number as int32.
};

struct PythonMessage {
    MessageKind kind = MessageKind::Tell;
    std::string text;
    std::string bulk;
};

/// Takes values off the front of some bytes. Throws if they run out.
class ByteCursor {
public:
    explicit ByteCursor(std::string_view bytes) : m_rest(bytes) {}

    std::string_view take(std::int64_t count)
    {
        if (count < 0 || count > std::ssize(m_rest))
            throw std::runtime_error("a message is cut short");
        return std::exchange(m_rest, m_rest.substr(count)).substr(0, count);
    }
    template <class T>
    T next()
    {
        T value{};
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }
    [[nodiscard]] bool empty() const { return m_rest.empty(); }

private:
    std::string_view m_rest;
};

class PythonLink {
public:
    explicit PythonLink(device::FileDescriptor socket) : m_socket(std::move(socket)) {}

    /// Waits for one. False once the process has gone.
    bool receive(PythonMessage& message);
    /// Whether more has arrived, or the end.
    [[nodiscard]] bool hasMore() const;
    /// It does nothing if the process has gone.
    void reply(std::string_view text, std::string_view bulk);
    /// From any thread. What has arrived is still received.
    void hangUp();

private:
    bool receiveBytes(char* into, std::size_t size);

    device::FileDescriptor m_socket;
    std::string m_buffer = std::string(std::size_t{64} << 10, '\0');
    std::string_view m_unread; ///< Within the buffer.
};

/// Where the processes of one program connect. It has no file, and refuses other users.
class PythonListener {
public:
    /// Throws Error.
    PythonListener();
    /// What KSMITH_RECORDER is set to.
    [[nodiscard]] const std::string& name() const { return m_name; }
    [[nodiscard]] int descriptor() const { return m_socket.get(); }
    /// It does not wait.
    [[nodiscard]] std::optional<device::FileDescriptor> accept();

private:
    device::FileDescriptor m_socket;
    std::string m_name;
};

/// The folder that has sitecustomize.py. A program that links the library finds it by way of the worker.
[[nodiscard]] std::string pythonPackageFolder();
} // namespace ks::record
