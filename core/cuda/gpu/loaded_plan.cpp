#include "core/cuda/gpu/loaded_plan.h"

#include "core/base/codes.h"
#include "core/cuda/compile/occupancy.h"
#include "core/cuda/compile/text.h"
#include "core/data/elements.h"
#include "core/device/stream_order.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::cuda {
namespace {
int attributeOfFunction(FunctionHandle function, FunctionAttribute which)
{
    int value = 0;
    require(driver().functionAttribute(&value, which, function), "describe the kernel");
    return value;
}

Diagnostic launchRefusal(const Program& program, const Launch& launch, std::string code, std::string message,
                         std::string help)
{
    return {.code = std::move(code),
            .file = program.sourcePath,
            .span = program.entries[launch.entry].span,
            .message = std::move(message),
            .help = std::move(help)};
}

void requireResidentGrid(const Card& card, const Program& program, const Launch& launch, FunctionHandle function)
{
    if (card.attribute(DeviceAttribute::CooperativeLaunch) == 0)
        throw Error(Fault::Environment,
                    launchRefusal(program, launch, codes::kNoGridSync, "this GPU has no grid barrier",
                                  "split the kernel in two at the barrier"));
    int blocks = 0;
    require(driver().activeBlocks(&blocks, function, static_cast<int>(launch.block.volume()), launch.sharedBytes),
            "work out the occupancy");
    blocks *= card.attribute(DeviceAttribute::Multiprocessors);
    if (launch.grid.volume() <= blocks)
        return;
    Diagnostic refusal =
        launchRefusal(program, launch, codes::kGridTooLarge,
                      fmt::format("a grid barrier needs all {} blocks running at once, and this GPU has room for {}",
                                  launch.grid.volume(), blocks),
                      "use a smaller grid, and let each thread loop over several elements");
    // A kernel that never looks at the grid's size would do only part of its work with fewer blocks.
    if (launch.grid.volume() == launch.grid.x && blocks > 0 && program.cuda.find("gridDim") != std::string::npos)
        refusal.fixes.push_back(
            {.title = fmt::format("Use a grid of {}", blocks), .setupEdits = {{"grid", std::to_string(blocks)}}});
    throw Error(Fault::Input, std::move(refusal));
}

void admitLaunch(const Card& card, const Program& program, const Launch& launch, FunctionHandle function)
{
    if (const int most = attributeOfFunction(function, FunctionAttribute::MaxThreads); launch.block.volume() > most)
        throw Error(Fault::Input,
                    blockTooLarge(program, launch, attributeOfFunction(function, FunctionAttribute::Registers), most));
    if (launch.sharedBytes > attributeOfFunction(function, FunctionAttribute::MaxDynamicSharedBytes)) {
        const std::int64_t needed = attributeOfFunction(function, FunctionAttribute::SharedBytes) + launch.sharedBytes;
        if (const int most = card.attribute(DeviceAttribute::SharedBytesOptIn); needed > most)
            throw Error(Fault::Input,
                        launchRefusal(program, launch, codes::kTooMuchShared,
                                      fmt::format("a block needs {} bytes of shared memory, and this GPU allows {}",
                                                  needed, most),
                                      "ask for less dynamic shared memory (--shared)"));
        require(driver().functionSetAttribute(function, FunctionAttribute::MaxDynamicSharedBytes,
                                              static_cast<int>(launch.sharedBytes)),
                "reserve shared memory");
    }
    if (program.entries[launch.entry].cooperative)
        requireResidentGrid(card, program, launch, function);
}

/// `launch` is the plan's only one, or null.
Diagnostic describeFailure(const Program& program, const Launch* launch, const KernelStatus& status)
{
    if (status.site >= program.failureSites.size())
        return {.code = codes::kKernelFault,
                .file = program.sourcePath,
                .message = "the kernel overwrote memory that is not its own",
                .help = "use Check (--check) to find the line and the thread"};
    Diagnostic failure = program.failureSites[status.site];
    if (failure.file.empty())
        failure.file = program.sourcePath;
    const ThreadId id{
        0, {status.block[0], status.block[1], status.block[2]}, {status.thread[0], status.thread[1], status.thread[2]}};
    const std::string thread = describeThread(id, launch != nullptr ? *launch : Launch{});
    if (failure.code == codes::kOutOfBounds) {
        const std::string_view name = between(failure.message, "'", "'");
        std::string array(name.empty() ? "an array" : name);
        for (std::size_t index = 0; launch != nullptr && index < launch->arguments.size(); ++index) {
            const Shape& shape = launch->arguments[index].layout.shape;
            // A view or a device function's parameter may go by the same name, so the extent has to agree.
            if (program.entries[launch->entry].parameters[index].name == name && status.axis >= 0 &&
                status.axis < std::ssize(shape) && shape[status.axis] == status.extent)
                array += fmt::format(" (shape {})", formatShape(shape));
        }
        failure.message = fmt::format("{} indexes {}: index {} is out of bounds for axis {} with size {}", thread,
                                      array, status.index, status.axis, status.extent);
    } else {
        failure.message += ", in " + thread;
    }
    if (status.failures > 1)
        failure.notes.push_back(
            {.message = fmt::format("{} threads failed in all; this was the first", status.failures)});
    return failure;
}

/// A plain build has no code to report an assert or a raise, so the run cannot tell whether a thread ended at one.
std::optional<Diagnostic> noteUnreportedFailures(const Program& program)
{
    std::optional<Diagnostic> note;
    for (const Diagnostic& site : program.failureSites) {
        if (site.code != codes::kThreadRaised)
            continue;
        const std::string& file = site.file.empty() ? program.sourcePath : site.file;
        if (note)
            note->notes.push_back({file, site.span, "or here: " + site.message});
        else
            note = {.severity = Severity::Note,
                    .code = site.code,
                    .file = file,
                    .span = site.span,
                    .message = fmt::format("the report of '{}' is compiled out of a plain run on a GPU: a thread that "
                                           "fails here ends silently, with its work undone",
                                           site.message),
                    .help = "check the kernel, or turn on debug, to learn whether any thread does"};
    }
    return note;
}
} // namespace

LoadedPlan::LoadedPlan(Card& card, const LaunchPlan& plan, const std::vector<device::Binary>& binaries)
    : m_plan(plan), m_ready(plan.launches.size())
{
    for (const device::Binary& binary : binaries) {
        card.provideFor(binary.report.ptx.text);
        m_modules.push_back(loadModule(binary.report.cubin));
    }
    for (std::size_t index = 0; index < plan.launches.size(); ++index) {
        const Launch& launch = plan.launches[index];
        if (launch.grid.volume() == 0)
            continue;
        Ready& ready = m_ready[index];
        ready.function = findFunction(m_modules[launch.program], binaries[launch.program].symbols[launch.entry]);
        admitLaunch(card, plan.programs[launch.program], launch, ready.function);
        ready.stream = card.stream(launch.stream);
        if (std::find(m_streams.begin(), m_streams.end(), ready.stream) == m_streams.end())
            m_streams.push_back(ready.stream);
        m_launches.push_back(index);
        for (std::size_t position = 0; position < launch.arguments.size(); ++position) {
            if (device::entryOf(plan, launch).parameters[position].written)
                m_written.insert(launch.arguments[position].buffer);
        }
    }
    if (m_streams.empty())
        m_streams.push_back(card.stream(0));
    if (m_streams.size() > 1)
        orderStreams();
}

void LoadedPlan::orderStreams()
{
    m_crossing = makeEvent();
    std::vector<std::vector<std::size_t>> waits = device::crossStreamWaits(m_plan);
    for (const std::size_t launch : m_launches) {
        m_ready[launch].after = std::move(waits[launch]);
        for (const std::size_t earlier : m_ready[launch].after) {
            if (!m_ready[earlier].done)
                m_ready[earlier].done = makeEvent();
        }
    }
}

StreamHandle LoadedPlan::streamOf(std::size_t launch) const
{
    return m_ready[launch].stream;
}

void LoadedPlan::admit(const Card& card, std::size_t index) const
{
    const Launch& launch = m_plan.launches[index];
    admitLaunch(card, m_plan.programs[launch.program], launch, m_ready[index].function);
}

void LoadedPlan::fork() const
{
    if (m_streams.size() > 1)
        record(m_crossing, m_streams[0]);
    for (std::size_t index = 1; index < m_streams.size(); ++index)
        require(driver().streamWaitEvent(m_streams[index], m_crossing.get(), 0), "order the streams");
}

void LoadedPlan::join() const
{
    for (std::size_t index = 1; index < m_streams.size(); ++index) {
        record(m_crossing, m_streams[index]);
        require(driver().streamWaitEvent(m_streams[0], m_crossing.get(), 0), "order the streams");
    }
}

const IndirectArgument* LoadedPlan::indirect(std::size_t index, std::size_t position,
                                             std::span<const Address> addresses) const
{
    const Launch& launch = m_plan.launches[index];
    const ParameterAbi& parameter = device::entryOf(m_plan, launch).parameters[position];
    const KernelArgument& argument = launch.arguments[position];
    if (parameter.passBy == PassBy::Value || parameter.passBy == PassBy::Pointer || parameter.passBy == PassBy::Array)
        return nullptr;
    const Address address = addresses[argument.buffer] + argument.layout.offset * parameter.element.size();
    return &m_indirect
                .try_emplace({index, position, address}, parameter, argument.layout, address,
                             m_modules[launch.program].get(), m_ready[index].stream)
                .first->second;
}

void LoadedPlan::prepare(std::span<const Address> addresses) const
{
    for (const std::size_t launch : m_launches) {
        for (std::size_t position = 0; position < m_plan.launches[launch].arguments.size(); ++position)
            indirect(launch, position, addresses);
    }
}

void LoadedPlan::enqueue(std::size_t index, std::span<const Address> addresses) const
{
    const Launch& launch = m_plan.launches[index];
    const Entry& entry = device::entryOf(m_plan, launch);
    const Ready& ready = m_ready[index];
    const Driver& api = driver();
    for (const std::size_t earlier : ready.after)
        require(api.streamWaitEvent(ready.stream, m_ready[earlier].done.get(), 0), "order the streams");
    std::vector<Bytes> values;
    std::vector<const IndirectArgument*> changing;
    for (std::size_t position = 0; position < entry.parameters.size(); ++position) {
        const KernelArgument& argument = launch.arguments[position];
        const IndirectArgument* made = indirect(index, position, addresses);
        // In a chain, another step may have filled the same constant memory with something else.
        if (made != nullptr && (m_written.contains(argument.buffer) || m_launches.size() > 1))
            changing.emplace_back(made)->copyIn(ready.stream);
        for (Bytes& value : made != nullptr ? packArgument(entry.parameters[position], {}, made->handle())
                                            : packArgument(entry.parameters[position], argument,
                                                           argument.buffer < 0 ? 0 : addresses[argument.buffer]))
            values.push_back(std::move(value));
    }
    std::vector<void*> pointers;
    pointers.reserve(values.size());
    for (Bytes& value : values)
        pointers.push_back(value.data());

    const auto start = [&](auto function, auto... extra) {
        const auto u = [](std::int64_t value) { return static_cast<unsigned>(value); };
        return function(ready.function, u(launch.grid.x), u(launch.grid.y), u(launch.grid.z), u(launch.block.x),
                        u(launch.block.y), u(launch.block.z), u(launch.sharedBytes), ready.stream, pointers.data(),
                        extra...);
    };
    require(entry.cooperative ? start(api.launchCooperative) : start(api.launch, nullptr), "launch the kernel");
    for (const IndirectArgument* made : changing)
        made->copyOut(ready.stream);
    if (ready.done)
        record(ready.done, ready.stream);
}

void LoadedPlan::readStatus(Diagnostics& diagnostics, MemoryStats& allocations) const
{
    for (std::size_t index = 0; index < m_modules.size(); ++index) {
        const Program& program = m_plan.programs[index];
        if (const std::optional<Diagnostic> note = noteUnreportedFailures(program))
            diagnostics.push_back(*note);
        Address address = 0;
        std::size_t size = 0;
        if (program.failureSites.empty() ||
            driver().moduleGlobal(&address, &size, m_modules[index].get(), kStatusSymbol) != kSuccess ||
            size != sizeof(KernelStatus))
            continue;
        KernelStatus status{};
        require(driver().copyToHost(&status, address, size, m_streams[0]), "read the kernel's status");
        require(driver().fill(address, 0, size, m_streams[0]), "clear the kernel's status");
        synchronize();
        if (status.failures > 0)
            diagnostics.push_back(
                describeFailure(program, m_launches.size() == 1 ? &m_plan.launches[m_launches[0]] : nullptr, status));
        allocations.alloc += static_cast<std::int64_t>(status.alloc);
        allocations.free += static_cast<std::int64_t>(status.free);
        allocations.miAlloc += static_cast<std::int64_t>(status.miAlloc);
        allocations.miFree += static_cast<std::int64_t>(status.miFree);
    }
}
} // namespace ks::cuda
