#pragma once

namespace ks::data {
/// While one exists, Ctrl-C and the like do not end the process at once, which gives its owner time to clean up. The
/// signal takes effect when the last one goes. Signals that the program handles or ignores are left alone.
class DeferredInterrupts {
public:
    DeferredInterrupts();
    ~DeferredInterrupts();
    DeferredInterrupts(const DeferredInterrupts&) = delete;
    DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;

    [[nodiscard]] static bool pending();
};
} // namespace ks::data
