#pragma once
#include <cstdio>
#include <fmt/format.h>
#include <unistd.h>

namespace ks::cli {
/// Shows how far a long job has come, on a terminal only, and rubs that out at the end.
class ProgressLine {
public:
    ProgressLine() = default;
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine()
    {
        if (m_shown)
            std::fputs("\r\033[K", stderr);
    }

    void show(const std::string& activity, double fraction)
    {
        if (fraction < 0 || isatty(STDERR_FILENO) == 0)
            return;
        std::fputs(fmt::format("\r{}: {:.0f} %\033[K", activity, 100 * fraction).c_str(), stderr);
        m_shown = true;
    }

private:
    bool m_shown = false;
};
} // namespace ks::cli
