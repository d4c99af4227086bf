#pragma once
#include "core/api/session.h"

class QWidget;

namespace ks::ui {
class Workbench;

/// Everything that was recorded of one run, with a way to restore it into the editor.
void showRun(Workbench& bench, QWidget* parent, const api::RunRecord& run);
/// Two runs side by side: the speed-up, what differs in their set-ups, and their code.
void showComparison(Workbench& bench, QWidget* parent, const api::RunRecord& baseline, const api::RunRecord& candidate);
} // namespace ks::ui
