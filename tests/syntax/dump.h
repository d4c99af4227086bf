// Trees as text, in the notation that cpython_dump.py also writes.
#pragma once
#include "core/frontend/python/syntax/ast.h"

namespace ks::test {
enum class Spans : std::uint8_t {
    Omit, ///< For people to read.
    Show, ///< For comparing with CPython: places, and floats as their bits.
    Hide, ///< Likewise, but with no places.
};
/// "(Binary + (Name a) (Integer 1))". Bytes outside printable ASCII, spaces and brackets appear as %XX.
[[nodiscard]] std::string dump(const syntax::Expr& expr, Spans spans = Spans::Omit);
/// A line for each statement, indented by its depth.
[[nodiscard]] std::string dump(const std::vector<syntax::Stmt>& body, Spans spans = Spans::Omit);
} // namespace ks::test
