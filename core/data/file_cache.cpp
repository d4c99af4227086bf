#include "core/data/file_cache.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/data/elements.h"
#include "core/data/number.h"

#include <algorithm>
#include <chrono>
#include <fmt/format.h>
#include <list>
#include <mutex>
#include <sys/stat.h>

namespace ks::data {
namespace {
constexpr std::size_t kRememberedBytes = std::size_t{1} << 30;
constexpr std::size_t kRememberedArrays = 64;

struct FileStamp {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::int64_t size = 0;
    std::chrono::nanoseconds changed{};
    bool operator==(const FileStamp&) const = default;
};

/// Nothing for a file so fresh that a second write could leave its coarse timestamp as it is.
std::optional<FileStamp> settledStamp(const std::string& path)
{
    using std::chrono::milliseconds;
    struct stat status = {};
    if (::stat(path.c_str(), &status) != 0)
        return std::nullopt;
    const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
    const auto age = std::chrono::system_clock::now().time_since_epoch() - changed;
    if (std::chrono::abs(age) < milliseconds(status.st_ctim.tv_nsec == 0 ? 2500 : 25))
        return std::nullopt;
    return FileStamp{status.st_dev, status.st_ino, status.st_size, changed};
}

class ArrayCache {
public:
    struct Entry {
        ArrayPath file;
        std::optional<DType> dtype;
        FileStamp stamp;
        LoadedArray loaded;
    };

    std::optional<LoadedArray> find(const Entry& wanted)
    {
        const std::lock_guard lock(m_mutex);
        m_entries.remove_if([&](const Entry& e) { return e.file.path == wanted.file.path && e.stamp != wanted.stamp; });
        const auto found = std::find_if(m_entries.begin(), m_entries.end(), [&](const Entry& entry) {
            return entry.file == wanted.file && entry.dtype == wanted.dtype;
        });
        if (found == m_entries.end())
            return std::nullopt;
        m_entries.splice(m_entries.begin(), m_entries, found);
        return found->loaded;
    }

    /// An array that a plan still holds costs nothing to remember.
    void add(Entry entry)
    {
        const std::lock_guard lock(m_mutex);
        m_entries.push_front(std::move(entry));
        std::size_t bytes = 0;
        std::size_t arrays = 0;
        m_entries.remove_if([&](const Entry& old) {
            bytes += old.loaded.array.use_count() == 1 ? old.loaded.array->data.size() : 0;
            return ++arrays > kRememberedArrays || (old.loaded.array.use_count() == 1 && bytes > kRememberedBytes);
        });
    }

private:
    std::mutex m_mutex;
    std::list<Entry> m_entries; ///< Most recently used first.
};

/// `converted` was made from `array`.
void warnOfChangedValues(const HostArray& array, const HostArray& converted, const std::string& path,
                         Diagnostics& warnings)
{
    const DType from = array.element.dtype;
    const DType to = converted.element.dtype;
    const std::int64_t count = elementCount(array.shape);
    std::int64_t changed = 0;
    std::int64_t example = 0;
    for (std::int64_t i = 0; i < count; ++i) {
        if (!fitsIn(loadNumber(array.data.data() + i * sizeOf(from), from), to) && changed++ == 0)
            example = i;
    }
    if (changed > 0)
        warnings.push_back(
            {.severity = Severity::Warning,
             .code = codes::kLossyCast,
             .file = path,
             .message = fmt::format("{} of this file's {} {} values {} not fit in {}: {} becomes {}", changed, count,
                                    dtypeName(from), changed == 1 ? "does" : "do", dtypeName(to),
                                    elementText(array, example), elementText(converted, example)),
             .help = "choose another dtype, or round and clip the data before saving it"});
}
} // namespace

LoadedArray loadRemembered(const ArrayPath& file, std::optional<DType> dtype)
{
    static ArrayCache cache;
    const std::optional<FileStamp> stamp = settledStamp(file.path);
    if (const std::optional<LoadedArray> known = stamp ? cache.find({file, dtype, *stamp}) : std::nullopt)
        return *known;
    Diagnostics warnings;
    HostArray array = loadArray(file.path, file.key, dtype, &warnings);
    if (dtype && *dtype != array.element.dtype) {
        HostArray converted = convertArray(array, *dtype);
        warnOfChangedValues(array, converted, file.path, warnings);
        array = std::move(converted);
    }
    std::string hash = contentHash({reinterpret_cast<const char*>(array.data.data()), array.data.size()});
    LoadedArray loaded{std::make_shared<const HostArray>(std::move(array)), std::move(hash), std::move(warnings)};
    if (stamp)
        cache.add({file, dtype, *stamp, loaded});
    return loaded;
}
} // namespace ks::data
