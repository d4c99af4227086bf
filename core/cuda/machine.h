// Which GPUs there are, and whether the driver and the compiler suit them.
#pragma once
#include "core/model/run_report.h"

namespace ks::cuda {
/// Creates no context and loads no compiler. Throws Error, saying why, if there are none.
[[nodiscard]] std::vector<DeviceInfo> listGpus();
/// The GPUs and the versions; the simulator is left for the caller to add. Never throws.
[[nodiscard]] MachineInfo describeMachine();

/// Why that NVRTC (0 for none) and that driver cannot run code on that architecture, and what to do; otherwise empty.
[[nodiscard]] std::string supportProblem(int architecture, int driverVersion, int nvrtcMajor);
} // namespace ks::cuda
