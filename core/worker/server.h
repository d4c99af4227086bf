// The far end of the protocol: reads requests, enforces Stop and time limits, and never outlives its client.
#pragma once
#include "core/device/supervisor.h"
#include "core/worker/channel.h"

namespace ks::worker {
struct Answer {
    Message kind = Message::Reply;
    std::string payload;
    std::shared_ptr<const HostArray> bulk;
    bool last = false; ///< The process is spoiled, and must exit.
};

class Service {
public:
    virtual ~Service() = default;
    /// An Error that it throws becomes a Failure.
    [[nodiscard]] virtual Answer handle(Frame request, device::Supervisor& supervisor) = 0;
    /// The process is about to exit. Unless `idle`, a request is stuck on another thread.
    virtual void cleanUp(bool idle) = 0;
};

/// Takes the standard output for the protocol alone; what libraries print from then on goes to the error output.
[[nodiscard]] int claimStandardOutput();

/// Greets, and serves until the input ends. Then it exits the process, even in the middle of a request.
[[noreturn]] void serve(int input, int output, Service& service);
} // namespace ks::worker
