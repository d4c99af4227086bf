// Reading and writing simulated memory. Blocks run on several host threads, and a kernel may race with itself, so
// every access is a relaxed atomic one.
#pragma once
#include <cstddef>
#include <cstdint>

namespace ks::sim {
template <class T>
using Cell [[gnu::may_alias]] = T;

/// The address must be a multiple of the integer's size.
template <class T>
[[nodiscard]] [[gnu::always_inline]] inline T loadCell(const std::byte* address)
{
    return __atomic_load_n(reinterpret_cast<const Cell<T>*>(address), __ATOMIC_RELAXED);
}

template <class T>
[[gnu::always_inline]] inline void storeCell(std::byte* address, T value)
{
    __atomic_store_n(reinterpret_cast<Cell<T>*>(address), value, __ATOMIC_RELAXED);
}

/// Up to eight bytes from any address, lowest first.
[[nodiscard]] inline std::uint64_t loadBytes(const std::byte* address, std::size_t size)
{
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < size; ++i)
        bits |= std::uint64_t{loadCell<std::uint8_t>(address + i)} << (8 * i);
    return bits;
}

// For any address, since a packed record's fields are not aligned.

template <class T>
[[nodiscard]] [[gnu::always_inline]] inline T loadAnywhere(const std::byte* address)
{
    if (reinterpret_cast<std::uintptr_t>(address) % sizeof(T) == 0) [[likely]]
        return loadCell<T>(address);
    return static_cast<T>(loadBytes(address, sizeof(T)));
}

template <class T>
[[gnu::always_inline]] inline void storeAnywhere(std::byte* address, T value)
{
    if (reinterpret_cast<std::uintptr_t>(address) % sizeof(T) == 0) [[likely]]
        return storeCell(address, value);
    for (std::size_t i = 0; i < sizeof(T); ++i)
        storeCell(address + i, static_cast<std::uint8_t>(value >> (8 * i)));
}
} // namespace ks::sim
