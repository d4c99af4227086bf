#pragma once
#include "core/base/diagnostic.h"
#include "ui/widgets/theme.h"

namespace ks::ui {
[[nodiscard]] inline Tone toneOf(Severity severity)
{
    return severity == Severity::Error ? Tone::Error : severity == Severity::Warning ? Tone::Warning : Tone::Accent;
}
} // namespace ks::ui
