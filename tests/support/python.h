// For tests that run Python.
#pragma once
#include <string>

namespace ks::test {
/// The first of KSMITH_PYTHON, python3 and /usr/bin/python3 that has these modules; empty if none has.
[[nodiscard]] std::string pythonWith(const std::string& modules);
} // namespace ks::test

#define KS_REQUIRE_PYTHON(modules)                                                                                     \
    do {                                                                                                               \
        if (ks::test::pythonWith(modules).empty())                                                                     \
            QSKIP((std::string("no Python has ") + (modules) + "; KSMITH_PYTHON can name one").c_str());               \
    } while (false)
