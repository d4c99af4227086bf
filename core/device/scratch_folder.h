#pragma once
#include "core/device/process.h"

namespace ks::device {
/// A private temporary folder, deleted with its contents on destruction. Making one also deletes those that killed
/// processes left behind.
class ScratchFolder {
public:
    /// Throws Error if it cannot be made.
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    [[nodiscard]] const std::string& path() const { return m_path; }

private:
    std::string m_path;
    FileDescriptor m_lock; ///< Held for as long as the folder is in use.
};
} // namespace ks::device
