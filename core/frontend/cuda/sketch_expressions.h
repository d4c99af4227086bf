// C++ expressions to IR, for sketch.cpp.
#pragma once
#include "core/frontend/cuda/sketch.h"

namespace ks::cpp {
/// Thrown for code that a sketch cannot stand for.
struct BeyondSketch : std::exception {};

/// The IR type of a declared C++ type: an integer, a bool, an array for a pointer, and float64 for all the rest.
[[nodiscard]] ir::Type sketchType(const Type& type);

struct SketchScope {
    const CudaFile& file;
    const NameLookup& templateValues;
    ir::Function function;
    std::vector<std::pair<std::string, int>> names; ///< The variables in scope, the innermost last.
    ir::Block* block = nullptr;                     ///< Where effects go.
    int depth = 0;

    [[nodiscard]] int find(const std::string& name) const;
    void emit(ir::Stmt stmt) const { block->push_back(std::move(stmt)); }
};

/// Counts one level of nesting while it lives, and refuses more than the stack should hold.
class SketchLevel {
public:
    explicit SketchLevel(SketchScope& scope);
    ~SketchLevel() { --m_scope.depth; }
    SketchLevel(const SketchLevel&) = delete;
    SketchLevel& operator=(const SketchLevel&) = delete;

private:
    SketchScope& m_scope;
};

/// Emits the expression's assignments and atomics, and gives its value.
[[nodiscard]] ir::Expr sketchExpression(SketchScope& scope, TokenView tokens);
[[nodiscard]] ir::Expr sketchConversion(SketchScope& scope, ir::Expr value, const ir::Type& type);
[[nodiscard]] ir::Expr opaqueValue(ir::Type type = ir::Type::scalar(DType::F64), std::vector<ir::Expr> operands = {});
} // namespace ks::cpp
