// The parts of a recording as a session stores them. Each decoder gives nothing for bytes that it cannot read.
#pragma once
#include "core/store/recorded_program.h"

#include <span>

namespace ks::store {
[[nodiscard]] std::string encodePart(const RecordedProgram& program);
[[nodiscard]] std::string encodePart(const RecordedSpecialisation& specialisation);
[[nodiscard]] std::string encodePart(std::span<const RecordedSite> sites);
[[nodiscard]] std::string encodePart(std::span<const RecordedEvent> events);

[[nodiscard]] std::optional<RecordedProgram> decodeProgram(std::string_view json);
[[nodiscard]] std::optional<RecordedSpecialisation> decodeSpecialisation(std::string_view json);
[[nodiscard]] std::optional<RecordedCall> decodeCall(std::string_view json);
[[nodiscard]] std::optional<std::vector<RecordedSite>> decodeSites(std::string_view json);
[[nodiscard]] std::optional<std::vector<RecordedEvent>> decodeEvents(std::string_view bytes);
} // namespace ks::store
