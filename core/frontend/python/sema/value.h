// What a Python expression stands for: something known while compiling, or IR that computes it on the device.
#pragma once
#include "core/frontend/python/sema/number.h"
#include "core/model/kernel_info.h"

#include <atomic>
#include <map>
#include <memory>
#include <span>

namespace ks::sema {
struct FunctionDef;
struct Scope;
struct Value;

/// Why a value that host code gives may not be the one that running the file would give.
struct Assumption {
    SourceSpan span;
    std::string reason;      ///< Follows "line 5, where".
    std::string lastingName; ///< A name that stays in doubt whatever it is set to later.

    [[nodiscard]] std::string text() const;
    bool operator<(const Assumption& other) const;
};

/// Keeps the first assumption that something rests on. One is enough to warn of.
inline void assume(const Assumption*& held, const Assumption* why)
{
    held = held != nullptr ? held : why;
}

/// A NumPy array built by the module, in row-major order.
struct ConstantArray {
    DType dtype = DType::F64;
    Shape shape;
    std::vector<Number> elements;
    bool lost = false;                    ///< Host code changed it in a way that was not followed.
    std::uint32_t identity = 0;           ///< Of its memory, which views take from `base`; see Value::identity.
    const Assumption* reshaped = nullptr; ///< Set if its shape or dtype may have been changed in place.

    std::shared_ptr<ConstantArray> base; ///< For a view: the array that owns the memory.
    std::vector<std::int64_t> offsets;   ///< Of a view's elements in `base`; empty if it may as well be a copy.
    std::vector<std::weak_ptr<ConstantArray>> views;
};

/// Why a value is wider than the user may think, for the float64-promotion advice.
struct Provenance {
    SourceSpan literal;       ///< The Python literal or constant that set the type, if nothing else did.
    bool holdsSingle = false; ///< float32 data went into it.
    bool operator==(const Provenance&) const = default;
};

/// Counts the Values that this thread makes or copies, which measures the work of evaluation whatever causes it.
struct ValueMeter {
    static constinit inline thread_local std::int64_t made = 0;

    ValueMeter() noexcept { ++made; }
    ValueMeter(const ValueMeter& /*other*/) noexcept { ++made; }
    ValueMeter(ValueMeter&&) noexcept = default;
    ValueMeter& operator=(const ValueMeter&) noexcept = default;
    ValueMeter& operator=(ValueMeter&&) noexcept = default;
    ~ValueMeter() = default;
};

/// The Values within a Value. Copies share them until one is edited, so a copy costs the same whatever they hold.
class Items {
public:
    Items() = default;
    Items(std::vector<Value> values);
    Items(std::initializer_list<Value> values);

    [[nodiscard]] const std::vector<Value>& all() const;
    [[nodiscard]] const Value* begin() const;
    [[nodiscard]] const Value* end() const;
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] bool empty() const { return size() == 0; }
    [[nodiscard]] const Value& operator[](std::size_t index) const;
    [[nodiscard]] bool areShared() const { return m_storage.use_count() > 1; }
    [[nodiscard]] bool areConstant() const;

    /// Copies them first if they are shared. Finish the edit before these Items are next copied or asked anything.
    [[nodiscard]] std::vector<Value>& edit();
    /// The same, for changing each in its place.
    [[nodiscard]] std::span<Value> editEach();
    void add(Value value);
    void addAll(const std::vector<Value>& values);

private:
    struct Storage;
    std::shared_ptr<Storage> m_storage;
};

struct Value {
    enum class Kind : std::uint8_t {
        Unknown, ///< Only running host code would tell; `text` says why, and it may be a part of one of `items`.
        None,
        Number, ///< `number`; `text` is its name, if it has one; `expr`, if set, spells it in terms of names.
                ///< `scope` is the class of a member of an enum that is not also an int.
        Text,
        Tuple,     ///< `items`, of any kinds. `text` is "list" for a list; `fieldNames` for a named tuple.
        Dict,      ///< `items`: key, value, key, value...
        Symbol,    ///< A library's module or function, `text` being its canonical path; `items` are bound arguments.
        Type,      ///< `type`; or, without one, void (no `items`) or a tuple type (`items`).
        Signature, ///< `items`: the result's Type (None if not given), then the parameters'.
        Array,     ///< `array`; `text` is its name.
        Function,  ///< `function`.
        Namespace, ///< A class, an instance or a neighbouring module: `scope`.
        Object,    ///< Of the class named `text` ("range", "zip", "grid_group"), made from `items`.
        Runtime,   ///< `expr`.
    };

    Kind kind = Kind::Unknown;
    /// CuPy's small integers stay C ints until they are assigned, and its float16 a float until it is stored; this is
    /// the type that they will get.
    std::optional<DType> nominal;
    /// Of a list, a dict or an instance in host code: equal for two names of one object, and rising with time.
    std::uint32_t identity = 0;
    Number number;
    std::string text;
    Items items;
    /// Of a Dict: where in `items` the value of each number, string or tuple of them is, by the key's spelling.
    std::shared_ptr<std::map<std::string, std::size_t>> places;
    std::optional<ir::Expr> expr;
    std::shared_ptr<const DeclaredType> type;
    std::shared_ptr<const std::vector<std::string>> fieldNames;
    std::shared_ptr<const Value> known; ///< For a Runtime value: the constant that it is certain to hold.
    std::shared_ptr<ConstantArray> array;
    FunctionDef* function = nullptr;
    Scope* scope = nullptr;
    /// Of a value from host code: why it may be another. World::doubtOn also knows of changes to what it holds.
    const Assumption* assumed = nullptr;
    Provenance provenance;
    SourceSpan span;
    [[no_unique_address]] ValueMeter meter;

    [[nodiscard]] static Value unknown(std::string reason) { return {.text = std::move(reason)}; }
    [[nodiscard]] static Value none() { return {.kind = Kind::None}; }
    [[nodiscard]] static Value of(Number number) { return {.kind = Kind::Number, .number = number}; }
    [[nodiscard]] static Value ofInteger(BigInt value) { return of(Number::ofInteger(value)); }
    [[nodiscard]] static Value ofBool(bool value) { return of(Number::ofBool(value)); }
    [[nodiscard]] static Value ofText(std::string text) { return {.kind = Kind::Text, .text = std::move(text)}; }
    [[nodiscard]] static Value ofType(DeclaredType type);
    [[nodiscard]] static Value ofType(DType dtype) { return ofType(DeclaredType{.element = {dtype}}); }
    [[nodiscard]] static Value tuple(Items items) { return {.kind = Kind::Tuple, .items = std::move(items)}; }
    [[nodiscard]] static Value symbol(std::string path, std::vector<Value> bound = {});
    [[nodiscard]] static Value object(std::string name, std::vector<Value> items = {});
    [[nodiscard]] static Value runtime(ir::Expr expr);

    [[nodiscard]] bool is(Kind other) const { return kind == other; }
    [[nodiscard]] bool isObject(std::string_view name) const { return kind == Kind::Object && text == name; }
    [[nodiscard]] bool isRuntimeArray() const { return kind == Kind::Runtime && expr->type.isArray(); }
    [[nodiscard]] bool isScalar() const
    {
        return kind == Kind::Number || (kind == Kind::Runtime && expr->type.isScalar());
    }
    /// Nothing in it is computed on the device or unknown.
    [[nodiscard]] bool isConstant() const;
    /// Its value, if it is an integer that is certain while compiling.
    [[nodiscard]] std::optional<std::int64_t> integer() const;
    /// Its truth, if it is a constant.
    [[nodiscard]] std::optional<bool> truth() const;
    /// The element type that it names when used as a dtype: a type, `float`, or "f4".
    [[nodiscard]] std::optional<ElementType> elementType() const;
};

struct Items::Storage {
    enum class Answer : std::uint8_t { NotAsked, No, Yes };

    std::vector<Value> values;
    std::atomic<Answer> constant = Answer::NotAsked;
};

inline const Value* Items::begin() const
{
    return m_storage ? m_storage->values.data() : nullptr;
}

inline const Value* Items::end() const
{
    return begin() + size();
}

inline std::size_t Items::size() const
{
    return m_storage ? m_storage->values.size() : 0;
}

inline const Value& Items::operator[](std::size_t index) const
{
    return m_storage->values[index];
}

/// Of a list, a dict, an array's memory, a class, an instance or a module; otherwise 0.
[[nodiscard]] std::uint32_t identityOf(const Value& value);
/// Whether it is a function that a decorator compiles.
[[nodiscard]] bool isCompiled(const Value& value);
/// Bit for bit, so a NaN is the same as itself.
[[nodiscard]] bool sameNumber(const Number& a, const Number& b);
/// Whether two constants are the same thing.
[[nodiscard]] bool sameConstant(const Value& a, const Value& b);
/// For messages: "a string", "float32[:, ::1]", "the module math".
[[nodiscard]] std::string describe(const Value& value);

struct Arguments {
    std::vector<Value> positional;
    std::vector<std::pair<std::string, Value>> keywords;

    /// The argument at that position or of that name.
    [[nodiscard]] const Value* find(std::size_t position, std::string_view name) const;
    [[nodiscard]] const Value* find(std::string_view name) const { return find(positional.size(), name); }
};
} // namespace ks::sema
