// The run that an estimate or a verdict is about.
#pragma once
#include "core/cost/card_model.h"

namespace ks::cost {
struct Subject {
    CardModel card;
    double milliseconds = 0; ///< As timed on a GPU; 0 if it was not.
    bool coldCache = false;
    /// Of the launch with the most threads.
    double blocks = 1;
    double blockThreads = 1;
    double residentBlocks = 1; ///< On one multiprocessor.
    double mostWarps = 64;     ///< Likewise, for any kernel.
    double launches = 1;
    double threads = 1;    ///< Of all the launches.
    double leastBytes = 0; ///< Each element moved once.
    int kernelLine = 0;
    bool isArrayFunction = false; ///< Its threads are not the user's to arrange.
    CheckReport counts;           ///< The simulator's. It has none for CUDA C++.

    /// Whether a pass finds the arrays in the L2, where the last one left them.
    [[nodiscard]] bool staysInL2() const { return !coldCache && leastBytes < 0.6 * card.l2Bytes; }
};
} // namespace ks::cost
