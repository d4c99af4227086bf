#pragma once
#include "ui/bridge/bench_page.h"

namespace ks::ui {
/// Has `page` say why the current document has no compiled code, with a way out. False if there is nothing to explain:
/// the code is there, or on its way.
bool explainMissingCode(Page& page, Workbench& bench, bool needsCompiler, bool needsSass = false);
} // namespace ks::ui
