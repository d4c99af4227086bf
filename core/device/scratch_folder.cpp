#include "core/device/scratch_folder.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"

#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ks::device {
namespace {
constexpr const char* kScratchPrefix = "ksmith-scratch-";

FileDescriptor openScratchFolder(const std::string& path)
{
    return FileDescriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

void removeAbandonedFolders(const std::filesystem::path& parent)
{
    std::error_code error;
    for (std::filesystem::directory_iterator entry(parent, error), end; !error && entry != end;
         entry.increment(error)) {
        if (!entry->path().filename().string().starts_with(kScratchPrefix))
            continue;
        const FileDescriptor folder = openScratchFolder(entry->path());
        struct stat status {};
        std::error_code ignored;
        // An empty one may be so new that its owner has yet to lock it.
        if (::fstat(folder.get(), &status) == 0 && status.st_uid == ::geteuid() &&
            !std::filesystem::is_empty(entry->path(), ignored) && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0)
            std::filesystem::remove_all(entry->path(), ignored);
    }
}
} // namespace

ScratchFolder::ScratchFolder()
{
    std::error_code error;
    std::filesystem::path parent = std::filesystem::temp_directory_path(error);
    if (error)
        parent = "/tmp";
    removeAbandonedFolders(parent);
    m_path = parent / (std::string(kScratchPrefix) + "XXXXXX");
    if (::mkdtemp(m_path.data()) == nullptr)
        throw Error(Fault::Environment, codes::kNoTemporaryFolder,
                    fmt::format("cannot make a folder in {}: {}", parent.string(), std::strerror(errno)),
                    "set TMPDIR to a folder that can be written");
    m_lock = openScratchFolder(m_path);
    ::flock(m_lock.get(), LOCK_SH);
}

ScratchFolder::~ScratchFolder()
{
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}
} // namespace ks::device
