#include "core/device/host_arrays.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/base/wire.h"
#include "core/data/arguments.h"
#include "core/data/elements.h"
#include "core/data/memory.h"
#include "core/device/device.h"
#include "core/device/host_memory.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ks::device {
std::string inputKey(const Buffer& buffer)
{
    Buffer recipe{.element = buffer.element,
                  .shape = buffer.shape,
                  .order = buffer.order,
                  .contents = buffer.contents,
                  .fill = buffer.fill};
    if (buffer.contents == Contents::File) {
        recipe.dataHash = buffer.dataHash;
    } else if (buffer.contents >= Contents::Uniform) {
        recipe.name = buffer.name;
        recipe.seed = buffer.seed;
    }
    return contentHash(wire::encode(recipe));
}

bool HostArrays::isResident(const Buffer& buffer) const
{
    const std::string key = inputKey(buffer);
    return std::any_of(m_resident.begin(), m_resident.end(), [&](const Resident& item) { return item.key == key; });
}

void HostArrays::supply(const Buffer& buffer, Bytes bytes)
{
    if (!isKnown(buffer.element.dtype) || std::ssize(bytes) != byteSize(buffer))
        throw Error(Fault::Environment, codes::kProtocol, fmt::format("'{}' arrived with the wrong size", buffer.name));
    auto array = std::make_shared<HostArray>(HostArray{buffer.element, buffer.shape, buffer.order, std::move(bytes)});
    m_resident.push_front({inputKey(buffer), std::move(array)});
}

void HostArrays::forgetRun()
{
    m_buffers.clear();
    m_results.clear();
    m_finished = false;
}

void HostArrays::begin(const std::vector<Buffer>& buffers, std::int64_t extraBytes)
{
    forgetRun();
    std::set<std::string> used;
    std::int64_t needed = extraBytes;
    const auto need = [&](std::int64_t bytes) { needed += std::min(bytes, INT64_MAX - needed); };
    for (const Buffer& buffer : buffers) {
        if (used.insert(inputKey(buffer)).second && isCopiedIn(buffer) && !isResident(buffer))
            need(byteSize(buffer));
        if (isCopiedOut(buffer))
            need(byteSize(buffer));
    }
    const auto unused = std::stable_partition(m_resident.begin(), m_resident.end(),
                                              [&](const Resident& item) { return used.contains(item.key); });
    const auto keep = static_cast<std::size_t>(std::distance(m_resident.begin(), unused));
    evict(keep, needed > m_spareBytes && needed > data::availableMemory() ? 0 : m_spareBytes);
    requireHostMemory(needed, "this run's arrays");
    m_buffers = buffers;
    m_results.resize(buffers.size());
}

void HostArrays::evict(std::size_t keep, std::int64_t spareBytes)
{
    constexpr std::size_t kMostSpareArrays = 64;
    auto item = std::next(m_resident.begin(), static_cast<std::ptrdiff_t>(keep));
    for (std::size_t count = 0; item != m_resident.end() && count < kMostSpareArrays; ++item, ++count) {
        spareBytes -= std::ssize(item->array->data);
        if (spareBytes < 0)
            break;
    }
    m_resident.erase(item, m_resident.end());
}

HostArrays::Shared HostArrays::before(std::size_t buffer)
{
    const Buffer& recipe = m_buffers.at(buffer);
    std::string key = inputKey(recipe);
    for (const Resident& item : m_resident) {
        if (item.key == key)
            return item.array;
    }
    if (recipe.contents == Contents::File && !recipe.data)
        throw Error(Fault::Usage, codes::kNoResults,
                    fmt::format("'{}' is marked Out, so its file was not read", recipe.name));
    m_resident.push_front({std::move(key), data::materialise(recipe)});
    return m_resident.front().array;
}

HostArray& HostArrays::result(std::size_t buffer)
{
    const Buffer& recipe = m_buffers.at(buffer);
    if (!m_results[buffer])
        m_results[buffer] =
            std::make_shared<HostArray>(data::allocateArray(recipe.element, recipe.shape, recipe.order));
    return *m_results[buffer];
}

HostArrays::Shared HostArrays::fetch(int buffer, Stage stage)
{
    if (m_buffers.empty() || (stage == Stage::After && !m_finished))
        throw Error(Fault::Usage, codes::kNoResults, "the worker holds no results", "run the kernel again");
    if (buffer < 0 || buffer >= std::ssize(m_buffers) || m_buffers[buffer].scratch)
        throw Error(Fault::Usage, codes::kNoResults, fmt::format("the last run has no array number {}", buffer));
    if (stage == Stage::After && m_results[buffer])
        return m_results[buffer];
    return before(buffer);
}
} // namespace ks::device
