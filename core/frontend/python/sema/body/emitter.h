// Writes one function's statements, and turns Values into IR.
#pragma once
#include "core/frontend/python/sema/body/builder.h"
#include "core/frontend/python/sema/body/rules.h"
#include "core/ir/build.h"

#include "core/frontend/python/sema/dialect_rules.h"
#include <set>
#include <utility>

namespace ks::sema {
/// Abandons the statement that is being typed. Its diagnostic, if it needs one, has been recorded.
struct Refusal : std::exception {};

class Emitter {
public:
    /// A point in the current block.
    struct Mark {
        std::size_t position = 0;
        int effects = 0;
    };

    Emitter(Builder& owner, Instance& typed) : builder(owner), instance(typed), m_block(&function.body) {}
    Emitter(const Emitter&) = delete;
    Emitter& operator=(const Emitter&) = delete;

    [[nodiscard]] Dialect dialect() const { return instance.dialect; }
    [[nodiscard]] const DialectRules& rules() const { return rulesOf(instance.dialect); }
    [[nodiscard]] Unit& unit() const { return *instance.definition->scope->unit; }

    [[nodiscard]] Diagnostic diagnostic(Severity severity, const SourceSpan& where, std::string code,
                                        std::string message, std::string help) const;
    void report(Diagnostic found) { instance.diagnostics.push_back(std::move(found)); }
    [[noreturn]] void refuseAt(const SourceSpan& where, std::string code, std::string message, std::string help);
    [[noreturn]] void refuse(std::string code, std::string message, std::string help);
    /// "expected a number here, but this is a tuple".
    [[noreturn]] void refuseValue(const Value& value, std::string_view expected, std::string help = {});

    /// Nothing if the value has no form on the device.
    [[nodiscard]] std::optional<ir::Type> typeOf(const Value& value);
    [[nodiscard]] DType dtypeOf(const Value& scalar);
    [[nodiscard]] OperandType operandType(const Value& scalar);
    [[nodiscard]] ir::Expr lower(Value value);
    [[nodiscard]] ir::Expr lowerAs(Value scalar, DType dtype);
    [[nodiscard]] ir::Expr lowerAs(Value value, const ir::Type& type);
    /// For a value that is stored, or returned as a signature declares. A checked run reports it if it does not fit.
    [[nodiscard]] ir::Expr lowerImplicitly(Value scalar, DType dtype);
    /// Where CuPy assigns a float literal, it is a float32 before it becomes the target's type.
    void settleLiteral(Value& value, DType target);
    [[nodiscard]] ir::Expr lowerArray(Value value);
    /// In its own integer type.
    [[nodiscard]] ir::Expr lowerInteger(Value value);
    [[nodiscard]] ir::Expr truth(Value value);
    /// `type` is what unify() gives for the expression's type and another.
    [[nodiscard]] ir::Expr convert(ir::Expr expr, const ir::Type& type);
    /// The items of a tuple of either kind.
    [[nodiscard]] std::optional<std::vector<Value>> tupleItems(const Value& value);

    void emit(ir::Stmt stmt);
    void emitFailure(ir::Expr condition, std::string text);
    /// Performs the operation now, and gives its result.
    Value effect(ir::Expr operation);
    [[nodiscard]] int newTemporary(ir::Type type, std::string name = "value");
    [[nodiscard]] ir::Expr variable(int index) const { return ir::variable(function, index); }
    /// Computes the expression now.
    [[nodiscard]] ir::Expr temporary(ir::Expr expr, std::string name = "value");
    /// An equal expression that is cheap enough to write twice.
    [[nodiscard]] ir::Expr share(ir::Expr expr);
    void share(Value& value);
    /// Makes the value immune to whatever is assigned or stored later.
    void pin(Value& value);
    /// If the last statement computed `value` into a temporary, takes that statement back and gives its expression.
    [[nodiscard]] std::optional<ir::Expr> reclaim(const Value& value);

    [[nodiscard]] Mark mark() const { return {m_block->size(), m_effects}; }
    /// If anything with an effect was emitted after the mark, computes the value at the mark instead.
    void keepBefore(Value& value, const Mark& point);
    void noteEffect() { ++m_effects; }
    [[nodiscard]] ir::Block& block() const { return *m_block; }

    /// What `write` emits, as a block of its own.
    template <class F>
    [[nodiscard]] ir::Block capture(F&& write)
    {
        ir::Block captured;
        into(captured, write);
        return captured;
    }

    template <class F>
    void into(ir::Block& target, F&& write)
    {
        struct Restore {
            ir::Block*& current;
            ir::Block* outer;
            ~Restore() { current = outer; }
        } const restore{m_block, std::exchange(m_block, &target)};
        write();
    }

    Builder& builder;
    Instance& instance;
    ir::Function function;
    SourceSpan span; ///< Of the construct that is being typed.
    std::set<int> reassignedParameters;
    std::set<int> ownsAllocation; ///< The variables that only ever hold an array which they were the first to name.

private:
    [[nodiscard]] bool canChange(const ir::Expr& expr) const;

    ir::Block* m_block;
    int m_effects = 0;
};

[[nodiscard]] bool readsMemory(const ir::Expr& expr);
} // namespace ks::sema
