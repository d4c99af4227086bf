// Views of what a kernel becomes and of what it does.
#pragma once
#include "ui/bridge/workbench.h"

class QWidget;

namespace ks::ui {
enum class CodeForm : std::uint8_t { Cuda, Ptx, Sass };

/// One form of the generated code, linked line by line with the editor and the other forms.
[[nodiscard]] QWidget* makeCodePane(Workbench& bench, CodeForm form);
/// Registers, spills, shared memory and occupancy.
[[nodiscard]] QWidget* makeResourcesPane(Workbench& bench);
/// Chooses the architecture that the PTX, SASS and Resources panes show.
[[nodiscard]] QWidget* makeArchitectureChoice(Workbench& bench);

/// What the kernel printed.
[[nodiscard]] QWidget* makeOutputPanel(Workbench& bench);
/// A checked run's counts for each line, and what one warp touches there.
[[nodiscard]] QWidget* makeCostsPanel(Workbench& bench);
/// Steps through one thread's lines and variables.
[[nodiscard]] QWidget* makeThreadPanel(Workbench& bench);
} // namespace ks::ui
