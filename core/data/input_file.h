#pragma once
#include <cstdint>
#include <string>

namespace ks::data {
/// A regular file open for reading. Throws Error, naming the file and the system's reason.
class InputFile {
public:
    explicit InputFile(std::string path);
    ~InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    [[nodiscard]] std::int64_t size() const { return m_size; }
    /// Returns less than `count` only at the end of the file.
    std::size_t read(void* into, std::size_t count);
    void seek(std::int64_t position) { m_position = position; }

private:
    std::string m_path;
    int m_descriptor;
    std::int64_t m_size = 0;
    std::int64_t m_position = 0;
};
} // namespace ks::data
