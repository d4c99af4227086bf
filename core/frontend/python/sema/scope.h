// The host side of a program as far as it can be known without running it: files, their names and their functions.
#pragma once
#include "core/frontend/python/sema/python_file.h"
#include "core/frontend/python/sema/value.h"
#include "core/frontend/python/syntax/ast.h"

#include <deque>
#include <set>
#include <span>

namespace ks::sema {
struct Unit {
    SourceFile source;
    syntax::Module tree;
    int index = 0;
    Scope* globals = nullptr;

    /// The text of a span that lies on one line; otherwise empty.
    [[nodiscard]] std::string_view textOf(const SourceSpan& span) const;
};

struct Scope {
    Unit* unit = nullptr;
    Scope* parent = nullptr;
    std::string prefix;         ///< "factory." or "Class." inside one.
    std::uint32_t identity = 0; ///< See Value::identity.
    bool isClass = false;
    bool isComprehension = false;
    Scope* baseClass = nullptr; ///< Of a class, its first base; of an instance, its class.
    std::map<std::string, Value, std::less<>> names;
    std::map<std::string, Scope*, std::less<>> outer; ///< Where `global` and `nonlocal` send each name.
    std::vector<std::string> starImports;             ///< Canonical paths of the libraries in `from x import *`.

    /// Looks outwards, then among the builtins and the names that kernels conventionally import.
    [[nodiscard]] std::optional<Value> lookup(const std::string& name) const;
};

/// What a decorator makes of a function.
struct Decoration {
    enum class Role : std::uint8_t { Plain, Device, Entry };
    Role role = Role::Plain;
    KernelKind kind = KernelKind::Kernel;
    std::optional<Dialect> dialect; ///< Unset: the caller's.
    std::vector<Value> signatures;
    std::string layout;
    std::map<std::string, std::string> texts;
    CompileOptions options;
    std::vector<std::string> linkedCode; ///< The CUDA C++ that link= names.
    bool forceInline = false;
    int maxThreads = 0;
    int minBlocks = 0;
    Diagnostics problems; ///< Reported when the function is used.
};

struct FunctionDef {
    enum class Binding : std::uint8_t { Instance, Static, Class, Property, CachedProperty };

    std::string name;
    SourceSpan span;
    std::span<const syntax::Expr> parameters;
    std::span<const syntax::Stmt> body;
    const syntax::Expr* lambdaBody = nullptr;
    Scope* scope = nullptr;                 ///< Where its free names are looked up.
    const FunctionDef* enclosing = nullptr; ///< The device code that it is defined in, whose variables it may read.
    bool capturesVariables = false;
    Scope* owner = nullptr; ///< The class that it is a method of.
    Binding binding = Binding::Instance;
    std::map<std::string, Value> defaults;
    Decoration decoration;
    std::vector<std::string> aliases;
    const Assumption* assumed =
        nullptr;         ///< Set if its decorator's options, or its being the one defined, are in doubt.
    bool isLazy = false; ///< A generator or a coroutine.
};

/// A function that Numba compiles in place of `stub`.
struct Overload {
    Value stub;
    FunctionDef* chooser = nullptr; ///< Takes the arguments' types and returns the code. Null for a lowering to LLVM.
    bool forCuda = false;
    SourceSpan span;
    std::vector<std::pair<Value, Value>> choices; ///< What it has returned, by a tuple of the types.
};

/// Owns everything that Values point to.
struct World {
    FileReader reader;
    std::map<std::string, Value> defines;
    std::deque<Unit> units;
    std::deque<Scope> scopes;
    std::deque<FunctionDef> functions;
    std::vector<FunctionDef*> entries;  ///< Those of the opened file that can be launched.
    std::deque<KernelInfo> textKernels; ///< CuPy's kernels that are written in C++.
    std::vector<Definition> definitions;
    Unit* support = nullptr; ///< See support_library.h.
    std::int64_t stepsLeft = 0;
    std::uint32_t lastIdentity = 0;
    std::map<std::uint32_t, Value> changed; ///< What each list or dict holds since it was last changed.
    std::set<Assumption> assumptions;
    std::map<std::uint32_t, const Assumption*> doubts;      ///< On the contents of objects, by identityOf.
    std::map<std::int64_t, const Assumption*> assumedTexts; ///< By place in `textKernels`.
    std::vector<Overload> overloads;

    /// What puts the value or its contents in doubt, or if `deep` any value within it; otherwise null.
    [[nodiscard]] const Assumption* doubtOn(const Value& value, bool deep = false) const;
    /// A list or a dict as it is now, though its items may be out of date in turn; any other value as it is.
    [[nodiscard]] const Value& present(const Value& value) const;
    Scope& newScope(Unit& unit, Scope* parent);
};

/// A function without its defaults and decoration.
[[nodiscard]] FunctionDef functionOf(const syntax::Stmt& definition, Scope& scope);
[[nodiscard]] FunctionDef functionOf(const syntax::Expr& lambda, Scope& scope);
} // namespace ks::sema
