// For tests of what happens when things go wrong.
#pragma once
#include "core/base/diagnostic.h"

#include <QTemporaryDir>
#include <chrono>
#include <functional>

namespace ks::test {
/// The diagnostic of the Error that `action` throws; its code is "no error" if there is none.
[[nodiscard]] Diagnostic failureOf(const std::function<void()>& action);

/// A temporary folder whose name has a space and accents.
class Scratch {
public:
    Scratch();
    [[nodiscard]] std::string path(const std::string& name) const;
    /// Returns the file's path.
    std::string write(const std::string& name, std::string_view bytes) const;
    [[nodiscard]] std::string read(const std::string& name) const;
    /// Hidden files too, sorted.
    [[nodiscard]] QStringList names() const;

private:
    QTemporaryDir m_folder;
};

/// 0 leaves a limit off.
struct Caps {
    std::int64_t fileBytes = 0;   ///< Writing past this fails, as on a full disk.
    std::int64_t memoryBytes = 0; ///< Beyond what the process already has.
    int cpuSeconds = 0;
    bool unprivileged = false;             ///< Permissions bind, even if the tests run as root.
    std::chrono::microseconds killAfter{}; ///< With SIGKILL.
};
/// False in a sanitised build, which ignores Caps::memoryBytes.
[[nodiscard]] bool canCapMemory();
/// Runs `action` in a child process. Returns its result, "CODE: MESSAGE" of an Error, or "signal N".
[[nodiscard]] std::string underCaps(const Caps& caps, const std::function<std::string()>& action);
} // namespace ks::test

/// Compares standard strings, and prints both if they differ.
#define KS_COMPARE_TEXT(actual, expected) QCOMPARE(QString::fromStdString(actual), QString::fromStdString(expected))
#define KS_VERIFY_CONTAINS(text, part)                                                                                 \
    do {                                                                                                               \
        const std::string searched = std::string() + (text); /* A copy: it may be part of a temporary. */              \
        QVERIFY2(searched.find(part) != std::string::npos, searched.c_str());                                          \
    } while (false)
