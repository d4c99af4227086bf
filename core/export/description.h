// The JSON that tells a loader how to launch exported PTX or machine code.
#pragma once
#include "core/export/bundle.h"

namespace ks::exporting {
/// One specialisation's compiled forms.
struct CompiledImages {
    std::map<std::string, std::string> files; ///< By architecture.
    std::vector<std::string> symbols;         ///< One for each of the program's entries.
};

/// NAME.json. `images` is by Specialisation::launcher.
[[nodiscard]] File describeImages(const Bundle& bundle, const std::map<std::string, CompiledImages>& images);
} // namespace ks::exporting
