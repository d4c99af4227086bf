// Frames over a pair of file descriptors.
#pragma once
#include "core/worker/protocol.h"

#include <functional>

namespace ks::worker {
/// The other end has gone.
class ChannelClosed : public std::runtime_error {
public:
    ChannelClosed() : std::runtime_error("the channel is closed") {}
};

/// One thread may send while another receives. Throws ChannelClosed, and Error for bytes that are not a frame.
class Channel {
public:
    /// Blocks until a descriptor that would block has these poll() events. It may throw, to give up.
    using Waiter = std::function<void(int fd, short events)>;

    Channel(int input, int output, Waiter waiter = {});

    void send(Message kind, std::string_view payload = {}, std::span<const std::byte> bulk = {}, bool last = false);
    /// `begun` is called once the header has arrived.
    [[nodiscard]] Frame receive(const std::function<void(Message)>& begun = {});

    void sendBytes(std::string_view bytes);
    void receiveBytes(void* destination, std::size_t size);

private:
    int m_input;
    int m_output;
    Waiter m_waiter;
};
} // namespace ks::worker
