#pragma once
#include <string>

namespace ks::store {
/// Keeps this machine's other processes from creating or replacing a file in the folder at the same moment. It gives
/// up on a stuck holder after five seconds.
class FolderLock {
public:
    explicit FolderLock(const std::string& folder);
    ~FolderLock();
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;

private:
    int m_fd;
};
} // namespace ks::store
