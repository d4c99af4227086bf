#pragma once

class QWidget;

namespace ks::ui {
class Workbench;

/// The current document's kernel, its named set-ups, and everything in the chosen one.
[[nodiscard]] QWidget* makeArgumentsPanel(Workbench& bench);
} // namespace ks::ui
