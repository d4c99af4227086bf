#include "core/store/folder_lock.h"

#include <cerrno>
#include <chrono>
#include <fcntl.h>
#include <sys/file.h>
#include <thread>
#include <unistd.h>

namespace ks::store {
FolderLock::FolderLock(const std::string& folder)
    : m_fd(::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_CLOEXEC))
{
    for (int tries = 0; tries < 2500 && ::flock(m_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

FolderLock::~FolderLock()
{
    if (m_fd >= 0)
        ::close(m_fd);
}
} // namespace ks::store
