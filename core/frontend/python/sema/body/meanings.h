// Fixed-width strings, dates and durations. In memory they are records (RecordField::meaning). In code each is a tuple
// of numbers whose one field name is its meaning, so that it can be assigned, passed and returned like any tuple.
#pragma once
#include "core/frontend/python/sema/body/arrays.h"

namespace ks::sema {
/// "S8", "M8[s]" and so on; empty for any other value.
[[nodiscard]] std::string meaningOf(const Value& value);
/// As read(), except that a string, a date or a duration comes as a value.
[[nodiscard]] Value readMeant(Emitter& out, Place place);
/// False, with nothing written, unless the place holds a string, a date or a duration.
[[nodiscard]] bool writeMeant(Emitter& out, const Place& place, const Value& value);
/// Nothing unless an operand is a string, a date or a duration. `op` may be a comparison.
[[nodiscard]] std::optional<Value> meantOperator(Emitter& out, std::string_view op, const Value& a, const Value& b);
/// The characters before the padding.
[[nodiscard]] Value stringLength(Emitter& out, const Value& string);
/// np.timedelta64(count, unit) or np.datetime64(count, unit); Unknown for any other arguments.
[[nodiscard]] Value timeOf(bool isDate, const std::vector<Value>& arguments);
} // namespace ks::sema
