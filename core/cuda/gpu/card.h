// One GPU's context, and what outlives a run on it.
#pragma once
#include "core/cuda/gpu/objects.h"
#include "core/model/run_report.h"

namespace ks::cuda {
class Card {
public:
    /// Creates the context. Throws Error.
    explicit Card(int ordinal);

    /// Makes it the calling thread's.
    void activate() const;
    [[nodiscard]] int ordinal() const { return m_device; }
    [[nodiscard]] ContextHandle context() const { return m_context; }
    [[nodiscard]] int attribute(DeviceAttribute which) const;
    [[nodiscard]] std::string busId() const;
    /// Made on first use.
    [[nodiscard]] StreamHandle stream(int number);
    /// Enlarges the print buffer and the heap if the code uses them, which must precede its first launch.
    void provideFor(std::string_view ptx);

private:
    int m_device = 0;
    ContextHandle m_context = nullptr;
    std::map<int, Stream> m_streams;
    bool m_hasPrintBuffer = false;
    bool m_hasHeap = false;
};
} // namespace ks::cuda
