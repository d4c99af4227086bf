// Follows a module's imports, constants and decorators. It computes with constants only and touches nothing outside
// itself: whatever needs more becomes an Unknown value, which is an error only if a kernel uses it.
#pragma once
#include "core/frontend/python/sema/host/iteration.h"
#include "core/frontend/python/sema/name_use.h"
#include "core/frontend/python/sema/scope.h"

#include <functional>
#include <set>

namespace ks::sema::host {
/// How much evaluation one file may ask for, in expressions and array elements.
inline constexpr std::int64_t kMaxSteps = 4'000'000;
/// Making this many Values uses up the steps too, so that no operation can do much work without paying for it.
inline constexpr std::int64_t kMaxValuesMade = 12'000'000;

/// For the memory of each item in a new list or tuple, beyond the step that any use of it takes.
inline constexpr std::int64_t kStepsPerNewItem = 3;

/// The later rounds of loops that are not followed exactly have steps of their own, and leave the others to the file.
inline constexpr std::int64_t kStepsForLaterRounds = kMaxSteps / 4;

inline constexpr int kMaxEvaluationDepth = 600;
inline constexpr int kMaxValueNesting = 32;
/// A keyword that stands for the *arguments or **keywords of a call, where they are not known.
inline constexpr const char* kUnknownRest = "*";

class Evaluator {
public:
    explicit Evaluator(World& world) : m_world(world) {}

    /// Parses a file and binds its names. The first is the opened file, whose kernels are collected.
    Unit& load(SourceFile source);
    [[nodiscard]] Value evaluate(const syntax::Expr& expr, Scope& scope)
    {
        return evaluateFor(Use::Whole, expr, scope);
    }
    void import(const syntax::Stmt& stmt, Scope& scope);

private:
    enum class Exit : std::uint8_t { Next, Break, Continue, Return };
    /// A whole value is up to date throughout, and costs its size in steps. A reference to a list, a dict or a tuple
    /// costs one step: it may be kept or passed on, but its items are read only through World::present or `complete`.
    enum class Use : std::uint8_t { Whole, Reference };
    enum class Runs : std::uint8_t { AtMostOnce, Repeatedly };

    // statements.cpp
    Exit run(std::span<const syntax::Stmt> block, Scope& scope);
    Exit run(const syntax::Stmt& stmt, Scope& scope);
    Exit runIf(const syntax::Stmt& stmt, Scope& scope);
    void assign(const syntax::Expr& target, Value value, Scope& scope);
    void assignName(const std::string& name, Value value, Scope& scope, const SourceSpan& span);
    void runAugmented(const syntax::Stmt& stmt, Scope& scope);
    void defineFunction(const syntax::Stmt& stmt, Scope& scope);
    Value newFunction(FunctionDef function, Scope& scope);

    // uncertain.cpp
    /// `bound` has the names of the scope that `follow` may set.
    void followUncertain(const BindingCounts& bound, Scope& scope, const SourceSpan& span, const std::string& reason,
                         const std::function<void()>& follow);
    void runUncertain(std::span<const syntax::Stmt> block, Scope& scope, const std::string& reason);
    void runUncertainLoop(const syntax::Stmt& loop, Scope& scope, const std::string& reason);
    /// What one round leaves unknown may spread in the next. Follows a second, and more while names become unknown.
    void followLaterRounds(const BindingCounts& bound, Scope& scope, const SourceSpan& span, const std::string& reason,
                           const std::function<void()>& round);
    void forgetOuterNames(const syntax::Stmt& stmt, Scope& scope);
    /// The names that `:=` binds in it.
    const BindingCounts& walrusesIn(const syntax::Expr& expr);
    /// A probe follows code whose value is not needed, or cannot be known, for the sake of what it changes.
    /// The result is an Unknown value that may be part of what the expressions give.
    Value probe(std::span<const syntax::Expr> exprs, Scope& scope, std::string reason = {});
    /// What it would give if it ran. Unlike `probe`, this follows what changes nothing, too.
    Value probeValue(const syntax::Expr& expr, Scope& scope);
    /// The rounds that `comprehend` did not reach.
    void probeRounds(const syntax::Expr& comprehension, Scope& own);
    /// The calls that `map` or `filter` makes.
    void probeCalls(const Value& callee, std::span<const Value> iterables, const SourceSpan& span, Scope& scope);
    void probeWith(const BindingCounts& bound, Scope& scope, const SourceSpan& span, Runs runs,
                   const std::function<void()>& follow);
    bool isWorthProbing(const syntax::Expr& expr, const Scope& scope);
    /// Probes and later rounds define no kernel, give none a name, and read no file.
    [[nodiscard]] bool mayDefine() const { return m_probing == 0 && !m_inLaterRounds; }
    bool definesKernels(std::span<const syntax::Stmt> block);
    /// Whether a call of it is left out, here.
    bool isPassedOver(const FunctionDef& function);

    // loops.cpp
    Iteration beginIteration(const syntax::Expr& expr, Scope& scope, Use use = Use::Reference);
    void assignItem(const syntax::Expr& target, const Iteration& iteration, std::int64_t round, Scope& scope);
    /// Whether a loop's body adds to or changes something that is a constant so far. Other loops are not worth running.
    bool updatesConstant(std::span<const syntax::Stmt> block, const Scope& scope);
    Exit runLoop(const syntax::Stmt& stmt, Scope& scope);
    Value evaluateComprehension(const syntax::Expr& expr, Scope& scope);
    bool comprehend(const syntax::Expr& expr, std::size_t clause, Scope& scope, std::vector<Value>& items);

    // calls.cpp
    Value evaluateCall(const syntax::Expr& expr, Scope& scope);
    Value callMethodOf(Value holder, const syntax::Expr& expr, const Arguments& arguments, Scope& scope);
    Value call(const Value& callee, const Arguments& arguments, const SourceSpan& span, Scope& scope);
    std::optional<Value> callWithFunctions(const std::string& path, const Arguments& arguments, const SourceSpan& span,
                                           Scope& scope);
    void bindParameters(const FunctionDef& function, const Arguments& arguments, Scope& locals);
    Value invoke(FunctionDef& function, const Arguments& arguments);
    /// Frees a finished scope, unless a later one or any function since the first `functions` may refer to it.
    void release(const Scope& scope, std::size_t functions);

    // classes.cpp
    void defineClass(const syntax::Stmt& stmt, Scope& scope);
    Value newInstance(Scope& scope, Scope* baseClass);
    Value instantiate(Scope& type, const Arguments& arguments, const SourceSpan& span);
    void fillFields(const Value& instance, const Arguments& arguments, const SourceSpan& span);
    Value member(const Value& base, const std::string& name);
    void storeMember(const Value& holder, const std::string& name, Value value, const SourceSpan& span);

    // changes.cpp
    /// Gives each new list and dict in the value an identity, and each older one its present contents. False if
    /// that changed nothing.
    bool track(Value& value, int nesting = 0);
    void trackEveryName();
    /// Whether a change to the object, here, is sure to happen once.
    [[nodiscard]] bool isCertainFor(const Value& object) const;
    /// `edit` gives false for a change that it does not follow, after which the container may hold anything `given`.
    void change(const Value& container, const std::function<bool(Value&)>& edit, const Arguments& given,
                const SourceSpan& span);
    void storeItem(const Value& holder, const Value& index, const Value& value, const SourceSpan& span);
    void callChangingMethod(const Value& holder, std::string_view method, const Arguments& arguments,
                            const SourceSpan& span);
    /// After code that is not followed has had the value, nothing that can change in it is known.
    void forget(const Value& value, const SourceSpan& span, int nesting = 0);
    void forget(const Arguments& arguments, const SourceSpan& span);
    /// Takes the steps for working through so many array elements; false if they are many and none are left.
    bool afford(std::int64_t elements, std::string_view operation = {});

    // imports.cpp
    Value importModule(const std::string& dottedName, const Unit& importer);

    // expressions.cpp
    Value evaluateFor(Use use, const syntax::Expr& expr, Scope& scope);
    Value refer(const syntax::Expr& expr, Scope& scope) { return evaluateFor(Use::Reference, expr, scope); }
    std::optional<bool> truthOf(const syntax::Expr& expr, Scope& scope);
    /// Brings the value up to date and pays for it, `extra` steps included; or makes it Unknown, if it is too large.
    void settle(Value& value, const SourceSpan& span, std::int64_t extra = 0);
    /// Makes a whole value of what may be a reference.
    void complete(Value& value, const SourceSpan& span);
    /// Makes it ready for `value[index]`.
    void completeFor(Value& value, const Value& index, const SourceSpan& span);
    Value evaluateKind(const syntax::Expr& expr, Scope& scope);
    /// An Unknown value that may be `other`, or what one of the choices gives.
    Value anyOf(std::span<const syntax::Expr> choices, Scope& scope, Value other = {});
    Value evaluateItems(const syntax::Expr& expr, Scope& scope);
    Value itemOf(Value base, const Value& index, const SourceSpan& span);
    Value evaluateComparison(const syntax::Expr& expr, Scope& scope);
    Value evaluateFString(const syntax::Expr& expr, Scope& scope);

    World& m_world;
    std::int64_t m_lastValue = ValueMeter::made + kMaxValuesMade;
    std::set<const syntax::Stmt*> m_invoked; ///< The bodies that have been looked into for kernels.
    std::set<std::string> m_defined;
    Value m_returned;
    int m_uncertainJumps = 0; ///< Counts the returns, breaks and continues that may or may not have been taken.
    int m_depth = 0;
    int m_uncertain = 0;                   ///< Above 0 inside code that may not run, or may run any number of times.
    std::uint32_t m_olderIdentities = 0;   ///< Objects up to this one were made before the innermost such code began.
    int m_probing = 0;                     ///< Above 0 inside a probe.
    std::vector<SourceSpan> m_probedCalls; ///< The functions that the probe is inside.
    std::map<const syntax::Stmt*, bool> m_definesKernels;
    std::map<const syntax::Expr*, BindingCounts> m_walruses;
    bool m_inLaterRounds = false;
    std::int64_t m_stepsForLaterRounds = kStepsForLaterRounds;
};
} // namespace ks::sema::host
