// estimateCycles: what a schedule would ask of the card. It always takes the model's default card. Others have much the
// same proportions, and using one keeps a default schedule, and so its rounding, the same everywhere.
#include "core/cost/card_model.h"
#include "core/passes/nest/apply.h"
#include "core/passes/nest/placement.h"
#include "core/passes/nest/work.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ks::passes::nest {
namespace {
constexpr cost::CardModel kCard;
constexpr int kSector = 32;
constexpr int kLine = 128;

/// `count` places, `stride` bytes apart.
struct Spread {
    std::int64_t stride = 0;
    std::int64_t count = 1;
};

struct Footprint {
    double pieces = 1;
    std::int64_t bytes = 0; ///< Of each contiguous piece.
    [[nodiscard]] double granules(int size) const { return pieces * static_cast<double>(divideUp(bytes, size)); }
};

/// Places that are no more than `gap` bytes apart count as one piece.
Footprint footprintOf(std::vector<Spread> spreads, std::int64_t bytes, int gap)
{
    std::ranges::sort(spreads, {}, &Spread::stride);
    Footprint footprint{1, bytes};
    for (const Spread& spread : spreads) {
        if (spread.stride <= std::max<std::int64_t>(footprint.bytes, gap))
            footprint.bytes += spread.stride * (spread.count - 1);
        else
            footprint.pieces *= static_cast<double>(spread.count);
    }
    return footprint;
}

class Estimator {
public:
    Estimator(const Work& work, const Schedule& schedule)
        : m_work(work), m_schedule(schedule), m_team(schedule.along(kLoopsAxis)), m_threads(schedule.threads()),
          m_points(schedule.points()), m_shares(m_team.threads > 1 || schedule.split > 1 || schedule.gather)
    {
    }

    std::optional<double> run()
    {
        if (!place())
            return std::nullopt;
        for (const Stretch& stretch : m_work.stretches)
            count(stretch);
        if (m_sharedBytes > kMostSharedBytes || m_code > 12000 || (m_schedule.tile > 0 && m_sharedBytes == 0))
            return std::nullopt;
        const double warps =
            std::ceil(static_cast<double>(m_work.blockThreads > 0 ? m_work.blockThreads : m_threads) / kWarp);
        const double registers = 22 + std::max(m_registers, 2 * m_kept);
        if (registers > 230 || registers * warps * kWarp > 65536)
            return std::nullopt;
        const double resident =
            std::floor(std::min({64 / warps, 32.0, 65536 / (registers * warps * kWarp),
                                 200e3 / static_cast<double>(m_sharedBytes + m_work.privateBytes + 1024)}));
        double memoryBytes = m_rereadBytes;
        for (const auto& [array, bytes] : m_memoryBytes)
            memoryBytes += bytes;
        const cost::Cycles cycles = cost::cyclesFor(kCard, {.blocks = m_blocks,
                                                            .warps = warps,
                                                            .resident = resident,
                                                            .instructions = m_instructions,
                                                            .wavefronts = m_wavefronts,
                                                            .waits = m_waits,
                                                            .slowed = 1 + m_edges * std::min(m_points - 1, 4),
                                                            .l2Bytes = m_l2Bytes,
                                                            .memoryBytes = memoryBytes,
                                                            .queuedAtomics = m_queuedAtomics});
        // Other things being equal, smaller threads leave a shorter tail at the end of the launch.
        return cycles.total() * (1 + 0.01 * std::log2(m_points * m_team.perThread())) + m_launches * kCard.launchCycles;
    }

private:
    struct Side {
        AxisSchedule share;
        std::int64_t extent = 1;
        int lanes = 1; ///< Of one warp.
    };

    bool place()
    {
        const bool together = m_shares || m_schedule.tile > 0;
        std::map<std::string_view, int> lanes;
        int before = 1;
        for (const AxisSchedule& share : m_schedule.axes) {
            lanes[share.name] = std::clamp((kWarp + before - 1) / before, 1, share.threads);
            before *= share.threads;
            if (m_shares && !std::has_single_bit(static_cast<unsigned>(share.threads)))
                return false;
        }
        m_blocks = m_schedule.split;
        for (const Axis& axis : m_work.axes) {
            const Side& side = m_sides.emplace_back(
                Side{m_schedule.along(axis.name), axis.points.count(), std::max(lanes[axis.name], 1)});
            const bool ragged = isRagged(axis.points, side.share.perBlock());
            if (side.share.perThread() > side.extent || (ragged && together && !m_work.mayRepeatPoints))
                return false;
            m_blocks *= static_cast<double>(tileCount(axis.points, side.share.perBlock()));
            const std::int64_t slow = side.share.groups > 1                   ? axis.points.high % side.share.perBlock()
                                      : isRagged(axis.points, side.share.run) ? side.share.run * side.lanes
                                                                              : 0;
            m_edges += together ? 0 : std::min(static_cast<double>(slow) / static_cast<double>(side.extent), 1.0);
        }
        m_sides.push_back({m_team, 1, std::max(lanes[kLoopsAxis], 1)});
        const auto takesTeam = [this](const Stretch& stretch) {
            return (m_shares ? stretch.shared : stretch.unrolls) &&
                   stretch.rounds.count() > m_team.perBlock() * m_schedule.split / 2;
        };
        return m_threads <= 1024 && m_points * m_team.perThread() <= 128 && m_blocks <= INT32_MAX &&
               (!m_work.solitary || m_points == 1) && (m_schedule.split == 1 || m_work.splits) &&
               (!m_shares || (m_threads >= kWarp && (!m_work.nested || keepsTeamsApart(m_schedule)))) &&
               (m_work.blockThreads == 0 || m_threads == 1) && (m_schedule.tile == 0 || m_team.perBlock() == 1) &&
               ((!m_shares && m_team.perThread() == 1) || std::ranges::any_of(m_work.stretches, takesTeam));
    }

    void count(const Stretch& stretch)
    {
        const bool tiled = stretch.tiled && m_schedule.tile > 0;
        const bool teamed = m_shares ? stretch.shared : stretch.unrolls && m_schedule.tile == 0;
        Side& loop = m_sides.back();
        loop.share = teamed ? m_team : AxisSchedule();
        loop.extent = stretch.rounds.count();
        const int depth = tiled && stretch.isLoop ? m_schedule.tile : 1;
        const auto chunks = static_cast<double>(
            divideUp(tileCount(stretch.rounds, loop.share.perBlock()), teamed ? m_schedule.split : 1));
        const double arithmetic =
            stretch.instructions * m_points * loop.share.perThread() * (stretch.scans > 0 ? 2 : 1);
        m_instructions += chunks * (arithmetic + (tiled ? 20.0 / depth : 3));
        m_code += arithmetic * std::min(depth, 32);
        double held = 0;
        m_passes = stretch.scans > 0 && m_schedule.split > 1 ? 2 : 1;
        m_keeps = stretch.isLoop && teamed && chunks == 1 && m_schedule.split == 1;
        for (const Stream& stream : stretch.streams)
            held += count(stream, chunks, tiled && (stream.tiled || isTransposed(stream, stretch)) ? depth : 0);
        m_registers = std::max(m_registers, std::min(held, 72.0) + (stretch.isLoop ? 1.2 : 0.3) * m_points);
        if (depth > loop.extent)
            m_code = HUGE_VAL;
        // The compiler unrolls a plain loop a little by itself, and a tile's loads overlap the arithmetic.
        const double overlap = tiled ? depth * 1.5 : stretch.isLoop && loop.share.perThread() == 1 ? 2 : 1;
        m_waits += held > 0 ? chunks / overlap : 0;
        m_waits += static_cast<double>(loop.extent % depth);
        if (!m_shares || !stretch.shared)
            return;
        const double steps = std::log2(m_team.threads) + 1;
        const int warps = m_team.threads / loop.lanes;
        const double exchanges =
            m_points * (stretch.totals * steps + stretch.scans * chunks * m_team.groups * (steps + warps));
        m_instructions += 3 * exchanges;
        m_wavefronts += exchanges;
        m_waits +=
            (warps > 1 ? 0.5 : 0.2) * (stretch.totals > 0 ? 1 : 0) + (warps > 1 ? 0.5 : 0.2) * chunks * stretch.scans;
        m_code += 3 * m_points * steps * (stretch.totals + stretch.scans * m_team.groups);
        if (m_schedule.split > 1 && !m_work.gathered) {
            const double reads = static_cast<double>(m_schedule.split) / m_team.threads;
            m_launches += stretch.totals + stretch.scans > 0 ? 1 + reads / 16 : 0;
            m_instructions += stretch.scans > 0 ? reads * 4 : 0;
        }
    }

    /// Outside a loop, tiles hold the operands that do not follow memory along the first axis.
    [[nodiscard]] bool isTransposed(const Stream& stream, const Stretch& stretch) const
    {
        const auto first = std::ranges::find(m_work.axes, m_schedule.axes[0].name, &Axis::name) - m_work.axes.begin();
        return !stretch.isLoop && !stream.writes() && !stream.irregular &&
               std::ranges::any_of(stream.strides,
                                   [&](std::int64_t stride) { return stride != 0 && stride < stream.strides[first]; });
    }

    /// `depth` is 0 unless the stream goes through a tile. Returns the registers that its loads take.
    double count(const Stream& stream, double chunks, int depth)
    {
        const double times = chunks * stream.repeats;
        const double warps = std::ceil(static_cast<double>(m_threads) / kWarp);
        if (stream.irregular || stream.kind == Touch::Kind::Atomic)
            return countScattered(stream, times, warps);
        const bool again = !stream.writes() && m_sides.back().extent > 1 && !m_walked.insert(stream.array).second;
        std::vector<Spread> ofThread;
        std::vector<Spread> ofWarp;
        std::vector<Spread> ofBlock;
        std::int64_t steps = 0; // Its lowest bit is the alignment of every piece that a thread has.
        auto values = static_cast<double>(stream.width);
        double separately = stream.accesses;
        double all = static_cast<double>(stream.width) * stream.repeats;
        for (std::size_t i = 0; i < m_sides.size(); ++i) {
            const Side& side = m_sides[i];
            const std::int64_t stride = stream.strides[i] * stream.bytes;
            const bool isLoop = i + 1 == m_sides.size();
            if (stride == 0) {
                separately *= stream.writes() ? side.share.perThread() : 1;
                continue;
            }
            values *= static_cast<double>((side.share.run + stream.halos[i]) * side.share.groups);
            separately *= side.share.perThread();
            all *= static_cast<double>(side.extent);
            ofThread.push_back({stride, side.share.run});
            if (side.extent > side.share.run)
                steps |= stride * side.share.run;
            ofWarp.push_back({stride * side.share.run, std::min(side.lanes, side.share.threads)});
            ofBlock.push_back(
                {stride, std::min<std::int64_t>(isLoop && depth > 0 ? depth : side.share.perBlock(), side.extent) +
                             stream.halos[i]});
        }
        values = std::min(values, separately);
        const std::int64_t contiguous = footprintOf(ofThread, stream.width * stream.bytes, 0).bytes;
        int access = stream.widest;
        for (const Spread& spread : ofThread)
            steps |= spread.stride >= contiguous && spread.count > 1 ? spread.stride : 0;
        while (access > stream.bytes && (contiguous < access || steps % access != 0))
            access /= 2;
        const Footprint block = footprintOf(ofBlock, stream.width * stream.bytes, kSector);
        // Device memory is opened a page at a time, so short pieces waste some of its time.
        const auto piece = static_cast<double>(block.bytes);
        const double bytes = std::min(all * stream.bytes, stream.arrayBytes);
        const double moved =
            bytes * (1 + (bytes > 30e6 ? std::min(14 / piece, 1.0) : 0)) * (stream.writes() ? 1 : m_passes);
        if (again && m_keeps) {
            m_kept = std::max(m_kept, values * stream.bytes / 4);
            return 0;
        }
        // A later loop finds the array in the L2 only if the blocks that run at once have little of it between them.
        const double atOnce =
            m_schedule.split > 1
                ? bytes
                : bytes * std::min(kCard.multiprocessors * std::max(1280 / m_threads, 1) / m_blocks, 1.0);
        m_rereadBytes += again ? moved * std::clamp((atOnce - 16e6) / 40e6, 0.0, 1.0) : 0;
        double& memory = m_memoryBytes[{stream.array, stream.writes()}];
        memory = std::max(memory, moved);
        if (depth > 0)
            return countTiled(stream, times, depth, block);
        const double instructions = std::ceil(values * stream.bytes / access);
        const double sectors = footprintOf(ofWarp, access, kSector).granules(kSector);
        m_instructions += times * instructions * 1.3;
        m_code += instructions * 2;
        m_wavefronts += times * instructions *
                        std::max({footprintOf(ofWarp, access, kLine).granules(kLine), access / 8.0,
                                  stream.writes() ? sectors / 2 : 1});
        // Rounds that use the same sector mostly find it still in the L1.
        const std::int64_t perChunk = stream.strides.back() * stream.bytes * m_sides.back().share.perBlock();
        const double kept = stream.repeats > 1                      ? 1 / std::min(stream.repeats, 8.0)
                            : perChunk > 0 && block.bytes < kSector ? std::sqrt(piece / kSector)
                                                                    : 1;
        m_l2Bytes +=
            times * kSector * (stream.writes() ? instructions * sectors * warps : block.granules(kSector) * kept);
        return stream.writes() ? 0 : values * stream.bytes / 4;
    }

    double countTiled(const Stream& stream, double times, int depth, const Footprint& block)
    {
        double elements = depth;
        double values = stream.accesses;
        double distinct = 1;
        int run = 0;
        double conflicts = 0; // A run that takes two accesses leaves gaps between those of neighbouring threads.
        for (std::size_t i = 0; i + 1 < m_sides.size(); ++i) {
            if (stream.strides[i] == 0)
                continue;
            const AxisSchedule& share = m_sides[i].share;
            elements *= share.perBlock();
            values *= share.perThread();
            distinct *= m_sides[i].lanes;
            conflicts += m_sides[i].lanes > 4 && share.run * stream.bytes > kWidestAccess ? 1 : 0;
            run = run == 0 && share.perBlock() > 1 ? std::min(share.run, kWidestAccess / stream.bytes) : run;
        }
        const double reads = values / std::max(run, 1);
        const double copied = stream.accesses * elements / m_threads;
        m_sharedBytes += std::llround(stream.accesses * (elements + 4 * depth) * stream.bytes * (depth > 1 ? 2 : 1));
        m_instructions += times * (reads + 2 * copied / depth);
        m_wavefronts +=
            times *
            (reads * (conflicts + std::max({1.0, distinct * run * stream.bytes / kLine, run * stream.bytes / 8.0})) +
             (1.5 * copied + block.granules(kLine) * kWarp / m_threads) / depth);
        m_l2Bytes += times / depth * block.granules(kSector) * kSector;
        m_code += copied * 3;
        return (copied + 2 * values) * stream.bytes / 4;
    }

    double countScattered(const Stream& stream, double times, double warps)
    {
        const double own = stream.accesses * m_points * m_sides.back().share.perThread();
        const double lines = std::min(stream.arrayBytes / kLine + 1, 16.0);
        m_instructions += times * own * 3;
        m_code += own * 4;
        m_wavefronts += times * own * (stream.inBlock ? 4 : lines);
        const double elements = stream.arrayBytes / stream.bytes;
        // Between a team's loops, only its first thread makes an update.
        const double updaters = m_shares && m_sides.back().share.threads == 1 ? m_threads / m_team.threads : m_threads;
        const double updates =
            stream.inBlock ? elements : times * updaters * (m_work.blockThreads > 0 && m_schedule.regroup ? 1 : own);
        if (stream.kind == Touch::Kind::Atomic)
            m_queuedAtomics += m_blocks * updates / std::clamp(elements / 12, 1.0, 200.0);
        else if (stream.arrayBytes > 100e3)
            m_l2Bytes += times * own * warps * lines * kSector;
        return stream.writes() ? 0 : own;
    }

    const Work& m_work;
    const Schedule& m_schedule;
    AxisSchedule m_team;
    int m_threads;
    int m_points;
    bool m_shares;
    std::vector<Side> m_sides; ///< Each axis, and then the loop that is being counted.
    double m_blocks = 1;
    double m_edges = 0; ///< The share of the points that are taken one by one.
    double m_launches = 1;
    std::set<int> m_walked; ///< The arrays that a loop has read.
    // Of the loop that is being counted.
    int m_passes = 1;
    bool m_keeps = false; ///< A thread has all of its rounds at once, so it keeps what an earlier loop loaded.
    double m_code = 0;    ///< Instructions, as a measure of the time to compile.

    // For each warp.
    double m_instructions = 25;
    double m_wavefronts = 0;
    double m_waits = 0.4;
    double m_registers = 0;
    double m_kept = 0; ///< Registers that carry values from one loop to the next.
    // For each block.
    double m_l2Bytes = 0;
    std::int64_t m_sharedBytes = 0;
    // For the launch.
    std::map<std::pair<int, bool>, double> m_memoryBytes; ///< By array, and whether they are written.
    double m_rereadBytes = 0;
    double m_queuedAtomics = 0;
};
} // namespace

std::optional<double> estimateCycles(const Work& work, const Schedule& schedule)
{
    return Estimator(work, schedule).run();
}
} // namespace ks::passes::nest
