// Blocks normally run to their end, each on one of the host's threads. Those that wait for other blocks are set
// aside, and at last take turns on one thread, where it is easy to tell that nobody can move.
#include "core/sim/run/grid.h"

#include "core/sim/checks/sync_checks.h"
#include "core/sim/run/block.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

namespace ks::sim {
namespace {
using Clock = std::chrono::steady_clock;

/// What an H100 holds at once. Blocks beyond these cannot be waited for there either.
constexpr std::int64_t kResidentThreads = std::int64_t{132} * 2048;
constexpr std::int64_t kResidentBlocks = std::int64_t{132} * 32;
/// A checked launch of at most this many threads stays on one core, so that its findings never vary.
constexpr std::int64_t kRepeatableThreads = 16384;
/// A launch that is over by then would gain nothing from more threads.
constexpr auto kSoloTime = std::chrono::microseconds(300);
constexpr auto kProgressInterval = std::chrono::milliseconds(50);

int usableCores()
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return CPU_COUNT(&cores);
    return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

class GridRunner {
public:
    GridRunner(LaunchState& launch, std::int64_t blocks) : m_launch(launch), m_blocks(blocks) {}

    std::deque<Worker> run()
    {
        const std::int64_t threads = hostThreads();
        m_launch.parallel = threads > 1;
        for (std::int64_t index = 0; index < threads; ++index)
            m_workers.emplace_back().costs.prepare(m_launch.kernel, m_launch.run.options.countCosts);
        if (m_launch.parallel) {
            work(m_workers.front(), true);
            m_helpers.clear();
            if (m_failure)
                std::rethrow_exception(m_failure);
        }
        takeTurns();
        return std::move(m_workers);
    }

private:
    struct Resident {
        std::unique_ptr<Block> block;
        BlockStatus status = BlockStatus::Working;
    };

    [[nodiscard]] std::int64_t hostThreads() const
    {
        const Kernel& kernel = m_launch.kernel;
        const RunState& run = m_launch.run;
        const bool small = m_blocks * m_launch.launch.block.volume() <= kRepeatableThreads;
        if (kernel.hasGridBarrier || run.options.traceThread || run.options.findWriter ||
            (m_launch.checking && (kernel.hasFences || kernel.ordersByAtomics || small)))
            return 1;
        return std::min<std::int64_t>(m_blocks, run.control.threads > 0 ? run.control.threads : usableCores());
    }

    /// A sample takes one block from each stretch of the grid, not at a fixed place, which might always be an edge.
    [[nodiscard]] std::int64_t blockAt(std::int64_t ticket) const
    {
        const std::int64_t total = m_launch.launch.grid.volume();
        if (m_blocks == total)
            return ticket;
        const std::int64_t stretch = total / m_blocks;
        const std::uint64_t scatter = static_cast<std::uint64_t>(ticket + 1) * 0x9E3779B97F4A7C15U >> 24;
        return ticket * stretch + std::min(ticket, total % m_blocks) + static_cast<std::int64_t>(scatter % stretch);
    }

    /// Even a backward run starts the earliest block when another waits, since kernels count on those having started.
    bool startNext(std::unique_ptr<Block>& block, Worker& worker, bool awaited = false)
    {
        if (m_launch.shouldEnd())
            return false;
        const std::int64_t ticket = m_next++;
        const double seconds = m_launch.sampled ? m_launch.run.options.sampleSeconds : 0;
        if (ticket >= m_blocks ||
            (ticket > 0 && seconds > 0 && Clock::now() - m_start > std::chrono::duration<double>(seconds)))
            return false;
        ++worker.blocksStarted;
        if (!block)
            block = std::make_unique<Block>(m_launch, worker);
        if (m_launch.run.backwards)
            block->start(awaited ? m_awaited++ : m_blocks - 1 - (ticket - m_awaited));
        else
            block->start(blockAt(ticket));
        return true;
    }

    /// Only ever on the thread that called run().
    void keepTime()
    {
        const Clock::time_point now = Clock::now();
        if (m_launch.parallel && !m_helpersStarted && now - m_start > kSoloTime && m_next < m_blocks)
            startHelpers();
        const RunState& run = m_launch.run;
        if (!run.control.progress || now - m_lastProgress < kProgressInterval)
            return;
        m_lastProgress = now;
        const auto begun = static_cast<double>(std::clamp<std::int64_t>(m_next - 1, 0, m_blocks - 1));
        run.control.progress((m_launch.index + begun / static_cast<double>(m_blocks)) /
                             static_cast<double>(run.plan.launches.size()));
    }

    void startHelpers()
    {
        m_helpersStarted = true;
        try {
            for (std::size_t index = 1; index < m_workers.size(); ++index)
                m_helpers.emplace_back([this, index] { work(m_workers[index], false); });
        } catch (const std::system_error&) {
            // The threads that did start share the work.
        }
    }

    /// False if the block seems to wait for another.
    bool runToEnd(Block& block, bool keepsTime)
    {
        constexpr int kPatience = 100000;
        for (int waited = 0; waited < kPatience;) {
            const BlockStatus status = block.step();
            if (keepsTime)
                keepTime();
            if (status == BlockStatus::Finished || m_launch.shouldEnd())
                return true;
            waited += status != BlockStatus::Working ? 100 : block.polled ? 1 : 0;
            if (status == BlockStatus::Stuck)
                std::this_thread::yield();
        }
        return false;
    }

    void work(Worker& worker, bool keepsTime)
    {
        try {
            for (std::unique_ptr<Block> block; startNext(block, worker);) {
                if (!runToEnd(*block, keepsTime)) {
                    const std::lock_guard lock(m_mutex);
                    m_residents.push_back({std::move(block)});
                    return;
                }
            }
        } catch (...) {
            const std::lock_guard lock(m_mutex);
            m_failure = std::current_exception();
            m_launch.cancelled = true;
        }
    }

    /// Doubles the number of resident blocks, if there are more and there is room.
    bool admit()
    {
        const std::int64_t warps = (m_launch.launch.block.volume() + kLanes - 1) / kLanes;
        const auto room = static_cast<std::size_t>(std::min(kResidentBlocks, kResidentThreads / (warps * kLanes)));
        const std::size_t before = m_residents.size();
        while (m_residents.size() < std::clamp<std::size_t>(2 * before, 1, room) &&
               startNext(m_spare, m_workers.front(), before > 0))
            m_residents.push_back({std::move(m_spare)});
        return m_residents.size() > before;
    }

    /// Gives each resident block a step, and returns the liveliest status.
    BlockStatus round()
    {
        BlockStatus liveliest = BlockStatus::AtGridBarrier;
        for (Resident& resident : m_residents) {
            if (resident.status == BlockStatus::AtGridBarrier || m_launch.shouldEnd())
                continue;
            resident.status = resident.block->step();
            liveliest = std::min(liveliest, resident.status);
            if (resident.status == BlockStatus::Finished)
                m_spare = std::move(resident.block);
            else if (resident.status == BlockStatus::Working && resident.block->polled)
                ++m_busyPolls;
        }
        std::erase_if(m_residents, [](const Resident& resident) { return !resident.block; });
        return liveliest;
    }

    void passGridBarrier()
    {
        if (m_next < m_blocks) {
            reportOversizedGrid(*m_residents.front().block, static_cast<std::int64_t>(m_residents.size()));
            return;
        }
        for (Resident& resident : m_residents) {
            resident.block->release(Wait::Grid);
            resident.status = BlockStatus::Working;
        }
        if (!m_launch.checking)
            return;
        m_launch.order.barrier = ++m_launch.order.latest;
        for (Resident& resident : m_residents)
            resident.block->order.gridBarrier();
    }

    void takeTurns()
    {
        m_helpersStarted = true;
        constexpr int kBusyPollsBeforeAdmitting = 10000;
        for (int stuckRounds = 0; !m_launch.shouldEnd() && (!m_residents.empty() || admit());) {
            const BlockStatus status = round();
            keepTime();
            const bool waiting = status > BlockStatus::Working || m_busyPolls > kBusyPollsBeforeAdmitting;
            if (waiting || status == BlockStatus::Finished)
                m_busyPolls = 0;
            const bool admitted = waiting && admit();
            stuckRounds = status == BlockStatus::Stuck && !admitted ? stuckRounds + 1 : 0;
            if (status == BlockStatus::AtGridBarrier && !admitted && !m_launch.shouldEnd())
                passGridBarrier();
            if (stuckRounds > 2)
                hang();
        }
    }

    /// Unchecked, a kernel that spins for ever does so here too, until it is stopped.
    void hang()
    {
        const auto stuck = std::find_if(m_residents.begin(), m_residents.end(),
                                        [](const Resident& resident) { return resident.status == BlockStatus::Stuck; });
        if (m_launch.checking || !m_launch.run.control.stop)
            reportDeadlock(*stuck->block);
        else
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }

    LaunchState& m_launch;
    std::int64_t m_blocks;
    std::atomic<std::int64_t> m_next = 0;
    std::int64_t m_awaited = 0; ///< Blocks that a backward run has taken from the front of the grid.
    std::deque<Worker> m_workers;
    std::vector<Resident> m_residents;
    std::unique_ptr<Block> m_spare;
    int m_busyPolls = 0;
    Clock::time_point m_start = Clock::now();
    Clock::time_point m_lastProgress = m_start;
    bool m_helpersStarted = false;
    std::mutex m_mutex;
    std::exception_ptr m_failure;
    std::vector<std::jthread> m_helpers;
};
} // namespace

std::deque<Worker> runGrid(LaunchState& launch, std::int64_t blocks)
{
    return GridRunner(launch, blocks).run();
}
} // namespace ks::sim
