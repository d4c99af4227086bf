#pragma once

class QWidget;

namespace ks::ui {
class Workbench;

/// The current document's errors, warnings and findings, each with its way out and its fixes.
[[nodiscard]] QWidget* makeProblemsPanel(Workbench& bench);
} // namespace ks::ui
