#include "core/sim/ops/host_call.h"

#include "core/sim/ops/lanes.h"

#include <cfenv>

namespace ks::sim {
const Instr* opHostCall(Warp& warp, const Instr* in)
{
    const auto& call = in->info<HostCall>();
    const auto pass = [&call](float value) { return call.flushToZero ? flushed(value) : value; };
    HostValues values{.single = call.results.front().rep == Rep::F32};
    if (call.rounding)
        std::fesetround(*call.rounding);
    forEachLane(warp.mask, [&](int lane) {
        for (std::size_t index = 0; index < call.operands.size(); ++index) {
            const Reg& operand = call.operands[index];
            if (operand.rep == Rep::F32)
                values.x[index] = pass(warp.lanes<float>(operand.at)[lane]);
            else if (operand.rep == Rep::F64)
                values.x[index] = warp.lanes<double>(operand.at)[lane];
            else
                values.n[index] = warp.integer(operand, lane);
        }
        call.function(values);
        for (std::size_t index = 0; index < call.results.size(); ++index) {
            const Reg& result = call.results[index];
            if (result.rep == Rep::F32)
                warp.lanes<float>(result.at)[lane] = pass(static_cast<float>(values.real[index]));
            else if (result.rep == Rep::F64)
                warp.lanes<double>(result.at)[lane] = values.real[index];
            else
                setLaneBits(warp.registers, result, lane, static_cast<std::uint64_t>(values.whole[index]));
        }
    });
    if (call.rounding)
        std::fesetround(FE_TONEAREST);
    return in + 1;
}
} // namespace ks::sim
