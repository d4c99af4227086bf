// NVIDIA's profiling library, opened on first use. Each of its calls takes one struct that begins with its own size.
#pragma once
#include <cstddef>
#include <functional>
#include <stdexcept>

namespace ks::cuda {
/// Counters cannot be read. The text says why, and what would let them be.
struct NoCounters : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct CuptiHeader {
    std::size_t size = 0;
    void* reserved = nullptr;
};

/// Returns CUPTI's code, which is 0 for success. Throws NoCounters if the library or the function is missing.
[[nodiscard]] int tryCupti(const char* function, CuptiHeader& parameters);
/// Throws NoCounters unless the code is 0.
void requireCupti(int code, const char* function);

/// Gives back the parameters with the results filled in. A struct that ends in padding sets its own size, as CUPTI
/// counts only up to the last member. Throws NoCounters.
template <class Parameters>
Parameters callCupti(const char* function, Parameters parameters)
{
    if (parameters.header.size == 0)
        parameters.header.size = sizeof parameters;
    requireCupti(tryCupti(function, parameters.header), function);
    return parameters;
}

/// For the calls that take a context or one of CUPTI's objects, and nothing else.
struct CuptiHandle {
    CuptiHeader header;
    void* handle = nullptr;
};

/// Ends something of CUPTI's when it goes. While any of that lasts, no other profiler can have the card.
class CuptiScope {
public:
    /// `handle` is null for a function that takes none.
    CuptiScope(const char* ending, void* handle) : m_ending(ending), m_handle(handle) {}
    ~CuptiScope();
    CuptiScope(const CuptiScope&) = delete;
    CuptiScope& operator=(const CuptiScope&) = delete;

private:
    const char* m_ending;
    void* m_handle;
};
} // namespace ks::cuda
