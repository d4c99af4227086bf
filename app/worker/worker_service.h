// What ksmith-worker does for each request.
#pragma once
#include "app/worker/devices.h"
#include "app/worker/lasting_thread.h"
#include "app/worker/served_program.h"
#include "core/worker/input_store.h"
#include "core/worker/server.h"

namespace ks::app {
struct WorkerOptions {
    std::string prepare; ///< A device to open while the first request is on its way.
    bool oneJob = false;
};

class WorkerService final : public worker::Service {
public:
    explicit WorkerService(WorkerOptions options);

    [[nodiscard]] worker::Answer handle(worker::Frame request, device::Supervisor& supervisor) override;
    void cleanUp(bool idle) override;

private:
    /// Only a compile that runs `alone` may precompile headers.
    [[nodiscard]] device::Binary compileProgram(const Program& program, cuda::CompileTask task,
                                                device::Supervisor& supervisor, bool alone = true);
    [[nodiscard]] CompileReport compile(const worker::CompileCall& call, device::Supervisor& supervisor);
    [[nodiscard]] std::vector<std::uint32_t> missingInputs(const worker::RunCall& call);
    [[nodiscard]] worker::Answer run(const worker::RunCall& call, device::Supervisor& supervisor);
    [[nodiscard]] worker::Answer contest(const worker::RunCall& call, device::Device& device,
                                         device::Supervisor& supervisor);
    [[nodiscard]] worker::Answer serve(const worker::Frame& request, device::Supervisor& supervisor);
    [[nodiscard]] device::HostArrays::Shared selectArray(const worker::ArrayCall& call);

    WorkerOptions m_options;
    store::KernelCache m_cache;
    cuda::Compiler m_compiler{m_cache};
    Devices m_devices{m_compiler};
    device::HostArrays m_arrays;
    worker::InputStore m_inputs;
    LastingThread m_compileThread;
    std::optional<ServedProgram> m_served;
};
} // namespace ks::app
