#include "core/device/device.h"

#include "core/base/codes.h"
#include "core/data/elements.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ks::device {
namespace {
void requireOfPlan(bool condition, const char* what)
{
    if (!condition)
        throw Error(Fault::Environment, codes::kBadPlan, fmt::format("the worker was sent a launch plan with {}", what),
                    "check that Kernelsmith and its worker are from the same release");
}

template <class T>
bool isIndexOf(int index, const std::vector<T>& items)
{
    return index >= 0 && index < std::ssize(items);
}

bool isValidElement(const ElementType& element)
{
    return isKnown(element.dtype) && element.size() >= 0;
}

void validateArgument(const LaunchPlan& plan, const ParameterAbi& parameter, const KernelArgument& argument)
{
    requireOfPlan(isValidElement(parameter.element) && parameter.passBy <= PassBy::Symbol, "an unknown type");
    if (parameter.passBy == PassBy::Value) {
        requireOfPlan(argument.buffer < 0 && std::ssize(argument.value) == parameter.element.size(),
                      "a scalar of the wrong size");
        return;
    }
    const ArrayLayout& layout = argument.layout;
    requireOfPlan(isIndexOf(argument.buffer, plan.buffers), "an argument that has no buffer");
    requireOfPlan(layout.shape.size() == layout.strides.size() &&
                      (parameter.passBy != PassBy::Array || std::ssize(layout.shape) == parameter.rank),
                  "a view of the wrong rank");
    requireOfPlan(
        data::staysWithin(layout, byteSize(plan.buffers[argument.buffer]) / std::max(parameter.element.size(), 1)),
        "a view that leaves its buffer");
}

void validateLaunch(const LaunchPlan& plan, const Launch& launch)
{
    requireOfPlan(isIndexOf(launch.program, plan.programs) &&
                      isIndexOf(launch.entry, plan.programs[launch.program].entries),
                  "an unknown kernel");
    const auto within = [](const Dim3& size, std::int64_t least, std::int64_t mostX, std::int64_t mostYz) {
        return std::min({size.x, size.y, size.z}) >= least && size.x <= mostX && std::max(size.y, size.z) <= mostYz;
    };
    requireOfPlan(within(launch.grid, 0, INT32_MAX, 65535) && within(launch.block, 1, 1024, 1024) &&
                      launch.sharedBytes >= 0 && launch.sharedBytes <= INT32_MAX,
                  "an impossible grid, block or shared size");
    const std::vector<ParameterAbi>& parameters = entryOf(plan, launch).parameters;
    requireOfPlan(parameters.size() == launch.arguments.size(), "the wrong number of arguments");
    for (std::size_t index = 0; index < parameters.size(); ++index)
        validateArgument(plan, parameters[index], launch.arguments[index]);
}
} // namespace

TimeLimit Job::limitKernelTime() const
{
    Diagnostic timeout{
        .code = codes::kTimeout,
        .message = fmt::format("the kernel was still running after {:g} s, so it was ended", options.timeoutSeconds),
        .help = "look for a loop that never ends, or raise the time limit (--timeout)"};
    if (!plan.launches.empty()) {
        timeout.file = plan.programs[plan.launches[0].program].sourcePath;
        timeout.span = entryOf(plan, plan.launches[0]).span;
    }
    return {supervisor, options.timeoutSeconds, std::move(timeout)};
}

std::int64_t byteSize(const Buffer& buffer)
{
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(elementCount(buffer.shape), buffer.element.size(), &bytes))
        throw Error(Fault::Input, codes::kBadShape, fmt::format("'{}' is too large for any machine", buffer.name));
    return bytes;
}

std::int64_t totalBytes(const std::vector<Buffer>& buffers)
{
    std::int64_t total = 0;
    for (const Buffer& buffer : buffers)
        total += std::min(byteSize(buffer), INT64_MAX - total);
    return total;
}

bool isCopiedIn(const Buffer& buffer)
{
    return !buffer.scratch && buffer.intent != Intent::Out;
}

bool isCopiedOut(const Buffer& buffer)
{
    return !buffer.scratch && buffer.intent != Intent::In;
}

const Entry& entryOf(const LaunchPlan& plan, const Launch& launch)
{
    return plan.programs[launch.program].entries[launch.entry];
}

std::vector<std::size_t> buffersToRestore(const LaunchPlan& plan)
{
    std::set<std::size_t> read;
    std::set<std::size_t> written;
    for (const Launch& launch : plan.launches) {
        for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
            const ParameterAbi& parameter = entryOf(plan, launch).parameters[index];
            const int buffer = launch.arguments[index].buffer;
            if (buffer >= 0 && parameter.read)
                read.insert(buffer);
            if (buffer >= 0 && parameter.written)
                written.insert(buffer);
        }
    }
    std::vector<std::size_t> result;
    for (const std::size_t buffer : written) {
        if (read.contains(buffer) && (plan.buffers[buffer].scratch || isCopiedIn(plan.buffers[buffer])))
            result.push_back(buffer);
    }
    return result;
}

std::vector<Transfer> plannedTransfers(const LaunchPlan& plan)
{
    std::vector<Transfer> transfers;
    for (const Buffer& buffer : plan.buffers) {
        const std::int64_t bytes = byteSize(buffer);
        if (!buffer.scratch)
            transfers.push_back({buffer.name, isCopiedIn(buffer) ? bytes : 0, isCopiedOut(buffer) ? bytes : 0});
    }
    return transfers;
}

void validatePlan(const LaunchPlan& plan)
{
    for (const Buffer& buffer : plan.buffers) {
        requireOfPlan(isValidElement(buffer.element) && buffer.contents <= Contents::Full &&
                          (buffer.fill.empty() || buffer.fill.size() == 2),
                      "an unknown type");
        (void)byteSize(buffer);
    }
    for (const Launch& launch : plan.launches)
        validateLaunch(plan, launch);
    for (const LaunchPlan& rival : plan.rivals) {
        validatePlan(rival);
        requireOfPlan(plan.programs.size() == 1 && rival.programs.size() == 1, "a rival with several programs");
        for (std::size_t i = 0; i < plan.buffers.size() && !plan.buffers[i].scratch; ++i)
            requireOfPlan(i < rival.buffers.size() && byteSize(rival.buffers[i]) == byteSize(plan.buffers[i]),
                          "a rival with other arrays");
    }
}
} // namespace ks::device
