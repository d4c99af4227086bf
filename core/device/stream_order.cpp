#include "core/device/stream_order.h"

#include "core/device/device.h"

#include <set>

namespace ks::device {
std::vector<std::vector<std::size_t>> crossStreamWaits(const LaunchPlan& plan)
{
    struct Users {
        std::optional<std::size_t> writer;
        std::map<int, std::size_t> readers; ///< The last on each stream, since the writer.
    };
    std::vector<Users> users(plan.buffers.size());
    std::vector<std::vector<std::size_t>> waits(plan.launches.size());
    for (std::size_t index = 0; index < plan.launches.size(); ++index) {
        const Launch& launch = plan.launches[index];
        std::set<std::size_t> earlier;
        for (std::size_t position = 0; position < launch.arguments.size() && launch.grid.volume() > 0; ++position) {
            if (launch.arguments[position].buffer < 0)
                continue;
            Users& buffer = users[launch.arguments[position].buffer];
            if (buffer.writer)
                earlier.insert(*buffer.writer);
            if (!entryOf(plan, launch).parameters[position].written) {
                buffer.readers[launch.stream] = index;
                continue;
            }
            for (const auto& [stream, reader] : buffer.readers)
                earlier.insert(reader);
            buffer = {index, {}};
        }
        for (const std::size_t other : earlier) {
            if (plan.launches[other].stream != launch.stream)
                waits[index].push_back(other);
        }
    }
    return waits;
}
} // namespace ks::device
