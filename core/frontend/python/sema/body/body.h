// Types one function's body for one Instance, walking its syntax in the order in which it runs.
#pragma once
#include "core/frontend/python/sema/body/arrays.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/names.h"

namespace ks::sema {
class Body {
public:
    Body(Builder& builder, Instance& instance);
    /// Mistakes go to the instance's diagnostics; the function is then incomplete.
    [[nodiscard]] ir::Function translate();

private:
    /// A break or a continue, and what must run just before it.
    struct Jump {
        Path path;
        ir::Block code;
        bool isBreak = false;
    };
    struct Loop {
        const syntax::Stmt& stmt;
        BindingCounts bound;
        int counterSlot = -1; ///< The name that is the IR loop's own variable, if any.
        std::deque<Jump> jumps;
        ir::Block body;
        Path exit; ///< Where the loop runs out, rather than breaks.
    };

    // function.cpp
    void bindParameters();
    Value flattenParameter(const std::string& name, const ir::Type& type);
    void returnValue(Value value);
    void settleReturns();
    void emitComments(const syntax::Stmt& stmt);
    void skipComments(std::span<const syntax::Stmt> block);
    Value defineInner(FunctionDef function);
    Captures capturesOf(const FunctionDef& function);

    // statements.cpp
    void block(std::span<const syntax::Stmt> statements);
    void statement(const syntax::Stmt& stmt);
    void assignment(const syntax::Stmt& stmt);
    void augmentedAssignment(const syntax::Stmt& stmt);
    void assign(const syntax::Expr& target, Value value);
    void assignSeveral(const syntax::Expr& target, Value value);
    Place locateTarget(const syntax::Expr& target);
    void branch(const syntax::Stmt& stmt);
    void fail(const syntax::Stmt& stmt);
    template <class F>
    bool attempt(F&& work)
    {
        try {
            work();
            return true;
        } catch (const Refusal&) {
            return false;
        }
    }

    // loops.cpp
    void whileLoop(const syntax::Stmt& stmt);
    void forLoop(const syntax::Stmt& stmt);
    void rangeLoop(Loop& loop, const Value& range);
    void unrolledLoop(Loop& loop, Value items);
    void countedLoop(Loop& loop, ir::Stmt head, const std::function<void()>& round);
    void jump(bool isBreak);
    /// Types the body until the types at the loop's head settle. `round` emits one round and sets `loop.exit`.
    void settleLoop(Loop& loop, const std::function<void()>& round);
    bool typeRound(Loop& loop, const Path& head, const std::function<void()>& round);
    void closeLoop(Loop& loop, ir::Stmt head);
    void keepThroughLoop(const Loop& loop, Value& value);
    [[nodiscard]] bool outlivesLoop(const std::string& name, const syntax::Stmt& loop);

    // expressions.cpp
    Value evaluate(const syntax::Expr& expr);
    /// The result may be an array expression, whose elements are yet to be computed.
    Value evaluateLazily(const syntax::Expr& expr);
    Value evaluateKind(const syntax::Expr& expr);
    std::vector<Value> evaluateAll(std::span<const syntax::Expr> exprs, bool lazily = false);
    Value evaluateName(const syntax::Expr& expr);
    Value evaluateCall(const syntax::Expr& expr);
    Value callChosen(const Value& functions, const Value& index, std::size_t first, const Arguments& arguments);
    Value evaluateComparison(const syntax::Expr& expr, std::size_t link, Value left);
    Value evaluateBoolOp(const syntax::Expr& expr, std::size_t first);
    ir::Expr condition(const syntax::Expr& expr);
    /// Evaluates only the side that `test` picks.
    Value choose(ir::Expr test, const std::function<Value()>& whenTrue, const std::function<Value()>& whenFalse);
    ir::Expr shortCircuit(ir::Op op, ir::Expr first, const std::function<ir::Expr()>& second);

    Instance& m_instance;
    const FunctionDef& m_definition;
    Emitter m_out;
    Names m_names;
    Scope* m_scope; ///< Where the names that are not local are found.
    std::vector<Loop*> m_loops;
    const syntax::Expr* m_mayBeNone = nullptr; ///< The expression whose value need not be more than None.
    /// By loop and slot: what earlier rounds of typing showed that the name holds at the loop's head.
    std::map<const syntax::Stmt*, std::map<int, Binding>> m_heads;
    std::optional<std::map<std::string, int>> m_mentions;
    int m_commentLine; ///< Comments up to this line have been emitted.
};
} // namespace ks::sema
