#include "core/data/file_io.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/elements.h"
#include "core/data/input_file.h"
#include "core/data/interrupts.h"
#include "core/data/memory.h"

#include <atomic>
#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ks::data {
namespace {
[[noreturn]] void failToRead(const std::string& path, int error)
{
    throw Error(Fault::Input, error == ENOENT ? codes::kFileNotFound : codes::kFileUnreadable,
                fmt::format("cannot read '{}': {}", path, std::generic_category().message(error)),
                error == EACCES ? "check its permissions" : "check the path", path);
}

[[noreturn]] void failToWrite(const std::string& path, int error)
{
    const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    throw Error(Fault::Environment, full ? codes::kDiskFull : codes::kFileUnwritable,
                fmt::format("cannot write '{}': {}", path, std::generic_category().message(error)),
                full ? "free some space or save elsewhere; what the file held before is unchanged"
                     : "check that the folder exists and that you may write there",
                path);
}

/// Closes the descriptor. Returns 0 or the first errno.
int writeAndClose(int descriptor, std::initializer_list<std::string_view> parts, bool flush)
{
    constexpr std::size_t kBytesBetweenLooks = std::size_t{8} << 20;
    int error = 0;
    for (std::string_view part : parts) {
        while (!part.empty() && error == 0) {
            const ssize_t written = ::write(descriptor, part.data(), std::min(part.size(), kBytesBetweenLooks));
            if (DeferredInterrupts::pending())
                error = EINTR;
            else if (written >= 0)
                part.remove_prefix(static_cast<std::size_t>(written));
            else if (errno != EINTR)
                error = errno;
        }
    }
    if (error == 0 && flush && ::fsync(descriptor) != 0 && errno != EINVAL)
        error = errno;
    // Network file systems report a full disk as late as this.
    return ::close(descriptor) != 0 && error == 0 ? errno : error;
}

std::filesystem::path followLinks(std::filesystem::path path)
{
    constexpr int kMaxLinks = 40;
    std::error_code error;
    for (int links = 0; links < kMaxLinks && std::filesystem::is_symlink(path, error); ++links)
        path = path.parent_path() / std::filesystem::read_symlink(path, error);
    return path;
}

int createTemporary(const std::filesystem::path& folder, std::string& name)
{
    static std::atomic<unsigned> counter;
    for (;;) {
        name = folder / fmt::format(".ksmith-{}-{}.tmp", ::getpid(), counter++);
        const int descriptor = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

void flushFolder(const std::filesystem::path& folder)
{
    const int descriptor = ::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0)
        writeAndClose(descriptor, {}, true);
}
} // namespace

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(std::string path)
    : m_path(std::move(path)), m_descriptor(::open(m_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK))
{
    if (m_descriptor < 0)
        failToRead(m_path, errno);
    struct stat status = {};
    if (::fstat(m_descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(m_descriptor);
        throw Error(Fault::Input, codes::kFileUnreadable,
                    fmt::format("'{}' is {}", m_path, S_ISDIR(status.st_mode) ? "a folder" : "not an ordinary file"),
                    "name a file on disk", m_path);
    }
    m_size = status.st_size;
}

InputFile::~InputFile()
{
    ::close(m_descriptor);
}

std::size_t InputFile::read(void* into, std::size_t count)
{
    std::size_t total = 0;
    while (total < count) {
        const ssize_t got = ::pread(m_descriptor, static_cast<char*>(into) + total, count - total, m_position);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            failToRead(m_path, errno);
        if (got > 0) {
            total += static_cast<std::size_t>(got);
            m_position += got;
        }
    }
    return total;
}

std::string readFile(const std::string& path, std::int64_t maxBytes)
{
    InputFile file(path);
    if (file.size() > maxBytes)
        throw Error(Fault::Input, codes::kLimit,
                    fmt::format("'{}' holds {}, and the limit for such a file is {}", path, formatBytes(file.size()),
                                formatBytes(maxBytes)),
                    "check that it is the file you meant; large data belongs in .npy files", path);
    std::string bytes;
    withMemory(file.size(), fmt::format("'{}'", path), [&] { bytes.resize(static_cast<std::size_t>(file.size())); });
    bytes.resize(file.read(bytes.data(), bytes.size()));
    return bytes;
}

void writeFileAtomically(const std::string& path, std::string_view bytes)
{
    writeFileAtomically(path, std::initializer_list<std::string_view>{bytes});
}

void writeFileAtomically(const std::string& path, std::initializer_list<std::string_view> parts)
{
    struct stat old = {};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) { // A pipe or a device such as /dev/null must not be replaced.
        const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
        if (const int error = descriptor < 0 ? errno : writeAndClose(descriptor, parts, false))
            failToWrite(path, error);
        return;
    }
    if (exists && ::access(path.c_str(), W_OK) != 0)
        failToWrite(path, errno);

    const std::filesystem::path target = followLinks(path);
    const DeferredInterrupts untilTidy;
    std::string temporary;
    const int descriptor = createTemporary(target.parent_path(), temporary);
    if (descriptor < 0)
        failToWrite(path, errno);
    if (exists) {
        // Only root can give a file away, and some file systems have no owners; neither should stop a save.
        [[maybe_unused]] const int ignored = ::fchown(descriptor, old.st_uid, old.st_gid);
        ::fchmod(descriptor, old.st_mode & 0777);
    }
    int error = writeAndClose(descriptor, parts, true);
    if (error == 0 && ::rename(temporary.c_str(), target.c_str()) != 0)
        error = errno;
    if (error != 0) {
        ::unlink(temporary.c_str());
        failToWrite(path, error);
    }
    flushFolder(target.parent_path());
}

std::string resolvePath(const std::string& folder, const std::string& path)
{
    return std::filesystem::path(folder) / path;
}
} // namespace ks::data
