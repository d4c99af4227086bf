// SPDX-License-Identifier: MIT-0
// What the self-test needs to move arrays and compare them.
#pragma once
#include <cuda_runtime_api.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace self_test {
inline std::string data_folder = "data";

inline void check(cudaError_t status)
{
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
T from_bytes(const char* bytes)
{
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

// The elements of an .npy file, which are its last `size` bytes.
inline std::vector<char> read_elements(const std::string& name, size_t size)
{
    std::vector<char> bytes(size);
    std::ifstream file(data_folder + "/" + name, std::ios::binary);
    if (!file.seekg(-static_cast<std::streamoff>(size), std::ios::end)
             .read(bytes.data(), static_cast<std::streamsize>(size)))
        throw std::runtime_error("cannot read " + data_folder + "/" + name);
    return bytes;
}

// `count` numbers in a row within each element. The kind is NumPy's: 'f', 'c', or 'i' for anything exact.
struct Field {
    size_t offset, count, size;
    char kind;
    double rtol, atol;
    int fraction_bits;

    double real(const char* bytes, size_t width) const
    {
        if (width > 2)
            return width == 4 ? from_bytes<float>(bytes) : from_bytes<double>(bytes);
        const int bits = width == 2 ? from_bytes<uint16_t>(bytes) : from_bytes<uint8_t>(bytes);
        const int sign = 1 << (8 * width - 1), one = 1 << fraction_bits, last = sign / one - 1;
        const int exponent = bits % sign / one, fraction = bits % one;
        // float8_e4m3fn has no infinity, and only one NaN.
        const bool special = exponent == last && (fraction_bits != 3 || fraction == 7);
        const double magnitude =
            special ? (fraction ? NAN : INFINITY)
                    : std::ldexp(fraction + (exponent ? one : 0), (exponent ? exponent : 1) - last / 2 - fraction_bits);
        return bits & sign ? -magnitude : magnitude;
    }

    std::complex<double> number(const char* bytes) const
    {
        if (kind == 'c')
            return {real(bytes, size / 2), real(bytes + size / 2, size / 2)};
        return real(bytes, size);
    }

    bool matches(const char* got, const char* expected) const
    {
        if (kind == 'i')
            return std::memcmp(got, expected, size) == 0;
        const std::complex<double> a = number(got), b = number(expected);
        return a == b || (a != a && b != b) ||
               (std::isfinite(std::abs(b)) && std::abs(a - b) <= atol + rtol * std::abs(b));
    }
};

// Device memory, filled from a file or with zeros.
class Buffer {
public:
    Buffer(size_t item_size, size_t count, const char* file = nullptr) : m_item_size(item_size), m_count(count)
    {
        const std::vector<char> bytes = file ? read_elements(file, size()) : std::vector<char>(size());
        check(cudaMalloc(&m_data, size() + 1));
        check(cudaMemcpy(m_data, bytes.data(), size(), cudaMemcpyHostToDevice));
    }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { cudaFree(m_data); }

    template <class T>
    T* at(size_t element) const
    {
        return static_cast<T*>(static_cast<void*>(static_cast<char*>(m_data) + element * m_item_size));
    }

    void expect(const char* file, const std::vector<Field>& fields) const
    {
        const std::vector<char> expected = read_elements(file, size());
        std::vector<char> got(size());
        check(cudaMemcpy(got.data(), m_data, size(), cudaMemcpyDeviceToHost));
        for (size_t element = 0; element < m_count; ++element) {
            for (const Field& field : fields) {
                for (size_t i = 0; i < field.count; ++i) {
                    const size_t at = element * m_item_size + field.offset + i * field.size;
                    if (!field.matches(&got[at], &expected[at]))
                        throw std::runtime_error("element " + std::to_string(element) + " differs from " + file);
                }
            }
        }
    }

private:
    size_t size() const { return m_item_size * m_count; }

    size_t m_item_size;
    size_t m_count;
    void* m_data = nullptr;
};

struct Case {
    const char* name;
    void (*run)();
};

// The exit status: 0 if all pass, 1 if any fails, and 77 if there is no GPU to ask.
inline int run(int argc, char** argv, const std::vector<Case>& cases)
{
    if (argc > 1)
        data_folder = argv[1];
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
        std::puts("skipped: no CUDA device");
        return 77;
    }
    int status = 0;
    for (const Case& each : cases) {
        try {
            each.run();
            std::printf("passed: %s\n", each.name);
        } catch (const std::exception& error) {
            std::printf("FAILED: %s: %s\n", each.name, error.what());
            status = 1;
        }
    }
    return status;
}
} // namespace self_test
