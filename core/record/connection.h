// Answers one Python process of a recorded program.
#pragma once
#include "core/record/served_device.h"

#include <nlohmann/json_fwd.hpp>

namespace ks::record {
/// Whether this machine has a GPU, and if so its name. Any thread may call.
using FindLocalGpu = std::function<std::optional<std::string>()>;

class Connection {
public:
    /// `client`'s worker starts only if the process is served.
    Connection(device::FileDescriptor socket, std::unique_ptr<worker::Client> client, Journal& journal,
               const RecordOptions& options, FindLocalGpu findLocalGpu);

    /// Until the process has gone. It does not throw.
    void run();
    /// From any thread: reads no more than has arrived.
    void hangUp() { m_link.hangUp(); }
    /// From any thread: gives up on the work in progress, and on what has arrived. Call it until run() returns.
    void abandon();

private:
    using Json = nlohmann::json;
    struct Kernel {
        int specialisation = 0;
        std::optional<std::set<std::string>> written; ///< Unset until it has been translated.
    };

    void handle(PythonMessage& message);
    void answer(PythonMessage& message);
    void perform(const Json& request, std::string& bulk, Json& reply, Bytes& read);
    /// False if the request is none of those that need the device.
    bool serve(const std::string& what, const Json& request, std::string& bulk, Json& reply, Bytes& read);
    void noteCupy(Json& reply);
    void addKernel(const Json& request);
    [[nodiscard]] TranslatedCall translate(Kernel& kernel, store::RecordedCall& call);
    void addPlan(const Json& request, Json& reply);
    void keepInputs(const Json& request, ByteCursor bulk, Json& reply);
    void keepResults(const Json& request, ByteCursor bulk);
    void launch(ByteCursor message);
    void addWatchedEvents(ByteCursor events);
    void reportUnraised();

    [[nodiscard]] ServedDevice& served();
    [[nodiscard]] int siteOf(int number) const;
    [[nodiscard]] std::uint16_t streamOf(std::uint64_t handle);

    PythonLink m_link;
    std::unique_ptr<worker::Client> m_client;
    Journal& m_journal;
    const RecordOptions& m_options;
    FindLocalGpu m_findLocalGpu;
    std::atomic<bool> m_abandoned = false;
    std::optional<ServedDevice> m_served;
    std::optional<ServedFailure> m_refusal; ///< Of the request in hand.
    // By Python's numbers.
    std::unordered_map<int, int> m_sites;
    std::unordered_map<int, Kernel> m_kernels;
    std::unordered_map<std::uint64_t, std::uint16_t> m_streams;
};
} // namespace ks::record
