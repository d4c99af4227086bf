#include "core/sim/simulate.h"

#include "core/base/codes.h"
#include "core/sim/decode/decode.h"
#include "core/sim/decode/facts.h"
#include "core/sim/ops/text.h"
#include "core/sim/run/grid.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace ks::sim {
namespace {
// A GPU's limits.
constexpr std::int64_t kMostThreads = 1024;
constexpr std::int64_t kMostSharedBytes = std::int64_t{227} << 10;
constexpr std::int64_t kMostLocalBytes = std::int64_t{512} << 10;

constexpr std::size_t kCheapCopyBytes = std::size_t{8} << 20;

bool within(const Dim3& at, const Dim3& extent)
{
    return at.x >= 0 && at.y >= 0 && at.z >= 0 && at.x < extent.x && at.y < extent.y && at.z < extent.z;
}

std::int64_t flatten(const Dim3& at, const Dim3& extent)
{
    return at.x + extent.x * (at.y + extent.y * at.z);
}

std::int64_t staticBytes(const ir::StaticArray& array)
{
    return elementCount(array.shape) * array.element.size();
}

/// Why no GPU would accept the launch, if none would.
std::optional<std::string> refusal(const Launch& launch, const ir::Module& module)
{
    const Dim3& block = launch.block;
    if (!within({block.x - 1, block.y - 1, block.z - 1}, {kMostThreads, kMostThreads, 64}) ||
        block.volume() > kMostThreads)
        return fmt::format(
            "a block of ({}, {}, {}) threads is not possible: it needs 1 to 1024 in all, and at most 64 along z",
            block.x, block.y, block.z);
    if (!within(launch.grid, {std::int64_t{1} << 31, 65536, 65536}))
        return "a grid has at most 2147483647 blocks along x and 65535 along y and z";
    if (launch.sharedBytes < 0 || launch.sharedBytes > kMostSharedBytes)
        return fmt::format("a block can have at most {} bytes of dynamic shared memory", kMostSharedBytes);
    for (const ir::StaticArray& array : module.arrays) {
        const std::int64_t most = array.space == ir::Space::Local ? kMostLocalBytes : kMostSharedBytes;
        if (array.space != ir::Space::Constant && staticBytes(array) > most)
            return fmt::format("'{}' takes {} bytes, and a GPU has room for at most {}", array.name, staticBytes(array),
                               most);
    }
    return std::nullopt;
}

class Simulation {
public:
    Simulation(const LaunchPlan& plan, std::span<const std::span<std::byte>> memory, const CheckOptions& options,
               const Control& control)
        : m_plan(plan), m_memory(memory), m_options(options), m_run{plan, m_options, control, m_outcome.check},
          m_modules(control.modules != nullptr ? *control.modules : m_ownModules)
    {
        if (memory.size() != plan.buffers.size())
            throw std::logic_error("the simulator needs memory for each buffer");
        const auto& element = options.findWriter;
        if (element && (element->buffer < 0 || element->buffer >= std::ssize(memory) || element->offset < 0 ||
                        element->offset >= elementCount(plan.buffers[element->buffer].shape)))
            m_options.findWriter.reset();
        m_run.checkers = checkersFor(m_options);
        for (const Program& program : std::span(plan.programs).subspan(m_modules.size())) {
            if (!program.isTranslated())
                throw Error(Fault::Environment, codes::kNeedsGpu, "CUDA C++ runs only on a GPU",
                            "choose a GPU, here or on another machine", program.sourcePath);
            m_modules.push_back(ir::decode(program.ir));
        }
        for (const ir::Module& module : m_modules) {
            if (const int smallest = smallestReinterpretation(module); smallest != 0)
                m_cellLimit = std::min(m_cellLimit, smallest);
        }
        for (std::size_t index = 0; options.findFaults && index < memory.size(); ++index) {
            const Buffer& buffer = plan.buffers[index];
            Shadow& shadow =
                m_run.shadows.emplace_back(std::ssize(memory[index]), std::min(cellBytes(buffer.element), m_cellLimit));
            if (buffer.intent == Intent::Out && !buffer.scratch)
                shadow.watchUnset();
        }
    }

    Outcome run()
    {
        std::vector<Bytes> inputs = m_options.findFaults ? copyWrittenBuffers() : std::vector<Bytes>();
        runLaunches();
        const auto found = [this](auto&& test) { return std::ranges::any_of(m_findings, test, &Finding::problem); };
        if (!inputs.empty() && m_run.orderMatters && m_outcome.finished &&
            !found([](const Problem& problem) { return problem.severity == Severity::Error; }))
            findRacesBackwards(inputs);
        const bool failed = found([](const Problem& problem) { return problem.topic == Topic::Failure; });
        for (Diagnostic& diagnostic : groupFindings(std::move(m_findings)))
            m_outcome.diagnostics.push_back(std::move(diagnostic));
        if (m_outcome.finished && !failed)
            notify(m_run.checkers, &Checker::atRunEnd, m_run, m_outcome.diagnostics);
        if (m_run.printedBytes > kPrintLimit)
            m_outcome.output += "[further output was dropped]\n";
        const HeapCounters& heap = m_run.heap;
        m_outcome.allocations = {heap.allocations, heap.frees,     heap.allocations,
                                 heap.frees,       heap.liveBytes, heap.peakBytes};
        m_outcome.check.costs = m_costs.lines();
        m_outcome.check.ownDemand = m_costs.ownDemand();
        return std::move(m_outcome);
    }

private:
    void runLaunches()
    {
        m_outcome.finished = true;
        for (int index = 0; m_outcome.finished && index < std::ssize(m_plan.launches); ++index) {
            const Dim3& grid = m_plan.launches[index].grid;
            if (grid.x != 0 && grid.y != 0 && grid.z != 0)
                m_outcome.finished = runLaunch(index);
        }
    }

    /// For findRacesBackwards: one entry for each buffer, which is empty unless a launch may write it. Large data is
    /// worth copying only for kernels with atomics, and otherwise there are no entries.
    [[nodiscard]] std::vector<Bytes> copyWrittenBuffers() const
    {
        std::vector<int> written;
        std::size_t bytes = 0;
        for (int buffer = 0; buffer < std::ssize(m_memory); ++buffer) {
            if (std::ranges::any_of(m_plan.launches, [&](const Launch& launch) { return mayWrite(launch, buffer); })) {
                written.push_back(buffer);
                bytes += m_memory[buffer].size();
            }
        }
        if (bytes > kCheapCopyBytes && std::ranges::none_of(m_modules, usesAtomics))
            return {};
        std::vector<Bytes> copies(m_memory.size());
        for (const int buffer : written)
            copies[buffer].assign(m_memory[buffer].begin(), m_memory[buffer].end());
        return copies;
    }

    /// An atomic orders two blocks in the order in which they happen to reach it. A kernel that is right only in that
    /// order shows its race in the opposite one.
    void findRacesBackwards(std::vector<Bytes>& inputs)
    {
        std::vector<std::span<std::byte>> memory(m_memory.begin(), m_memory.end());
        for (std::size_t buffer = 0; buffer < memory.size(); ++buffer) {
            if (!inputs[buffer].empty())
                memory[buffer] = inputs[buffer];
        }
        for (Shadow& shadow : m_run.shadows) {
            shadow.stamps.reset();
            shadow.moreStamps.reset();
        }
        Simulation reversed(m_plan, memory, {.findFaults = true}, m_run.control);
        reversed.m_run.backwards = true;
        // A kernel that loses the race might never end, and by then its race has been seen.
        reversed.m_run.mostSteps = 8 * m_run.steps + 2000;
        reversed.runLaunches();
        for (Finding& finding : reversed.m_findings) {
            if (finding.problem.topic == Topic::Race)
                m_findings.push_back(std::move(finding));
        }
        m_outcome.finished = !(m_run.control.stop && *m_run.control.stop);
    }

    bool runLaunch(int index)
    {
        const Launch& launch = m_plan.launches[index];
        const Program& program = m_plan.programs.at(launch.program);
        ir::Module& module = m_modules[launch.program];
        if (const std::optional<std::string> reason = refusal(launch, module)) {
            m_outcome.diagnostics.push_back({.code = codes::kBadLaunch,
                                             .file = program.sourcePath,
                                             .span = program.entries.at(launch.entry).span,
                                             .message = *reason,
                                             .help = "choose a size within that limit"});
            return false;
        }
        const std::optional<ThreadId>& traced = m_options.traceThread;
        const bool tracing = traced && traced->launch == index && within(traced->block, launch.grid) &&
                             within(traced->thread, launch.block);
        const Target target{m_run.control.wideVectors && processorHasAvx2(),
                            program.options.flushToZero.value_or(program.options.fastMath.value_or(false))};
        const Kernel kernel = decodeKernel(module, m_plan, launch,
                                           {target, program.options.fusedMultiplyAdd.value_or(true),
                                            m_options.findFaults, m_options.countCosts, tracing});

        LaunchState state{m_run, launch, index, module, kernel};
        state.checking = m_options.findFaults;
        state.observed = !m_run.checkers.empty();
        state.hooks = accessHooks(m_run.checkers, kernel);
        state.failuresAreErrors = state.checking || program.options.debug.value_or(false);
        state.cellLimit = m_cellLimit;
        state.stamps = StampFormat(launch.grid.volume(), kernel.accesses.size());
        state.order.lastTime = state.stamps.lastTime();
        state.order.hasBarrier = kernel.hasGridBarrier;
        if (tracing) {
            state.tracedBlock = flatten(traced->block, launch.grid);
            state.tracedThread = static_cast<int>(flatten(traced->thread, launch.block));
        }
        for (std::int64_t thread = 0; thread < (launch.block.volume() + kLanes - 1) / kLanes * kLanes; ++thread) {
            const Dim3 at = unflatten(thread, launch.block);
            state.threadIndex[0].push_back(static_cast<std::int32_t>(at.x));
            state.threadIndex[1].push_back(static_cast<std::int32_t>(at.y));
            state.threadIndex[2].push_back(static_cast<std::int32_t>(at.z));
        }
        if (kernel.ordersByAtomics)
            m_run.orderMatters = true;
        addBufferRegions(state);
        addStaticRegions(state, module);

        std::int64_t blocks = blocksToRun(launch, kernel);
        state.sampled = blocks < launch.grid.volume();
        std::deque<Worker> workers = runGrid(state, blocks);
        if (state.sampled && !state.faulted)
            blocks = std::transform_reduce(workers.begin(), workers.end(), std::int64_t{0}, std::plus(),
                                           std::mem_fn(&Worker::blocksStarted));
        m_outcome.check.blocksRun += blocks;
        m_outcome.check.blocksTotal += launch.grid.volume();
        collect(workers, state,
                static_cast<double>(launch.grid.volume()) / static_cast<double>(std::max<std::int64_t>(blocks, 1)));
        return !state.faulted && !state.shouldEnd();
    }

    [[nodiscard]] std::int64_t blocksToRun(const Launch& launch, const Kernel& kernel) const
    {
        const bool onlyCounts =
            m_options.countCosts && !m_options.findFaults && !m_options.traceThread && !m_options.findWriter;
        const bool samples = onlyCounts && m_options.sampleBlocks > 0 && !kernel.hasGridBarrier && !kernel.mayWait;
        return samples ? std::min(m_options.sampleBlocks, launch.grid.volume()) : launch.grid.volume();
    }

    /// Memory that the launch cannot write has no races.
    [[nodiscard]] bool mayWrite(const Launch& launch, int buffer) const
    {
        const std::vector<ParameterAbi>& parameters = m_plan.programs[launch.program].entries[launch.entry].parameters;
        for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
            if (launch.arguments[index].buffer == buffer && (index >= parameters.size() || parameters[index].written))
                return true;
        }
        return false;
    }

    void addBufferRegions(LaunchState& state)
    {
        state.regions.push_back({.name = "an unassigned array"});
        for (int index = 0; index < std::ssize(m_memory); ++index) {
            Shadow* shadow = state.checking ? &m_run.shadows[index] : nullptr;
            if (shadow && mayWrite(state.launch, index))
                shadow->watchRaces();
            else if (shadow)
                shadow->stamps.reset();
            state.regions.push_back({RegionKind::Global, m_memory[index].data(), std::ssize(m_memory[index]), 0,
                                     m_plan.buffers[index].name, shadow});
        }
    }

    static void addStaticRegions(LaunchState& state, ir::Module& module)
    {
        for (ir::StaticArray& array : module.arrays) {
            Region region{array.space == ir::Space::Local ? RegionKind::Local : RegionKind::Shared};
            region.name = array.name;
            region.size = array.space == ir::Space::DynamicShared ? state.launch.sharedBytes : staticBytes(array);
            if (array.space == ir::Space::Constant)
                region = {RegionKind::Constant, array.data.data(), std::ssize(array.data), 0, array.name};
            state.regions.push_back(region);
        }
    }

    void collect(std::deque<Worker>& workers, const LaunchState& state, double scale)
    {
        std::multimap<std::pair<std::int64_t, std::size_t>, Finding> findings;
        std::multimap<std::int64_t, const std::string*> printed;
        std::vector<const CostCounters*> counters;
        for (Worker& worker : workers) {
            for (Finding& finding : worker.findings.take()) {
                const std::pair key(finding.block, finding.serial);
                findings.emplace(key, std::move(finding));
            }
            for (const PrintedText& text : worker.output)
                printed.emplace(workers.size() > 1 ? text.block : 0, &text.text);
            counters.push_back(&worker.costs);
        }
        for (auto& [key, finding] : findings)
            m_findings.push_back(std::move(finding));
        for (const auto& [block, text] : printed)
            m_outcome.output += *text;
        if (m_options.countCosts)
            m_costs.add(state, counters, scale);
        for (const Access& site : state.kernel.accesses) {
            if (site.kind == AccessKind::Write && site.region.known && site.span.file == 0)
                m_run.firstStores.try_emplace(site.region.integer(), site.span);
        }
    }

    const LaunchPlan& m_plan;
    std::span<const std::span<std::byte>> m_memory;
    CheckOptions m_options;
    Outcome m_outcome;
    RunState m_run;
    std::vector<ir::Module> m_ownModules;
    std::vector<ir::Module>& m_modules;
    int m_cellLimit = 16;
    std::vector<Finding> m_findings;
    CostTable m_costs;
};
} // namespace

Outcome simulate(const LaunchPlan& plan, std::span<const std::span<std::byte>> memory, const CheckOptions& check,
                 const Control& control)
{
    return Simulation(plan, memory, check, control).run();
}
} // namespace ks::sim
