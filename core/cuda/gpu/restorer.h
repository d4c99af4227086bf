// Putting a run's arrays back, so that each pass over its launches finds them as the first did.
#pragma once
#include "core/cuda/gpu/card.h"
#include "core/device/device.h"

#include <span>

namespace ks::cuda {
class Restorer {
public:
    /// One that the launches both read and change.
    struct Array {
        std::size_t buffer = 0;
        std::int64_t bytes = 0;
        DeviceBlock
            pristine; ///< Null for scratch, which is zeroed, and when the GPU has no room, so the host supplies it.
    };

    Restorer(const Card& card, const device::Job& job, StreamHandle stream);

    [[nodiscard]] const std::vector<Array>& arrays() const { return m_arrays; }
    /// False if the GPU has no room for the array that displaces the L2's contents.
    bool makeCold();

    // These queue their work on the stream.

    /// `addresses` has one for each of the plan's buffers.
    void restore(std::span<const Address> addresses) const;
    void flushIfCold() const;

private:
    void upload(const Array& array, Address target) const;

    const device::Job& m_job;
    StreamHandle m_stream;
    std::vector<Array> m_arrays;
    std::int64_t m_flushBytes;
    DeviceBlock m_flush;
};
} // namespace ks::cuda
