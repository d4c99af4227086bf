#include "core/frontend/python/sema/body/meanings.h"

#include "core/base/codes.h"
#include "core/base/utf8.h"
#include "core/frontend/python/sema/body/fields.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/ir/build.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fmt/format.h>

namespace ks::sema {
namespace {
constexpr std::int64_t kLongestStringValue = 256;
constexpr std::int64_t kNotATime = INT64_MIN;

struct TimeUnit {
    std::string_view name;
    std::int64_t ofNext; ///< How many of the next unit it has; 0 if that varies.
};
constexpr auto kTimeUnits = std::to_array<TimeUnit>({{"Y", 12},
                                                     {"M", 0},
                                                     {"W", 7},
                                                     {"D", 24},
                                                     {"h", 60},
                                                     {"m", 60},
                                                     {"s", 1000},
                                                     {"ms", 1000},
                                                     {"us", 1000},
                                                     {"ns", 1000},
                                                     {"ps", 0}});

std::size_t unitOf(std::string_view meaning)
{
    return std::ranges::find(kTimeUnits, meaning.substr(3, meaning.size() - 4), &TimeUnit::name) - kTimeUnits.begin();
}

bool isTime(std::string_view meaning)
{
    return meaning.starts_with("M8") || meaning.starts_with("m8");
}

Value meant(const std::string& meaning, std::vector<Value> items)
{
    // Each unit gets a type of its own, so that one name cannot hold seconds on one path and days on another unnoticed.
    if (isTime(meaning))
        items.resize(1 + unitOf(meaning) * 2 + (meaning[0] == 'M' ? 1 : 0), Value::ofBool(false));
    Value value = Value::tuple(std::move(items));
    value.fieldNames = std::make_shared<const std::vector<std::string>>(1, "<" + meaning);
    return value;
}

/// An element of an array of strings or times is a record, and stands for its one field.
Place unwrapped(Emitter& out, Place place)
{
    const ir::Type& type = place.array.type;
    const bool wraps = !place.isElement && type.rank == 0 && out.builder.elementOf(type).wrapped() != nullptr;
    return wraps ? locateField(out, std::move(place.array), "_") : place;
}

Value asValue(Emitter& out, const Value& value)
{
    return value.isRuntimeArray() ? readMeant(out, {*value.expr}) : value;
}

std::vector<Value> charactersIn(Emitter& out, const Value& value)
{
    if (value.isObject("bytes"))
        return value.items.all();
    if (const std::string meaning = meaningOf(value); !meaning.empty() && !isTime(meaning))
        return out.tupleItems(value).value_or(std::vector<Value>());
    if (!value.is(Value::Kind::Text))
        out.refuseValue(value, "a string");
    std::vector<Value> characters;
    for (std::string_view rest = value.text; !rest.empty(); rest.remove_prefix(firstCharacters(rest, 1).size()))
        characters.push_back(Value::ofInteger(firstCodePoint(rest).value));
    return characters;
}

ir::Expr countOf(Emitter& out, const Value& time)
{
    return out.share(out.lowerAs(out.tupleItems(time).value_or(std::vector{time})[0], DType::I64));
}

ir::Expr isNotATime(const ir::Expr& count)
{
    const std::optional<std::int64_t> constant = ir::constantInteger(count);
    return constant ? ir::boolean(*constant == kNotATime) : ir::binary(ir::Op::Equal, count, ir::integer(kNotATime));
}

/// As NumPy converts it: a coarser unit rounds down.
ir::Expr inUnit(Emitter& out, ir::Expr count, const std::string& from, const std::string& to)
{
    std::int64_t factor = 1;
    for (std::size_t unit = std::min(unitOf(from), unitOf(to)); unit < std::max(unitOf(from), unitOf(to)); ++unit) {
        if (__builtin_mul_overflow(factor, kTimeUnits[unit].ofNext, &factor) || factor == 0)
            out.refuse(codes::kTypeError, fmt::format("{} and {} have no fixed ratio that fits in 64 bits", from, to),
                       "convert the arrays to one unit with astype");
    }
    return factor == 1 ? count
                       : ir::binary(unitOf(from) < unitOf(to) ? ir::Op::Multiply : ir::Op::FloorDivide,
                                    std::move(count), ir::integer(factor));
}

Value timeOperator(Emitter& out, std::string_view op, const Value& a, const Value& b)
{
    const std::string left = meaningOf(a);
    const std::string right = meaningOf(b);
    const std::string kinds = std::string(1, left.empty() ? 'n' : left[0]) + (right.empty() ? 'n' : right[0]);
    const std::string finer = left.empty() ? right : right.empty() || unitOf(left) > unitOf(right) ? left : right;
    ir::Expr missing = ir::boolean(false);
    const auto operand = [&](const Value& side, const std::string& meaning) {
        if (meaning.empty())
            return side;
        const ir::Expr count = countOf(out, side);
        missing = logical(ir::Op::Or, missing, isNotATime(count));
        return Value::runtime(inUnit(out, count, meaning, finer));
    };
    const Value x = operand(a, left);
    const Value y = operand(b, right);
    if (const bool compares = op.ends_with('=') || op == "<" || op == ">";
        compares && (kinds == "MM" || kinds == "mm")) {
        ir::Expr holds = out.truth(comparison(out, op, x, y));
        return Value::runtime(op == "!=" ? logical(ir::Op::Or, missing, holds)
                                         : logical(ir::Op::And, negation(missing), holds));
    }
    const auto unlessMissing = [&](DType dtype, ir::Expr otherwise) {
        return Value::runtime(
            ir::select(missing, std::move(otherwise), out.lowerAs(binaryOperator(out, op, x, y), dtype)));
    };
    if (kinds == "mm" && (op == "/" || op == "//"))
        return op == "/" ? unlessMissing(DType::F64, ir::real(std::numeric_limits<double>::quiet_NaN()))
                         : unlessMissing(DType::I64, ir::integer(0));
    const bool givesDate = (kinds == "Mm" && (op == "+" || op == "-")) || (kinds == "mM" && op == "+");
    const bool givesDuration =
        (kinds == "MM" && op == "-") || (kinds == "mm" && (op == "+" || op == "-" || op == "%")) ||
        (kinds == "mn" && (op == "*" || op == "/" || op == "//")) || (kinds == "nm" && op == "*");
    if (!givesDate && !givesDuration)
        out.refuse(codes::kTypeError,
                   fmt::format("{} does not apply to {} and {}", op, left.empty() ? describe(a) : left,
                               right.empty() ? describe(b) : right),
                   "subtract dates, add a duration to a date, or scale a duration; np.timedelta64(1, 's') makes one");
    return meant((givesDate ? "M" : "m") + finer.substr(1), {unlessMissing(DType::I64, ir::integer(kNotATime))});
}

/// The days since 1970 of "2024-02-29".
std::optional<std::int64_t> daysOf(const std::string& text)
{
    std::tm parts{};
    const char* end = ::strptime(text.c_str(), "%Y-%m-%d", &parts);
    const auto date = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
    return end != nullptr && *end == 0 && date.ok()
               ? std::optional(std::chrono::sys_days(date).time_since_epoch().count())
               : std::nullopt;
}
} // namespace

std::string meaningOf(const Value& value)
{
    return value.fieldNames && value.fieldNames->size() == 1 && value.fieldNames->front().starts_with('<')
               ? value.fieldNames->front().substr(1)
               : "";
}

Value readMeant(Emitter& out, Place place)
{
    place = unwrapped(out, std::move(place));
    if (place.meaning.empty())
        return read(std::move(place));
    const std::string meaning = place.meaning;
    if (isTime(meaning) && place.isElement)
        return meant(meaning, {read(std::move(place))});
    const std::int64_t length =
        isTime(meaning) || place.array.type.rank != 1 ? 0 : extentOf(out, place.array, 0).integer().value_or(0);
    if (length == 0 || length > kLongestStringValue)
        out.refuse(
            codes::kUnsupported,
            fmt::format(
                "a field that is an array of {}, or a string of over {} characters, is not supported in a kernel",
                meaning, kLongestStringValue),
            "view it as integers before saving it");
    const ir::Expr characters = named(out, std::move(place.array));
    std::vector<Value> items(length);
    for (std::int64_t at = 0; at < length; ++at)
        items[at] = Value::runtime(ir::load(characters, ir::operands(ir::integer(at))));
    return meant(meaning, std::move(items));
}

bool writeMeant(Emitter& out, const Place& place, const Value& value)
{
    const Place target = unwrapped(out, place);
    if (target.meaning.empty())
        return false;
    const Value source = asValue(out, value);
    if (isTime(target.meaning)) {
        const std::string meaning = meaningOf(source);
        if (!meaning.starts_with(target.meaning.substr(0, 2)))
            out.refuseValue(value, target.meaning[0] == 'M' ? "a date" : "a duration");
        const ir::Expr count = countOf(out, source);
        write(out, {target.array, target.indices, target.isElement},
              Value::runtime(meaning == target.meaning
                                 ? count
                                 : ir::select(isNotATime(count), count, inUnit(out, count, meaning, target.meaning))));
        return true;
    }
    std::vector<Value> characters = charactersIn(out, source);
    characters.resize(extentOf(out, target.array, 0).integer().value_or(0), Value::ofInteger(0));
    write(out, {target.array}, Value::tuple(std::move(characters)));
    return true;
}

std::optional<Value> meantOperator(Emitter& out, std::string_view op, const Value& a, const Value& b)
{
    const auto isMeant = [&out](const Value& side) {
        return !meaningOf(side).empty() || (side.isRuntimeArray() && side.expr->type.rank == 0 &&
                                            out.builder.elementOf(side.expr->type).wrapped() != nullptr);
    };
    if ((!isMeant(a) && !isMeant(b)) || op.ends_with("in") || op.starts_with("is"))
        return std::nullopt;
    const Value left = asValue(out, a);
    const Value right = asValue(out, b);
    const auto isTimeOrNumber = [](const Value& side) { return side.isScalar() || isTime(meaningOf(side)); };
    if (isTimeOrNumber(left) && isTimeOrNumber(right))
        return timeOperator(out, op, left, right);
    if (!op.ends_with('=') && op != "<" && op != ">")
        out.refuse(codes::kUnsupported, fmt::format("{} on strings is not supported in a kernel", op),
                   "compare them, copy them, or index them for the characters' codes");
    std::vector<Value> x = charactersIn(out, left);
    std::vector<Value> y = charactersIn(out, right);
    x.resize(std::max(x.size(), y.size()), Value::ofInteger(0));
    y.resize(x.size(), Value::ofInteger(0));
    return comparison(out, op, Value::tuple(std::move(x)), Value::tuple(std::move(y)));
}

Value stringLength(Emitter& out, const Value& string)
{
    ir::Expr length = ir::integer(0);
    std::int64_t count = 0;
    for (const Value& character : charactersIn(out, string))
        length = out.share(ir::select(out.truth(character), ir::integer(++count), std::move(length)));
    return Value::runtime(std::move(length));
}

Value timeOf(bool isDate, const std::vector<Value>& arguments)
{
    const std::optional<std::int64_t> days = isDate && !arguments.empty() ? daysOf(arguments[0].text) : std::nullopt;
    if (days && (arguments.size() == 1 || arguments[1].text == "D"))
        return meant("M8[D]", {Value::ofInteger(*days)});
    const std::string meaning =
        fmt::format("{}8[{}]", isDate ? 'M' : 'm', arguments.size() == 2 ? arguments[1].text : "");
    if (!parseMeaning(meaning) || (!arguments[0].isScalar() && arguments[0].text != "NaT"))
        return {};
    return meant(meaning, {arguments[0].isScalar() ? arguments[0] : Value::ofInteger(kNotATime)});
}
} // namespace ks::sema
