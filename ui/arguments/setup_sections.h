// The parts of a set-up other than its arguments. Each keeps itself up to date.
#pragma once

class QWidget;

namespace ks::ui {
class Workbench;

/// Grid, block and shared memory, or the chain of launches. Hidden for ufuncs, gufuncs and reductions.
[[nodiscard]] QWidget* makeLaunchSection(Workbench& bench);
/// The signature, result and strategy of a ufunc, gufunc or reduction. Hidden for other kernels.
[[nodiscard]] QWidget* makeArrayFunctionSection(Workbench& bench);
[[nodiscard]] QWidget* makeCompileSection(Workbench& bench);
[[nodiscard]] QWidget* makeRunSection(Workbench& bench);
} // namespace ks::ui
