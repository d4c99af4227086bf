// Whether a point's record still says something about the files and the device as they are now.
#pragma once
#include "core/api/sweep.h"

namespace ks::api::sweeping {
// Keys of RunRecord::inputHashes, which no argument can be named.
inline constexpr const char* kOwnFingerprint = "(point)";
/// Of the point that the outputs were compared with, if the set-up has no expectations.
inline constexpr const char* kReferenceFingerprint = "(reference point)";

/// A hash of all that a point's time and verdict rest on: its code with every helper and header, its inputs, its
/// expected outputs and the card.
[[nodiscard]] std::string fingerprint(const SourceFile& source, const Setup& setup, const Translation& translation,
                                      const DeviceInfo& card);
/// Takes away the records that no longer hold, and says so in the sweep's notes.
void dropStaleRecords(Sweep& sweep, const DeviceInfo& card, const std::function<bool()>& stopped);
} // namespace ks::api::sweeping
