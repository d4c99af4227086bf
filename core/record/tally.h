// Running totals of a recording's events. They take no more memory as the events go on.
#pragma once
#include "core/record/recording.h"

namespace ks::record {
class Tally {
public:
    void add(const RecordedEvent& event);
    /// The time to assume for a launch that was not timed.
    [[nodiscard]] double typicalMilliseconds(int specialisation) const;
    /// Fills in the totals of a recording that has its specialisations and sites.
    void fill(Recording& recording) const;

private:
    struct Launches {
        std::int64_t count = 0;
        std::int64_t timed = 0;
        double milliseconds = 0; ///< Of those that were timed.
        double first = 0;
    };
    struct Site {
        std::int64_t launches = 0;
        CopyTotal sent; ///< Host arrays that a launch was given.
        CopyTotal fetched;
        CopyTotal unchanged;
        CopyTotal repeated;
        CopyTotal returned;
    };

    void rankKernels(Recording& recording) const;
    void findNeedlessCopies(Recording& recording) const;

    std::map<int, Launches> m_launches;
    std::map<int, Site> m_sites;
    CopyTotal m_toDevice;
    CopyTotal m_toHost;
    std::int64_t m_liveBytes = 0;
    std::int64_t m_peakBytes = 0;
};

/// For each specialisation: its name, with "#2" and so on if an earlier one has that name.
[[nodiscard]] std::vector<std::string> selectorsOf(const std::vector<RecordedSpecialisation>& specialisations);
/// It stops at the ends of int64's range, since a session's numbers may be anything.
[[nodiscard]] std::int64_t addBytes(std::int64_t total, std::int64_t change);
} // namespace ks::record
