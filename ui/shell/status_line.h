#pragma once

class QStatusBar;

namespace ks::ui {
class Workbench;

/// What is going on or how the last run went, and whether the device is only the simulator.
[[nodiscard]] QStatusBar* makeStatusLine(Workbench& bench);
} // namespace ks::ui
