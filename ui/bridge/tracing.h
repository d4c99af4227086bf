// Following one thread of a kernel on the simulator. These block, so they belong on a JobQueue.
#pragma once
#include "ui/bridge/run_result.h"

namespace ks::ui {
[[nodiscard]] ThreadTrace traceThread(const Task& task, const Analysis& analysis, const ThreadId& thread);
/// The trace of the last thread to write an element, beginning at that write. Throws Error if none does.
[[nodiscard]] ThreadTrace traceWriter(const Task& task, const Analysis& analysis, const ElementId& element,
                                      const std::string& label);
} // namespace ks::ui
