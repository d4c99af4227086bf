#pragma once
#include "core/device/process.h"

#include <cstdio>

namespace ks::cuda {
/// Diverts stdout or stderr for a scope. The driver prints a kernel's output and failed assertions there.
class OutputCapture {
public:
    explicit OutputCapture(std::FILE* stream);
    ~OutputCapture();
    OutputCapture(const OutputCapture&) = delete;
    OutputCapture& operator=(const OutputCapture&) = delete;

    [[nodiscard]] std::string text() const;

private:
    std::FILE* m_stream;
    device::FileDescriptor m_original;
    device::FileDescriptor m_file;
};
} // namespace ks::cuda
