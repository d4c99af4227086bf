#include "app/worker/served_program.h"

#include "core/base/codes.h"
#include "core/base/wire.h"

#include <fmt/format.h>

namespace ks::app {
namespace {
using OperationKind = worker::Operation::Kind;

void requireOfOperation(bool condition)
{
    if (!condition)
        throw Error(Fault::Environment, codes::kProtocol, "the worker was sent an operation that makes no sense",
                    "check that Kernelsmith and its worker are from the same release");
}

[[noreturn]] void refuseLost(const char* what)
{
    throw Error(Fault::Input, codes::kLinkLost, fmt::format("this {} was lost in an earlier failure", what),
                "mend that failure, or make it again");
}

/// The checker takes untouched memory for an Out array. It need not be written whole, and it has no hint to change.
void rewordUnsetMemory(Diagnostics& diagnostics)
{
    std::erase_if(diagnostics, [](const Diagnostic& found) { return found.code == codes::kUnwrittenOutput; });
    for (Diagnostic& found : diagnostics) {
        if (found.code == codes::kUninitializedRead && !found.fixes.empty())
            found.help = "a new device array, or one marked Out, holds rubbish: fill it first, or use cuda.to_device";
    }
}
} // namespace

ServedProgram::ServedProgram(device::Device& device, device::Supervisor& supervisor,
                             device::ResidentDevice::Compile compile)
    : m_device(device), m_supervisor(supervisor), m_compile(std::move(compile)), m_resident(device.reside())
{
}

ServedProgram::Memory& ServedProgram::memoryAt(const worker::Place& place, std::int64_t bytes)
{
    const auto found = m_memories.find(place.allocation);
    if (found == m_memories.end())
        refuseLost("device array");
    if (place.offset < 0 || bytes < 0 || bytes > found->second.bytes - place.offset)
        throw Error(Fault::Input, codes::kIllegalAddress, "a view reaches outside its device array",
                    "check its shape and strides");
    return found->second;
}

std::uint64_t ServedProgram::addressToRead(const worker::Place& place, std::int64_t bytes)
{
    return *memoryAt(place, bytes).block + place.offset;
}

std::uint64_t ServedProgram::addressToWrite(const worker::Place& place, std::int64_t bytes)
{
    memoryAt(place, bytes).untouched = false;
    return addressToRead(place, bytes);
}

void ServedProgram::transfer(const worker::Operation& operation, std::span<const std::byte> written, Bytes& read)
{
    requireOfOperation(operation.places.size() == (operation.kind == OperationKind::Copy ? 2 : 1));
    const std::int64_t bytes = operation.bytes;
    if (bytes == 0)
        return;
    if (operation.kind == OperationKind::Write) {
        m_resident->write(addressToWrite(operation.places[0], bytes), written);
    } else if (operation.kind == OperationKind::Copy) {
        m_resident->copy(addressToWrite(operation.places[0], bytes), addressToRead(operation.places[1], bytes), bytes);
    } else {
        const std::uint64_t address = addressToRead(operation.places[0], bytes);
        read.resize(read.size() + bytes);
        m_resident->read(address, std::span(read).last(bytes));
    }
}

void ServedProgram::load(const worker::Operation& operation)
{
    requireOfOperation(operation.plan != nullptr);
    device::validatePlan(*operation.plan);
    auto kept = std::make_unique<Plan>(Plan{*operation.plan});
    for (std::size_t index = 0; index < kept->plan.buffers.size(); ++index) {
        if (const Buffer& buffer = kept->plan.buffers[index]; buffer.scratch)
            kept->scratch[index] = m_resident->allocate(device::byteSize(buffer));
    }
    kept->loaded = m_resident->load(kept->plan, m_compile);
    m_plans[operation.number] = std::move(kept);
}

void ServedProgram::replaceLaunch(LaunchPlan& plan, Launch launch, const std::vector<worker::Place>& places)
{
    requireOfOperation(plan.launches.size() == 1 && launch.program == plan.launches[0].program &&
                       launch.entry == plan.launches[0].entry);
    const std::vector<ParameterAbi>& parameters = device::entryOf(plan, launch).parameters;
    requireOfOperation(parameters.size() == launch.arguments.size());
    plan.buffers.assign(places.size(), {});
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const int number = launch.arguments[index].buffer;
        if (number < 0 || number >= std::ssize(places))
            continue;
        // Where arrays of several types share an allocation, the checker needs cells as small as the smallest.
        Buffer& buffer = plan.buffers[number];
        const ElementType& element = parameters[index].element;
        if (buffer.shape.empty() || element.size() < buffer.element.size())
            buffer = {.name = parameters[index].name,
                      .element = element,
                      .shape = {memoryAt(places[number], 0).bytes / std::max(element.size(), 1)}};
    }
    plan.launches[0] = std::move(launch);
    device::validatePlan(plan);
}

device::LaunchOutcome ServedProgram::launch(worker::Operation& operation, const worker::ServeCall& call)
{
    const auto found = m_plans.find(operation.number);
    if (found == m_plans.end())
        refuseLost("kernel");
    m_supervisor.throwIfStopped();
    Plan& kept = *found->second;
    LaunchPlan& plan = kept.plan;
    if (operation.launch)
        replaceLaunch(plan, std::move(*operation.launch), operation.places);
    requireOfOperation(operation.places.size() + kept.scratch.size() == plan.buffers.size());

    std::vector<std::uint64_t> addresses;
    std::vector<Memory*> memories;
    auto place = operation.places.begin();
    for (Buffer& buffer : plan.buffers) {
        const std::int64_t bytes = device::byteSize(buffer);
        if (const auto scratch = kept.scratch.find(addresses.size()); scratch != kept.scratch.end()) {
            memories.push_back(nullptr);
            m_resident->clear(addresses.emplace_back(*scratch->second), bytes);
            continue;
        }
        memories.push_back(&memoryAt(*place, bytes));
        addresses.push_back(*memories.back()->block + place++->offset);
        buffer.intent = memories.back()->untouched ? Intent::Out : Intent::InOut;
    }
    for (const Launch& each : plan.launches) {
        for (std::size_t index = 0; index < each.arguments.size(); ++index) {
            const int buffer = each.arguments[index].buffer;
            if (buffer >= 0 && memories[buffer] != nullptr && device::entryOf(plan, each).parameters[index].written)
                memories[buffer]->untouched = false;
        }
    }

    std::optional<device::TimeLimit> limit;
    if (call.timeoutSeconds > 0)
        limit.emplace(m_supervisor, call.timeoutSeconds,
                      Diagnostic{.code = codes::kTimeout,
                                 .message = fmt::format("the kernel was still running after {:g} s, so it was ended",
                                                        call.timeoutSeconds),
                                 .help = "look for a loop that never ends, or raise the time limit (--timeout)"});
    device::LaunchOutcome outcome = kept.loaded->launch(addresses, call.check, m_supervisor);
    rewordUnsetMemory(outcome.diagnostics);
    m_inKernels.alloc += outcome.inKernels.alloc;
    m_inKernels.free += outcome.inKernels.free;
    m_inKernels.miAlloc += outcome.inKernels.miAlloc;
    m_inKernels.miFree += outcome.inKernels.miFree;
    return outcome;
}

worker::Answer ServedProgram::perform(worker::ServeCall call, std::span<const std::byte> written)
{
    const device::Stopwatch clock;
    const auto read = std::make_shared<HostArray>();
    worker::ServeReport report;
    for (worker::Operation& operation : call.operations) {
        const std::int64_t writes = operation.kind == OperationKind::Write ? operation.bytes : 0;
        requireOfOperation(operation.bytes >= 0 && writes <= std::ssize(written));
        worker::OperationResult& result = report.results.emplace_back(worker::OperationResult{clock.milliseconds()});
        try {
            switch (operation.kind) {
            case OperationKind::Allocate:
                m_memories.erase(operation.number);
                m_memories[operation.number] = {m_resident->allocate(operation.bytes), operation.bytes};
                break;
            case OperationKind::Free: m_memories.erase(operation.number); break;
            case OperationKind::Write:
            case OperationKind::Read:
            case OperationKind::Copy: transfer(operation, written.first(writes), read->data); break;
            case OperationKind::Load: load(operation); break;
            case OperationKind::Unload: m_plans.erase(operation.number); break;
            case OperationKind::Launch: {
                device::LaunchOutcome outcome = launch(operation, call);
                result.milliseconds = outcome.milliseconds;
                result.diagnostics = std::move(outcome.diagnostics);
                report.output += outcome.output;
                continue;
            }
            }
        } catch (const Error& error) {
            result.diagnostics.push_back(error.diagnostic());
        }
        written = written.subspan(writes);
        result.milliseconds = clock.milliseconds() - result.start;
    }
    report.inKernels = m_inKernels;
    return {worker::Message::Reply, wire::encode(report), read, !m_device.usable()};
}
} // namespace ks::app
