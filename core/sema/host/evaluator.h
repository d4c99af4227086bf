// Follows a module's imports, constants and decorators. It computes with constants only and touches nothing outside
// itself: whatever needs more becomes an Unknown value, which is an error only if a kernel uses it.
#pragma once
#include "core/sema/scope.h"

#include <set>

namespace ks::sema::host {
/// How much evaluation one file may ask for, in expressions and array elements.
inline constexpr std::int64_t kMaxSteps = 4'000'000;

class Evaluator {
public:
    explicit Evaluator(World& world) : m_world(world) {}

    /// Parses a file and binds its names. The first is the opened file, whose kernels are collected.
    Unit& load(SourceFile source);
    [[nodiscard]] Value evaluate(const syntax::Expr& expr, Scope& scope);
    void import(const syntax::Stmt& stmt, Scope& scope);

private:
    enum class Exit : std::uint8_t { Next, Break, Continue, Return };

    // statements.cpp
    Exit run(std::span<const syntax::Stmt> block, Scope& scope);
    Exit run(const syntax::Stmt& stmt, Scope& scope);
    Exit runIf(const syntax::Stmt& stmt, Scope& scope);
    Exit runLoop(const syntax::Stmt& stmt, Scope& scope);
    void runUncertain(std::span<const syntax::Stmt> block, Scope& scope, const std::string& reason);
    void assign(const syntax::Expr& target, Value value, Scope& scope);
    void assignName(const std::string& name, Value value, Scope& scope, const SourceSpan& span);
    void forgetContents(const syntax::Expr& holder, Scope& scope);
    void defineFunction(const syntax::Stmt& stmt, Scope& scope);
    void defineClass(const syntax::Stmt& stmt, Scope& scope);
    Value newFunction(FunctionDef function, Scope& scope);
    Value invoke(FunctionDef& function, const Arguments& arguments);

    // imports.cpp
    Value importModule(const std::string& dottedName, const Unit& importer);

    // expressions.cpp
    Value evaluateKind(const syntax::Expr& expr, Scope& scope);
    Value evaluateItems(const syntax::Expr& expr, Scope& scope);
    Value evaluateCall(const syntax::Expr& expr, Scope& scope);
    Value evaluateComparison(const syntax::Expr& expr, Scope& scope);
    Value evaluateFString(const syntax::Expr& expr, Scope& scope);
    bool comprehend(const syntax::Expr& expr, std::size_t clause, Scope& scope, std::vector<Value>& items);
    Value call(const Value& callee, const Arguments& arguments, const SourceSpan& span, Scope& scope);

    World& m_world;
    std::set<const syntax::Stmt*> m_invoked; ///< The bodies that have been looked into for kernels.
    std::set<std::string> m_defined;
    Value m_returned;
    int m_uncertainJumps = 0; ///< Counts the returns, breaks and continues that may or may not have been taken.
    int m_depth = 0;
    int m_uncertain = 0; ///< Above 0 inside code that may not run, or may run any number of times.
};
} // namespace ks::sema::host
