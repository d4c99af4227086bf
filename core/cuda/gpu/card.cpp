#include "core/cuda/gpu/card.h"

#include "core/cuda/compile/text.h"

#include <algorithm>
#include <array>
#include <utility>

namespace ks::cuda {
Card::Card(int ordinal)
{
    require(driver().deviceGet(&m_device, ordinal), "open the GPU");
    require(driver().contextRetain(&m_context, m_device), "open the GPU");
    activate();
    (void)stream(0);
}

void Card::activate() const
{
    require(driver().contextSetCurrent(m_context), "open the GPU");
}

int Card::attribute(DeviceAttribute which) const
{
    int value = 0;
    require(driver().deviceAttribute(&value, which, m_device), "describe the GPU");
    return value;
}

std::string Card::busId() const
{
    std::array<char, 64> id{};
    driver().deviceBusId(id.data(), id.size() - 1, m_device);
    return id.data();
}

StreamHandle Card::stream(int number)
{
    Stream& stream = m_streams[number];
    if (!stream)
        stream = makeStream();
    return stream.get();
}

void Card::provideFor(std::string_view ptx)
{
    // If either is refused, the driver's smaller default stays in force.
    if (containsWord(ptx, "vprintf") && !std::exchange(m_hasPrintBuffer, true))
        driver().contextSetLimit(ContextLimit::PrintfBytes, std::size_t{32} << 20);
    if (containsWord(ptx, "malloc") && !std::exchange(m_hasHeap, true))
        driver().contextSetLimit(ContextLimit::HeapBytes, std::min<std::int64_t>(freeDeviceBytes() / 8, 1 << 30));
}
} // namespace ks::cuda
