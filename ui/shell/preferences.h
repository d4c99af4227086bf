#pragma once
#include "ui/widgets/theme.h"

namespace ks::ui {
/// Names the application, which locates its settings, and applies the saved theme. Call before making any widget.
void prepareApplication();
[[nodiscard]] ThemeChoice chosenTheme();
/// Applies and saves it.
void chooseTheme(ThemeChoice choice);
} // namespace ks::ui
