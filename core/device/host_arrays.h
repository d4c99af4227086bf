// The host's side of a run: inputs, which stay resident from run to run, and the last run's results.
#pragma once
#include "core/model/run_report.h"

#include <list>

namespace ks::device {
/// Equal for two buffers exactly when their host copies start out equal.
[[nodiscard]] std::string inputKey(const Buffer& buffer);

class HostArrays {
public:
    using Shared = std::shared_ptr<const HostArray>;

    /// Inputs that the current run does not use are kept up to `spareBytes`.
    explicit HostArrays(std::int64_t spareBytes) : m_spareBytes(spareBytes) {}

    [[nodiscard]] bool isResident(const Buffer& buffer) const;
    /// Takes the contents of a file input. Throws Error if they do not fit its shape.
    void supply(const Buffer& buffer, Bytes bytes);

    /// Forgets the last run. Throws Error if the host copies and `extraBytes` will not fit in memory.
    void begin(const std::vector<Buffer>& buffers, std::int64_t extraBytes = 0);
    void forgetRun();
    /// A recipe is made on first use.
    [[nodiscard]] Shared before(std::size_t buffer);
    /// Where the device copies a buffer back to.
    [[nodiscard]] HostArray& result(std::size_t buffer);
    /// The results are complete, and may be fetched.
    void finish() { m_finished = true; }

    /// An array that was not copied back is unchanged. Throws Error if there is no such array.
    [[nodiscard]] Shared fetch(int buffer, Stage stage);

private:
    struct Resident {
        std::string key;
        Shared array;
    };
    void evict(std::size_t keep, std::int64_t spareBytes);

    std::int64_t m_spareBytes;
    std::list<Resident> m_resident; ///< Most recently used first.
    std::vector<Buffer> m_buffers;
    std::vector<std::shared_ptr<HostArray>> m_results;
    bool m_finished = false;
};
} // namespace ks::device
