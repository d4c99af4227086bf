#pragma once
#include "core/model/check_report.h"

namespace ks::sim {
/// One load, store or atomic of the source: its counts, and what a cure for its waste depends on.
struct CountedAccess {
    LineCost cost;
    WarpPicture picture; ///< Of its worst warp.
    int worstWaste = -1;
    Dim3 grid;
    Dim3 block;
    DType dtype = DType::F32;
    bool combines = false; ///< An atomic whose operands could be combined first, unlike those of a lock.

    // Of the whole array.
    std::int64_t arrayBytes = 0;
    std::int64_t rowBytes = 0; ///< Along the contiguous axis; 0 if that is the only one.
    Order order = Order::C;
    bool isRecord = false;
};

struct CountedLine {
    LineCost cost;
    std::map<std::tuple<int, int, int>, CountedAccess> accesses; ///< By program, entry and Access::id.
    double wideDivisions = 0;                                    ///< As in a Tally, for the average thread.
    double wideRemainders = 0;
};

/// The lines of the opened file. Each that wastes something gets one sentence: its worst waste, and a cure that suits
/// the rest of the kernel. Waste with no such cure gets none.
[[nodiscard]] std::vector<LineCost> advise(const std::map<int, CountedLine>& lines);
} // namespace ks::sim
