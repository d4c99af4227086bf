#pragma once
class QLayout;
class QWidget;

namespace ks::ui {
class Workbench;

/// The interpreter, its arguments and the choice of recording, for the top of `panel`.
[[nodiscard]] QLayout* makeCommandRow(Workbench& bench, QWidget* panel);
} // namespace ks::ui
