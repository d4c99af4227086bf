#include "core/cuda/gpu/restorer.h"

namespace ks::cuda {
Restorer::Restorer(const Card& card, const device::Job& job, StreamHandle stream)
    : m_job(job), m_stream(stream), m_flushBytes(std::int64_t{2} * card.attribute(DeviceAttribute::L2Bytes))
{
    for (const std::size_t buffer : device::buffersToRestore(job.plan)) {
        Array array{buffer, device::byteSize(job.plan.buffers[buffer])};
        if (array.bytes == 0)
            continue;
        if (!job.plan.buffers[buffer].scratch)
            array.pristine = tryAllocate(array.bytes);
        if (array.pristine)
            upload(array, *array.pristine);
        m_arrays.push_back(std::move(array));
    }
}

bool Restorer::makeCold()
{
    m_flush = tryAllocate(m_flushBytes);
    return m_flush != nullptr;
}

void Restorer::upload(const Array& array, Address target) const
{
    require(driver().copyToDevice(target, m_job.arrays.before(array.buffer)->data.data(), array.bytes, m_stream),
            "restore an array");
}

void Restorer::restore(std::span<const Address> addresses) const
{
    for (const Array& array : m_arrays) {
        const Address target = addresses[array.buffer];
        if (array.pristine)
            require(driver().copyOnDevice(target, *array.pristine, array.bytes, m_stream), "restore an array");
        else if (m_job.plan.buffers[array.buffer].scratch)
            require(driver().fill(target, 0, array.bytes, m_stream), "restore an array");
        else
            upload(array, target);
    }
}

void Restorer::flushIfCold() const
{
    if (m_flush)
        require(driver().fill(*m_flush, 0, m_flushBytes, m_stream), "flush the L2");
}
} // namespace ks::cuda
