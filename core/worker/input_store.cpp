#include "core/worker/input_store.h"

#include "core/base/hash.h"
#include "core/data/file_io.h"
#include "core/data/memory.h"
#include "core/device/device.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace ks::worker {
namespace {
constexpr std::int64_t kWorthKeepingBytes = 256 << 10;
constexpr std::string_view kInputPrefix = "input-v1-";

std::string_view bytesAsText(const Bytes& bytes)
{
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
} // namespace

std::string InputStore::pathOf(const Buffer& buffer) const
{
    return m_folder + "/" + std::string(kInputPrefix) + contentHash(buffer.dataHash);
}

std::optional<Bytes> InputStore::load(const Buffer& buffer) const
{
    const std::string path = pathOf(buffer);
    const std::int64_t size = device::byteSize(buffer);
    std::error_code ignored;
    if (std::filesystem::file_size(path, ignored) != static_cast<std::uintmax_t>(size) ||
        size > data::availableMemory())
        return std::nullopt;
    Bytes bytes(static_cast<std::size_t>(size));
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), size);
    if (contentHash(bytesAsText(bytes)) != buffer.dataHash)
        return std::nullopt;
    std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), ignored);
    return bytes;
}

void InputStore::save(const Buffer& buffer, const Bytes& bytes) const
{
    if (std::ssize(bytes) < kWorthKeepingBytes || std::ssize(bytes) > m_capacity)
        return;
    std::error_code ignored;
    if (std::filesystem::create_directories(m_folder, ignored))
        std::filesystem::permissions(m_folder, std::filesystem::perms::owner_all, ignored);
    shrinkTo(m_capacity - std::ssize(bytes));
    try {
        data::writeFileAtomically(pathOf(buffer), bytesAsText(bytes));
    } catch (const Error&) {
        return;
    }
}

void InputStore::clear() const
{
    shrinkTo(0);
}

void InputStore::shrinkTo(std::int64_t bytes) const
{
    std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> files;
    std::error_code error;
    std::error_code ignored;
    for (std::filesystem::directory_iterator entry(m_folder, error), end; !error && entry != end;
         entry.increment(error)) {
        if (entry->path().filename().string().find(kInputPrefix) != std::string::npos)
            files.emplace_back(entry->last_write_time(ignored), entry->path());
    }
    std::sort(files.rbegin(), files.rend());
    for (const auto& [time, path] : files) {
        bytes -= static_cast<std::int64_t>(std::filesystem::file_size(path, ignored));
        if (bytes < 0)
            std::filesystem::remove(path, ignored);
    }
}
} // namespace ks::worker
