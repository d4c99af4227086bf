#pragma once
#include "core/frontend/python/syntax/expression_parser.h"

namespace ks::syntax {
/// Appends the statements, separated by ';', that fill the rest of the line. Throws Mistake.
void parseSimpleStatements(ExpressionParser& line, std::vector<Stmt>& statements);
/// Passes over "[T, *Ts, U: int]", if it comes next.
void skipTypeParameters(ExpressionParser& line);
} // namespace ks::syntax
