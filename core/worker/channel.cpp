#include "core/worker/channel.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/device/host_memory.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace ks::worker {
namespace {
struct FrameHeader {
    std::uint32_t kind = 0;
    std::uint32_t last = 0;
    std::uint64_t payloadSize = 0;
    std::uint64_t bulkSize = 0;
    std::array<char, 8> check{}; ///< Of the above, so that stray output is never taken for a size.
};

std::array<char, 8> headerCheck(const FrameHeader& header)
{
    std::array<char, 8> check{};
    contentHash({reinterpret_cast<const char*>(&header), offsetof(FrameHeader, check)})
        .copy(check.data(), check.size());
    return check;
}

[[noreturn]] void refuseFrame()
{
    throw Error(Fault::Environment, codes::kProtocol, "a message between Kernelsmith and its worker was damaged",
                "make sure that nothing else in the command that starts the worker writes to its output");
}

void pollForever(int fd, short events)
{
    pollfd watched{fd, events, 0};
    ::poll(&watched, 1, -1);
}
} // namespace

Channel::Channel(int input, int output, Waiter waiter)
    : m_input(input), m_output(output), m_waiter(waiter ? std::move(waiter) : pollForever)
{
}

void Channel::send(Message kind, std::string_view payload, std::span<const std::byte> bulk, bool last)
{
    FrameHeader header{static_cast<std::uint32_t>(kind), last ? 1U : 0U, payload.size(), bulk.size()};
    header.check = headerCheck(header);
    std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
    bytes += payload;
    if (!bulk.empty()) {
        sendBytes(bytes);
        sendBytes({reinterpret_cast<const char*>(bulk.data()), bulk.size()});
        bytes.clear();
    }
    // Slurm forwards output a line at a time.
    sendBytes(bytes += '\n');
}

Frame Channel::receive(const std::function<void(Message)>& begun)
{
    FrameHeader header;
    receiveBytes(&header, sizeof header);
    constexpr std::uint64_t kLargest = std::uint64_t{1} << 60;
    if (header.check != headerCheck(header) || header.kind > static_cast<std::uint32_t>(Message::Heartbeat) ||
        header.payloadSize > kLargest || header.bulkSize > kLargest)
        refuseFrame();
    Frame frame{.kind = static_cast<Message>(header.kind), .last = header.last != 0};
    if (begun)
        begun(frame.kind);
    device::requireHostMemory(static_cast<std::int64_t>(header.payloadSize + header.bulkSize), "an array in transit");
    frame.payload.resize(header.payloadSize);
    receiveBytes(frame.payload.data(), frame.payload.size());
    frame.bulk.resize(header.bulkSize);
    receiveBytes(frame.bulk.data(), frame.bulk.size());
    char end = 0;
    receiveBytes(&end, 1);
    if (end != '\n')
        refuseFrame();
    return frame;
}

void Channel::sendBytes(std::string_view bytes)
{
    while (!bytes.empty()) {
        ssize_t count = ::send(m_output, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno == ENOTSOCK)
            count = ::write(m_output, bytes.data(), bytes.size());
        if (count >= 0)
            bytes.remove_prefix(static_cast<std::size_t>(count));
        else if (errno == EAGAIN)
            m_waiter(m_output, POLLOUT);
        else if (errno != EINTR)
            throw ChannelClosed();
    }
}

void Channel::receiveBytes(void* destination, std::size_t size)
{
    for (std::size_t done = 0; done < size;) {
        const ssize_t count = ::read(m_input, static_cast<char*>(destination) + done, size - done);
        if (count > 0)
            done += static_cast<std::size_t>(count);
        else if (count < 0 && errno == EAGAIN)
            m_waiter(m_input, POLLIN);
        else if (count == 0 || errno != EINTR)
            throw ChannelClosed();
    }
}
} // namespace ks::worker
