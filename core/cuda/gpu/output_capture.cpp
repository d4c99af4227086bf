#include "core/cuda/gpu/output_capture.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace ks::cuda {
OutputCapture::OutputCapture(std::FILE* stream)
    : m_stream(stream), m_original(::fcntl(::fileno(stream), F_DUPFD_CLOEXEC, 0)),
      m_file(::memfd_create("kernel output", MFD_CLOEXEC))
{
    std::fflush(m_stream);
    ::dup2(m_file.get(), ::fileno(m_stream));
}

OutputCapture::~OutputCapture()
{
    std::fflush(m_stream);
    ::dup2(m_original.get(), ::fileno(m_stream));
}

std::string OutputCapture::text() const
{
    std::fflush(m_stream);
    return device::readWholeDescriptor(m_file.get());
}
} // namespace ks::cuda
