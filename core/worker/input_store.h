// Large inputs that reached a remote worker, kept on its disk by their hash so that they cross the network once.
#pragma once
#include "core/model/launch_plan.h"

namespace ks::worker {
/// Several processes may share the folder. Nothing here fails: what cannot be kept is sent again.
class InputStore {
public:
    InputStore(std::string folder, std::int64_t capacity) : m_folder(std::move(folder)), m_capacity(capacity) {}

    /// Unset unless the file is there and its bytes have the buffer's hash.
    [[nodiscard]] std::optional<Bytes> load(const Buffer& buffer) const;
    /// Evicts the least recently used files to stay within the capacity.
    void save(const Buffer& buffer, const Bytes& bytes) const;
    void clear() const;

private:
    [[nodiscard]] std::string pathOf(const Buffer& buffer) const;
    void shrinkTo(std::int64_t bytes) const;

    std::string m_folder;
    std::int64_t m_capacity;
};
} // namespace ks::worker
