// Structs to JSON and back, from one list of named fields for each: a specialisation of JsonFields or JsonNames.
// Unlike core/base/wire.h this carries names, so it suits files that outlive a release.
#pragma once
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ks::store {
/// Defines `template <class Io, class Value> static void list(Io& io, Value& value)`, which calls
/// `io("key", value.member)` for each member. A member that is absent from the JSON keeps its default.
template <class T>
struct JsonFields;
/// Defines `kNames`, an array with the name of each enumerator in order.
template <class T>
struct JsonNames;

/// Keys are written in the order of the field list. They are read into a sorted map, which stays fast for any input.
using JsonOut = nlohmann::ordered_json;
using JsonIn = nlohmann::json;

/// Says where and what: "setups[0].arguments[2].shape should be a list".
struct JsonMismatch : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class JsonWriter {
public:
    enum class Defaults : std::uint8_t { Write, Omit };
    explicit JsonWriter(Defaults defaults) : m_defaults(defaults) {}

    template <class T>
    [[nodiscard]] JsonOut write(const T& value) const
    {
        if constexpr (std::is_enum_v<T>) {
            return JsonNames<T>::kNames.at(static_cast<std::size_t>(value));
        } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
            return value;
        } else {
            JsonOut object = writeFields(value);
            if (m_defaults == Defaults::Omit) {
                static const JsonOut blank = writeFields(T{});
                dropEqual(object, blank);
            }
            return object;
        }
    }
    template <class T>
    [[nodiscard]] JsonOut write(const std::optional<T>& value) const
    {
        return value ? write(*value) : JsonOut();
    }
    template <class T>
    [[nodiscard]] JsonOut write(const std::vector<T>& items) const
    {
        JsonOut list = JsonOut::array();
        for (const T& item : items)
            list.push_back(write(item));
        return list;
    }
    template <class T>
    [[nodiscard]] JsonOut write(const std::map<std::string, T>& entries) const
    {
        JsonOut object = JsonOut::object();
        for (const auto& [key, value] : entries)
            object[key] = write(value);
        return object;
    }

private:
    template <class T>
    [[nodiscard]] JsonOut writeFields(const T& value) const
    {
        JsonOut object = JsonOut::object();
        auto field = [&](const char* key, const auto& member) { object[key] = write(member); };
        JsonFields<T>::list(field, value);
        return object;
    }
    static void dropEqual(JsonOut& object, const JsonOut& blank);

    Defaults m_defaults;
};

/// Throws JsonMismatch.
class JsonReader {
public:
    enum class UnknownKeys : std::uint8_t { Ignore, Refuse };
    explicit JsonReader(UnknownKeys unknownKeys) : m_unknownKeys(unknownKeys) {}

    void read(const JsonIn& json, bool& value) const;
    /// JSON has no NaN; it is written as null.
    void read(const JsonIn& json, double& value) const;
    void read(const JsonIn& json, int& value) const;
    void read(const JsonIn& json, std::int64_t& value) const;
    void read(const JsonIn& json, std::uint64_t& value) const;
    /// A number or a boolean is taken as its text, since people write "block": 256.
    void read(const JsonIn& json, std::string& value) const;

    template <class T>
    void read(const JsonIn& json, T& value)
    {
        if constexpr (std::is_enum_v<T>) {
            const auto& names = JsonNames<T>::kNames;
            value = static_cast<T>(readChoice(json, {names.begin(), names.end()}));
        } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
            std::as_const(*this).read(json, value);
        } else {
            require(json.is_object(), "an object");
            std::vector<std::string_view> known;
            auto field = [&](const char* key, auto& member) {
                known.emplace_back(key);
                if (const auto found = json.find(key); found != json.end())
                    readBelow(std::string(".") + key, *found, member);
            };
            JsonFields<T>::list(field, value);
            checkKeys(json, known);
        }
    }
    template <class T>
    void read(const JsonIn& json, std::optional<T>& value)
    {
        if (!json.is_null())
            read(json, value.emplace());
    }
    template <class T>
    void read(const JsonIn& json, std::vector<T>& items)
    {
        require(json.is_array(), "a list");
        for (const JsonIn& item : json) {
            const std::string step = '[' + std::to_string(items.size()) + ']';
            readBelow(step, item, items.emplace_back());
        }
    }
    template <class T>
    void read(const JsonIn& json, std::map<std::string, T>& entries)
    {
        require(json.is_object(), "an object");
        for (auto entry = json.begin(); entry != json.end(); ++entry)
            readBelow('.' + entry.key(), entry.value(), entries[entry.key()]);
    }

private:
    template <class T>
    void readBelow(const std::string& step, const JsonIn& json, T& value)
    {
        m_path += step;
        read(json, value);
        m_path.resize(m_path.size() - step.size());
    }
    [[noreturn]] void mismatch(const std::string& what) const;
    void require(bool holds, const char* expected) const;
    [[nodiscard]] std::size_t readChoice(const JsonIn& json, const std::vector<std::string_view>& names) const;
    void checkKeys(const JsonIn& json, const std::vector<std::string_view>& known) const;

    UnknownKeys m_unknownKeys;
    std::string m_path;
};

/// Bytes that are not UTF-8, as a kernel may print, become U+FFFD. A negative `indent` gives one line.
[[nodiscard]] std::string dumpJson(const JsonOut& json, int indent = -1);
} // namespace ks::store
