// Applying the Fix that comes with a diagnostic. Its two halves are applied apart, since either may be empty.
#pragma once
#include "core/base/diagnostic.h"
#include "core/model/setup.h"

namespace ks::api {
/// `text` must be the text that the edits were made for. They may come in any order.
[[nodiscard]] std::string withEdits(const std::string& text, std::vector<TextEdit> edits);
[[nodiscard]] Setup withEdits(Setup setup, const std::vector<SetupEdit>& edits);
} // namespace ks::api
