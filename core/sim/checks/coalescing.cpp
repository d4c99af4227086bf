#include "core/sim/checks/coalescing.h"

#include <algorithm>
#include <array>

namespace ks::sim {
namespace {
/// Holds up to 64 numbers, and needs almost no clearing.
class SmallSet { // NOLINT(cppcoreguidelines-pro-type-member-init)
public:
    bool insert(std::int64_t number)
    {
        std::size_t slot = static_cast<std::uint64_t>(number) * 0x9E3779B97F4A7C15U >> 56;
        for (; m_places[slot] != 0; slot = (slot + 1) % m_places.size()) {
            if (m_numbers[m_places[slot]] == number)
                return false;
        }
        m_places[slot] = ++m_size;
        m_numbers[m_size] = number;
        return true;
    }
    [[nodiscard]] int size() const { return m_size; }

private:
    std::array<std::uint8_t, 256> m_places{};
    std::array<std::int64_t, 2 * kLanes + 1> m_numbers;
    std::uint8_t m_size = 0;
};
} // namespace

int countDistinctAddresses(const LaneAddresses& access)
{
    SmallSet addresses;
    forEachLane(access.lanes, [&](int lane) { addresses.insert(access.offsets[lane]); });
    return addresses.size();
}

SectorCount countSectors(const LaneAddresses& access)
{
    SmallSet sectors;
    forEachLane(access.lanes, [&](int lane) {
        const std::int64_t first = access.offsets[lane] / kSectorBytes;
        sectors.insert(first);
        if (const std::int64_t last = (access.offsets[lane] + access.bytes - 1) / kSectorBytes; last != first)
            sectors.insert(last);
    });
    return {sectors.size(), (countDistinctAddresses(access) * access.bytes + kSectorBytes - 1) / kSectorBytes};
}

std::vector<std::int64_t> sectorsFromFirst(const LaneAddresses& access)
{
    const std::int64_t first = access.offsets[firstLane(access.lanes)] / kSectorBytes;
    std::vector<std::int64_t> sectors;
    sectors.reserve(kLanes);
    forEachLane(access.lanes, [&](int lane) { sectors.push_back(access.offsets[lane] / kSectorBytes - first); });
    std::sort(sectors.begin(), sectors.end());
    sectors.erase(std::unique(sectors.begin(), sectors.end()), sectors.end());
    return sectors;
}

int countBankConflicts(const LaneAddresses& access)
{
    // One pass serves 128 bytes, so wide accesses go half or a quarter of a warp at a time.
    const int width = std::max(access.bytes, kBankBytes);
    const int lanesInPass = kBanks * kBankBytes / width;
    const int shift = std::countr_zero(static_cast<unsigned>(width));
    int conflicts = 0;
    for (int first = 0; first < kLanes; first += lanesInPass) {
        SmallSet words;
        std::array<std::uint8_t, kBanks> queues{};
        int longest = 1;
        forEachLane(access.lanes & (kAllLanes >> (kLanes - lanesInPass) << first), [&](int lane) {
            if (const std::int64_t word = access.offsets[lane] >> shift; words.insert(word))
                longest = std::max<int>(longest, ++queues[word & (lanesInPass - 1)]);
        });
        conflicts += longest - 1;
    }
    return conflicts;
}
} // namespace ks::sim
