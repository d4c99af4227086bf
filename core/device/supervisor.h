// How a run is watched from outside: progress, Stop and time limits.
#pragma once
#include "core/base/diagnostic.h"

#include <atomic>
#include <chrono>

namespace ks::device {
class Stopwatch {
public:
    [[nodiscard]] double milliseconds() const
    {
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - m_start).count();
    }

private:
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
};

/// The activity that is reported while NVRTC runs, so that a crash can be put down to it.
inline constexpr const char* kCompilingActivity = "compiling";

/// Work that does not end soon after the stop flag rises is ended with its process. Any thread may call.
class Supervisor {
public:
    virtual ~Supervisor() = default;
    /// Raised by Stop, or when a time limit passes.
    [[nodiscard]] virtual const std::atomic<bool>& stopFlag() const = 0;
    /// Throws Error, with the reason, if the flag is up.
    virtual void throwIfStopped() = 0;
    /// `fraction` is negative when unknown.
    virtual void progress(const std::string& activity, double fraction = -1) = 0;

    [[nodiscard]] virtual int addDeadline(double seconds, Diagnostic reason) = 0;
    virtual void removeDeadline(int id) = 0;
};

/// A deadline for the length of a scope. No limit if `seconds` is not positive.
class TimeLimit {
public:
    TimeLimit(Supervisor& supervisor, double seconds, Diagnostic reason)
        : m_supervisor(supervisor), m_id(seconds > 0 ? supervisor.addDeadline(seconds, std::move(reason)) : -1)
    {
    }
    ~TimeLimit() { m_supervisor.removeDeadline(m_id); }
    TimeLimit(const TimeLimit&) = delete;
    TimeLimit& operator=(const TimeLimit&) = delete;

private:
    Supervisor& m_supervisor;
    int m_id;
};
} // namespace ks::device
