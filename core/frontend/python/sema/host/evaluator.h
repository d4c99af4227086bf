// Follows a module's imports, constants and decorators. It touches nothing outside itself, and it trusts only what it
// models exactly: the cases of `run` and `evaluateKind`, the operations of constants.h and the readers of readers.cpp.
// Anything else gives an Unknown value, which a kernel cannot use, and puts an Assumption on every value that it could
// reach, which a kernel can use with a warning.
#pragma once
#include "core/frontend/python/sema/host/iteration.h"
#include "core/frontend/python/sema/name_use.h"
#include "core/frontend/python/sema/scope.h"

#include <functional>
#include <set>

namespace ks::sema::host {
/// The budget of one file. An expression, an item of a list or a few elements of an array take a step.
inline constexpr std::int64_t kMaxSteps = 5'000'000;
inline constexpr int kMaxEvaluationDepth = 600;
inline constexpr int kMaxValueNesting = 32;
/// A keyword that stands for the *arguments or **keywords of a call, where they are not known.
inline constexpr const char* kUnknownRest = "*";

class Evaluator {
public:
    /// Compiled code has types of its own, so following it as Python gives only roughly what it would.
    enum class Compiled : std::uint8_t { Unknown, Followed };
    explicit Evaluator(World& world, Compiled compiled = Compiled::Unknown) : m_world(world), m_compiled(compiled) {}

    /// Parses a file and binds its names. The first is the opened file, whose kernels are collected.
    Unit& load(SourceFile source);
    Value evaluate(const syntax::Expr& expr, Scope& scope) { return evaluateFor(Use::Whole, expr, scope); }
    void import(const syntax::Stmt& stmt, Scope& scope);
    Value invoke(FunctionDef& function, const Arguments& arguments);

private:
    using Block = std::span<const syntax::Stmt>;
    enum class Exit : std::uint8_t { Next, Break, Continue, Return };
    /// A whole value is up to date throughout, and costs its size in steps. A reference to a list, a dict or a tuple
    /// costs one step: it may be kept or passed on, but its items are read only through World::present or `complete`.
    enum class Use : std::uint8_t { Whole, Reference };
    /// Of code that only running the file would show to run. What it changes in older names and objects is...
    enum class Odds : std::uint8_t {
        Likely,    ///< changed, and assumed;
        Undecided, ///< Unknown;
        Unlikely,  ///< left as it was, and assumed. Such code is "supposed": it lists no kernel and reads no file.
    };
    struct Region {
        Odds odds;
        const Assumption* why;
        std::uint32_t older; ///< Objects and scopes up to this identity are there whether or not it runs.
        std::map<std::pair<Scope*, std::string>, std::optional<Value>> before; ///< Of the names that it has set.
    };
    /// A break, a continue or a return that may or may not have been taken.
    struct Jump {
        const Assumption* why = nullptr;
        int undecided = 0;
    };
    struct Frame {
        Jump loop;
        Jump function;
        Value returned = Value::none();
        Items otherResults;
    };
    /// What a name stood for when a function that reads it was compiled.
    struct Capture {
        FunctionDef* function;
        const syntax::Expr* name;
        Value value;
        const Assumption* why;
        std::optional<Odds> odds;
    };

    // statements.cpp
    Exit run(Block block, Scope& scope);
    Exit run(const syntax::Stmt& stmt, Scope& scope);
    Exit runTry(const syntax::Stmt& stmt, Scope& scope);
    Exit runIf(const syntax::Stmt& stmt, Scope& scope);
    void assign(const syntax::Expr& target, Value value, Scope& scope);
    void assignName(const std::string& name, Value value, Scope& scope, const SourceSpan& span);
    void runAugmented(const syntax::Stmt& stmt, Scope& scope);
    void defineFunction(const syntax::Stmt& stmt, Scope& scope);
    Value newFunction(FunctionDef function, Scope& scope);

    // doubts.cpp
    const Assumption* because(const SourceSpan& span, std::string reason, std::string lastingName = {});
    /// Runs `code` in a Region, unless `why` is null. True if that put a new assumption on a name.
    bool follow(Odds odds, const Assumption* why, const std::function<void()>& code, std::uint32_t older = 0);
    /// Likewise, and notes a jump out of it.
    Exit perhaps(Odds odds, const Assumption* why, Block block, Scope& scope);
    /// Supposes further rounds of code that has been followed once, until they put nothing new in doubt.
    void repeat(const Assumption* why, const std::function<void()>& round);
    /// The region with the longest odds among those that the object is older than.
    [[nodiscard]] const Region* regionOver(std::uint32_t identity) const;
    [[nodiscard]] bool isSupposing() const { return m_supposing > 0; }
    void bind(Scope& scope, const std::string& name, Value value);
    Value merge(Value old, Value now, const Region& region);
    void doubtName(Scope& scope, const std::string& name, const Assumption* why);
    /// Puts the contents of a list, a dict, an array or an instance in doubt, under all its names.
    void doubt(const Value& object, const Assumption* why);
    /// Hands a value to code that is not followed, which may change whatever it holds and call whatever it can.
    void expose(const Value& value, const Assumption* why);
    void expose(const Arguments& arguments, const Assumption* why);
    void supposeCalls(const Value& callee, const Value& arguments, const Assumption* why);
    /// Goes by the text of functions, as any importer may call them.
    void doubtWhatFunctionsSet(Block block, Scope& scope, const BindingCounts& locals = {}, bool followed = true);

    // compiled.cpp
    void capture(FunctionDef& function, const SourceSpan& span);
    Value snapshot(Value value);
    void restoreCaptures();
    Value callCompiled(FunctionDef& function, const Arguments& arguments, const SourceSpan& span);

    // loops.cpp
    Iteration beginIteration(const syntax::Expr& expr, Scope& scope, Use use = Use::Reference);
    void assignItem(const syntax::Expr& target, const Iteration& iteration, std::int64_t round, Scope& scope);
    /// Whether a loop's body adds to or changes something that is a constant so far. Other loops are not worth running.
    bool updatesConstant(Block block, const Scope& scope);
    Exit runLoop(const syntax::Stmt& stmt, Scope& scope);
    Value evaluateComprehension(const syntax::Expr& expr, Scope& scope);
    bool comprehend(const syntax::Expr& expr, std::size_t clause, Scope& scope, std::vector<Value>& items);

    // calls.cpp
    Value evaluateCall(const syntax::Expr& expr, Scope& scope);
    Value call(const Value& callee, const Arguments& arguments, const SourceSpan& span, Scope& scope);
    std::optional<Value> callWithFunctions(const std::string& path, const Arguments& arguments, const SourceSpan& span,
                                           Scope& scope);
    /// A call whose result is not known. A method's `path` is ".name", and its holder comes first in `arguments`.
    Value passOver(const std::string& path, const Arguments& arguments, const SourceSpan& span, std::string reason);
    void bindParameters(const FunctionDef& function, const Arguments& arguments, Scope& locals);
    /// Frees a finished scope, unless a later one or any function since the first `functions` may refer to it.
    void release(const Scope& scope, std::size_t functions);

    // classes.cpp
    void defineClass(const syntax::Stmt& stmt, Scope& scope);
    Value newInstance(Scope& scope, Scope* baseClass);
    Value instantiate(Scope& type, const Arguments& arguments, const SourceSpan& span);
    void fillFields(const Value& instance, const Arguments& arguments, const SourceSpan& span);
    Value member(const Value& base, const std::string& name, const SourceSpan& span);
    void storeMember(const Value& holder, const std::string& name, Value value, const SourceSpan& span);

    // changes.cpp
    /// Gives each new list, dict and array in the value an identity, and each older list and dict its present
    /// contents. False if that changed nothing.
    bool track(Value& value, int nesting = 0);
    void trackEveryName();
    /// `edit` gives false for a change that it does not follow, after which the object may hold anything `given`.
    void change(const Value& object, const std::function<bool(Value&)>& edit, const Arguments& given,
                const SourceSpan& span);
    void forget(const Value& object, const SourceSpan& span);
    void storeItem(const Value& holder, const Value& index, const Value& value, const SourceSpan& span);
    void callChangingMethod(const Value& holder, std::string_view method, const Arguments& arguments,
                            const SourceSpan& span);

    // imports.cpp
    Value importModule(const std::string& dottedName, const Unit& importer);
    void importAll(const Value& module, const syntax::Stmt& stmt, Scope& scope);

    // expressions.cpp
    Value evaluateFor(Use use, const syntax::Expr& expr, Scope& scope);
    Value refer(const syntax::Expr& expr, Scope& scope) { return evaluateFor(Use::Reference, expr, scope); }
    /// For what is gone through at once, and so may be an iterator.
    Value consume(Use use, const syntax::Expr& expr, Scope& scope);
    /// Notes that what is being worked out depends on the value, and with `Whole` on all that it holds.
    void read(const Value& value, Use use);
    std::optional<bool> truthOf(const Value& value);
    /// Brings the value up to date and pays for it, `extra` steps included; or makes it Unknown, if it is too large.
    void settle(Value& value, const SourceSpan& span, std::int64_t extra = 0);
    /// Makes a whole value of what may be a reference, or as much of one as `value[*index]` needs.
    void complete(Value& value, const SourceSpan& span, const Value* index = nullptr);
    /// Takes the steps for working through so many array elements; false if they are too many.
    bool afford(std::int64_t elements, std::string_view operation = {});
    Value evaluateKind(const syntax::Expr& expr, Scope& scope);
    /// An Unknown value that may be `other`, or part of what the expressions would give.
    Value suppose(std::span<const syntax::Expr> exprs, Scope& scope, Value other = {}, std::string reason = {});
    Value choose(const syntax::Expr& expr, Scope& scope);
    Value evaluateItems(const syntax::Expr& expr, Scope& scope);
    Value itemOf(Value base, const Value& index, const SourceSpan& span);
    Value evaluateComparison(const syntax::Expr& expr, Scope& scope);

    World& m_world;
    Compiled m_compiled;
    std::int64_t m_valuesPaidFor = ValueMeter::made;
    int m_depth = 0;
    Frame m_frame;
    const Assumption* m_read = nullptr; ///< The first that the present expression or statement has met.
    const syntax::Expr* m_consumed = nullptr;
    std::deque<Region> m_regions;
    int m_supposing = 0;
    bool m_repeating = false;
    std::uint32_t m_oldestDoubted = 0;
    std::set<std::uint32_t> m_exposed;
    std::map<FunctionDef*, const Assumption*> m_exposedFunctions;
    std::vector<SourceSpan> m_supposedCalls;
    /// The bodies that have been followed, each with null; or with the reason why it has only been supposed.
    std::map<const syntax::Stmt*, const Assumption*> m_invoked;
    std::set<const syntax::Stmt*> m_skipped; ///< Those that were called when no steps were left.
    std::set<std::string> m_defined;
    std::vector<Capture> m_captures;
    std::set<std::pair<const FunctionDef*, bool>> m_captured;
    std::set<std::pair<const FunctionDef*, std::vector<std::uint32_t>>> m_launches;
    std::map<std::shared_ptr<ConstantArray>, std::shared_ptr<ConstantArray>> m_copies;
};
} // namespace ks::sema::host
