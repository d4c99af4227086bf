// What the workbench draws on besides the open file: the cache, the devices, new files and exports.
#pragma once

class QWidget;

namespace ks::ui {
class Workbench;

[[nodiscard]] QWidget* makeCachePanel(Workbench& bench);
[[nodiscard]] QWidget* makeDevicesPanel(Workbench& bench);
/// Chooses the device that runs.
[[nodiscard]] QWidget* makeDeviceChoice(Workbench& bench);

// These open a dialog and return at once.

void showNewUfunc(Workbench& bench, QWidget* parent);
void showExport(Workbench& bench, QWidget* parent);
void showAddRemote(Workbench& bench, QWidget* parent);
/// Offers to download NVIDIA's compiler.
void showFetchToolkit(Workbench& bench, QWidget* parent);
} // namespace ks::ui
