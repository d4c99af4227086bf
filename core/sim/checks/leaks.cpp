// Arrays that a kernel allocates and never frees.
#include "core/base/codes.h"
#include "core/sim/checks/wording.h"
#include "core/sim/run/block.h"

#include <fmt/format.h>

namespace ks::sim {
namespace {
constexpr Problem kLeak{codes::kLeak, Topic::Leak};

void reportLeaks(Block& block)
{
    for (const HeapBlock& memory : block.heap) {
        if (memory.references == 0 || block.launch.faulted)
            continue;
        if (Finding* finding = addFinding(block, kLeak, *memory.site)) {
            finding->diagnostic.message =
                fmt::format("{} never frees the {} bytes that it allocates here",
                            threadName(block.launch, block.index, memory.thread), memory.bytes.size());
            finding->diagnostic.help =
                "a thread that ends at an assert or a raise keeps its arrays: test before allocating";
        }
    }
}
} // namespace

Checker leakChecker()
{
    return {.atBlockEnd = reportLeaks};
}
} // namespace ks::sim
