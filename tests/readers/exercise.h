// What must hold for any bytes at all, shared by the seeded test and the libFuzzer targets.
#pragma once
#include <cstdint>
#include <string_view>

namespace ks::test {
enum class Reader : std::uint8_t { Npy, Csv, Setups, Source, Argument };

/// Returns whether the reader took the bytes. Throws if it refuses them with anything but an Error that has a way
/// out, or if what it read does not survive being written and read again.
bool exerciseReader(Reader reader, std::string_view bytes);
} // namespace ks::test
