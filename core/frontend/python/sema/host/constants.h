// Python's operations on constants. Each gives an Unknown value for whatever it does not follow; only those that
// take a reference to a container or an array change anything.
#pragma once
#include "core/frontend/python/sema/scope.h"

namespace ks::sema::host {
/// The most elements in a tuple or a range, and the most bytes in a string.
inline constexpr std::int64_t kMaxElements = 65536;
inline constexpr std::int64_t kMaxArrayElements = 1 << 20;
/// Of a list or a tuple, counting what its items hold.
inline constexpr std::int64_t kMaxParts = 500'000;
/// Work on this many items is done even when the steps have run out, or the code is only supposed.
inline constexpr std::int64_t kFewItems = 256;
/// For the memory of each item in a new list or tuple, beyond the step that any use of it takes.
inline constexpr std::int64_t kStepsPerNewItem = 3;
inline constexpr std::size_t kMaxText = std::size_t{1} << 22;
inline constexpr const char* kArithmeticFails = "its arithmetic fails or passes 126 bits";
inline constexpr const char* kTooLong = "it is too long to be a constant";
inline constexpr const char* kTooManyItems = "a list or dict grows past the limit of 65536 items";
inline constexpr const char* kTooCostly = "working it out passes the limit on constant evaluation";
/// Whether it is unknown for passing a limit, which is then the reason to give for what is made from it.
[[nodiscard]] inline bool passesLimit(const Value& value)
{
    return value.is(Value::Kind::Unknown) && (value.text == kTooCostly || value.text == kTooManyItems);
}

[[nodiscard]] Value binary(std::string_view op, const Value& a, const Value& b);
[[nodiscard]] Value unary(std::string_view op, const Value& a);
using NumberComparison = decltype(&foldComparison);
[[nodiscard]] Value compare(std::string_view op, const Value& a, const Value& b,
                            NumberComparison numbers = foldWeakComparison);
[[nodiscard]] Value attribute(const Value& base, const std::string& name);
/// A class's or an instance's member as it is stored, inherited or not; null if it has none.
[[nodiscard]] const Value* findMember(const Scope& scope, std::string_view name);
/// What a name or a dotted name stands for. Unlike evaluating it, this calls no property.
[[nodiscard]] Value named(const syntax::Expr& expr, const Scope& scope);
/// A slice is the Object "slice" with three items. Tuples may hold items that are not constant.
[[nodiscard]] Value subscript(const Value& base, const Value& index);
/// Calls a Symbol, a Type or a named tuple's class.
[[nodiscard]] Value call(const Value& callee, const Arguments& arguments);
/// Its items, theirs in turn, and one more for each 64 bytes of their text.
[[nodiscard]] std::int64_t partsIn(const Value& value);
/// The positions that a slice picks from a sequence of that length.
[[nodiscard]] std::optional<std::vector<std::int64_t>> slicePositions(const Value& slice, std::int64_t length);
/// The extents in an integer or a tuple of integers.
[[nodiscard]] std::optional<Shape> shapeOf(const Value& value);
[[nodiscard]] bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names);
/// The Python number that a NumPy scalar stands for.
[[nodiscard]] Number pythonNumber(Number number);

// What a library's function, or the method ".name", does with its arguments.
struct Reading {
    std::size_t inputs = 0; ///< How many of the first it only reads.
    bool shares = false;    ///< It may call them, and its result may hold them or share their memory.
};
[[nodiscard]] Reading readingOf(const std::string& path);
[[nodiscard]] bool isChangingMethod(std::string_view name);

// Iterables.
/// What a `for` over it would yield.
[[nodiscard]] std::optional<std::vector<Value>> iterate(const Value& iterable);
/// The length of a tuple, a list, a dict or bytes.
[[nodiscard]] std::optional<std::int64_t> storedLength(const Value& value);
/// Nothing if it is not a range of at most kMaxElements known integers.
[[nodiscard]] std::optional<std::int64_t> rangeLength(const Value& value);
/// The item at that position of such a range.
[[nodiscard]] Number rangeItem(const Value& range, std::int64_t position);
/// The items of such a range, or of an array with one axis.
[[nodiscard]] std::optional<std::vector<Number>> numbersOf(const Value& value);
/// `item in range`.
[[nodiscard]] std::optional<bool> rangeHolds(const Value& range, const Value& item);
[[nodiscard]] Value sortedItems(const Arguments& arguments);
/// min, max, sum or math.prod.
[[nodiscard]] Value foldItems(std::string_view name, const std::vector<Value>& items);
/// Those, and len, zip, any, list and their like.
[[nodiscard]] Value callOnIterables(std::string_view name, const std::vector<Value>& given);

// Lists and dicts.
[[nodiscard]] Value listOf(std::vector<Value> items);
[[nodiscard]] bool isContainer(const Value& value);
/// A list or a dict, even one whose contents are unknown.
[[nodiscard]] bool isChangeable(const Value& value);
/// An Unknown value that may be one of the parts of `whole`, so that changing or calling it may reach those.
[[nodiscard]] Value unknownPartOf(const Value& whole, std::string reason = {});
/// dict(source, **keywords), where the source is a dict or pairs.
[[nodiscard]] Value makeDict(const Arguments& arguments);
[[nodiscard]] Value callContainerMethod(const Value& container, std::string_view method, const Arguments& arguments);
/// `{key: value, ...}`.
[[nodiscard]] Value dictOf(const std::vector<Value>& keysAndValues);
/// `key in dict`, where that takes no search.
[[nodiscard]] std::optional<bool> dictHolds(const Value& dict, const Value& key);
/// Whether `whole[index]` takes no work in proportion to the whole.
[[nodiscard]] bool picksDirectly(const Value& whole, const Value& index);
// Each changes a container, and gives false for a change that it does not follow.
[[nodiscard]] bool setItem(Value& container, const Value& index, Value value);
[[nodiscard]] bool applyMethod(Value& container, std::string_view method, const Arguments& arguments);
[[nodiscard]] bool replaceItems(Value& list, const Value& other);

// Strings. A bytes object is the Object "bytes", with an integer item for each.
[[nodiscard]] Value bytesOf(std::string_view text);
[[nodiscard]] bool isAscii(std::string_view text);
/// The characters of a string, if it is ASCII.
[[nodiscard]] std::optional<std::vector<Value>> charactersOf(const std::string& text);
/// `specification` is what follows the expression in an f-string's field: "", "!r" or ":.3f".
[[nodiscard]] std::optional<std::string> formatValue(const Value& value, std::string_view specification);
/// int(), float(), ord() or bytes.fromhex() of a string.
[[nodiscard]] Value callOnText(std::string_view name, const std::vector<Value>& given);
[[nodiscard]] std::optional<std::string> toText(const Value& value);
[[nodiscard]] Value percentFormat(const std::string& pattern, const Value& operands);
[[nodiscard]] Value callTextMethod(const std::string& text, std::string_view method, const Arguments& arguments);

// NumPy.
[[nodiscard]] Value callNumpy(std::string_view name, const Arguments& arguments);
[[nodiscard]] Value callArrayMethod(const Value& array, std::string_view method, const Arguments& arguments);
[[nodiscard]] Value arrayBinary(std::string_view op, const Value& a, const Value& b);
[[nodiscard]] Value arrayUnary(std::string_view op, const Value& a);
[[nodiscard]] Value arrayAttribute(const Value& array, const std::string& name);
[[nodiscard]] Value arraySubscript(const Value& array, const Value& index);
/// Returns the work done, in steps. A store that is not followed loses the array.
std::int64_t storeInArray(ConstantArray& array, const Value& index, const Value& value);
/// Marks it as changed in an unknown way, and with it every array that shares its memory.
void loseArray(ConstantArray& array);
/// np.dtype(description, align=...).
[[nodiscard]] Value makeDType(const Value& description, bool align);
/// The function of that name in `math` (or NumPy's spelling of it) on floats.
[[nodiscard]] std::optional<double> realFunction(std::string_view name, const std::vector<double>& arguments);
[[nodiscard]] std::optional<std::complex<double>> complexFunction(std::string_view name, std::complex<double> z);
} // namespace ks::sema::host
