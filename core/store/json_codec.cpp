#include "core/store/json_codec.h"

#include "core/data/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::store {
void JsonWriter::dropEqual(JsonOut& object, const JsonOut& blank)
{
    JsonOut kept = JsonOut::object();
    for (auto entry = object.begin(); entry != object.end(); ++entry) {
        if (entry.value() != blank.at(entry.key()))
            kept[entry.key()] = std::move(entry.value());
    }
    object = std::move(kept);
}

void JsonReader::mismatch(const std::string& what) const
{
    throw JsonMismatch(fmt::format("{} {}", m_path.empty() ? "the top level" : m_path.substr(1), what));
}

void JsonReader::require(bool holds, const char* expected) const
{
    if (!holds)
        mismatch(fmt::format("should be {}", expected));
}

void JsonReader::read(const JsonIn& json, bool& value) const
{
    require(json.is_boolean(), "true or false");
    value = json.get<bool>();
}

void JsonReader::read(const JsonIn& json, double& value) const
{
    require(json.is_number() || json.is_null(), "a number");
    value = json.is_null() ? std::numeric_limits<double>::quiet_NaN() : json.get<double>();
}

void JsonReader::read(const JsonIn& json, std::int64_t& value) const
{
    require(json.is_number_integer(), "a whole number");
    require(!json.is_number_unsigned() || json.get<std::uint64_t>() <= INT64_MAX, "smaller");
    value = json.get<std::int64_t>();
}

void JsonReader::read(const JsonIn& json, int& value) const
{
    std::int64_t wide = 0;
    read(json, wide);
    require(std::in_range<int>(wide), "smaller");
    value = static_cast<int>(wide);
}

void JsonReader::read(const JsonIn& json, std::uint64_t& value) const
{
    require(json.is_number_unsigned(), "a whole number that is not negative");
    value = json.get<std::uint64_t>();
}

void JsonReader::read(const JsonIn& json, std::string& value) const
{
    require(json.is_string() || json.is_number() || json.is_boolean(), "text");
    value = json.is_string() ? json.get<std::string>() : json.dump();
}

std::size_t JsonReader::readChoice(const JsonIn& json, const std::vector<std::string_view>& names) const
{
    const std::string name = json.is_string() ? json.get<std::string>() : "";
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end())
        mismatch(fmt::format("should be one of {}", fmt::join(names, ", ")));
    return static_cast<std::size_t>(found - names.begin());
}

void JsonReader::checkKeys(const JsonIn& json, const std::vector<std::string_view>& known) const
{
    if (m_unknownKeys == UnknownKeys::Ignore)
        return;
    for (auto entry = json.begin(); entry != json.end(); ++entry) {
        if (std::find(known.begin(), known.end(), entry.key()) == known.end())
            mismatch(fmt::format("has the unknown key '{}' (known: {})", data::excerpt(entry.key()),
                                 fmt::join(known, ", ")));
    }
}

std::string dumpJson(const JsonOut& json, int indent)
{
    return json.dump(indent, ' ', false, JsonOut::error_handler_t::replace);
}
} // namespace ks::store
