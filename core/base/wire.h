// A little-endian binary codec for values that pass between two processes of the same build.
// It carries no field names, so nothing that users keep may be written with it.
#pragma once
#include "core/base/codes.h"
#include "core/base/diagnostic.h"

#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ks::wire {
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept Composite = requires(T value)
{
    value.members();
};

class Writer {
public:
    template <Plain T>
    void put(T value)
    {
        append(&value, sizeof value);
    }
    void put(const std::string& text)
    {
        put(std::uint64_t{text.size()});
        if (!text.empty())
            append(text.data(), text.size());
    }
    template <Composite T>
    void put(const T& value)
    {
        std::apply([this](const auto&... member) { (this->put(member), ...); }, value.members());
    }
    template <class T>
    void put(const std::vector<T>& items)
    {
        put(std::uint64_t{items.size()});
        if constexpr (Plain<T>) {
            if (!items.empty())
                append(items.data(), items.size() * sizeof(T));
        } else {
            for (const T& item : items)
                put(item);
        }
    }
    template <class T, std::size_t N>
    void put(const std::array<T, N>& items)
    {
        for (const T& item : items)
            put(item);
    }
    template <class K, class V>
    void put(const std::map<K, V>& entries)
    {
        put(std::uint64_t{entries.size()});
        for (const auto& [key, value] : entries) {
            put(key);
            put(value);
        }
    }
    template <class T>
    void put(const std::optional<T>& value)
    {
        put(value.has_value());
        if (value)
            put(*value);
    }
    template <class T>
    void put(const std::shared_ptr<const T>& value)
    {
        put(value != nullptr);
        if (value)
            put(*value);
    }
    [[nodiscard]] std::string take()
    {
        m_bytes.resize(m_used);
        m_used = 0;
        return std::move(m_bytes);
    }

private:
    /// std::string::append is a call into the library, which costs more than copying one small field.
    [[gnu::always_inline]] void append(const void* bytes, std::size_t count)
    {
        if (count > m_bytes.size() - m_used)
            appendGrowing(bytes, count);
        else
            std::memcpy(m_bytes.data() + m_used, bytes, count);
        m_used += count;
    }
    /// Kept out of line, so that writing a field takes one comparison and one store.
    [[gnu::noinline]] void appendGrowing(const void* bytes, std::size_t count)
    {
        constexpr std::size_t kSpare = 4096;
        m_bytes.resize(m_used);
        m_bytes.reserve(m_used + count + kSpare);
        m_bytes.append(static_cast<const char*>(bytes), count);
        m_bytes.append(kSpare, '\0');
    }

    std::string m_bytes;
    std::size_t m_used = 0;
};

/// Throws Error when the bytes end early or nest absurdly; it never reserves more than the bytes could hold.
class Reader {
public:
    explicit Reader(std::string_view bytes) : m_rest(bytes) {}

    void get(bool& value) { value = next(1)[0] != 0; }
    template <Plain T>
    void get(T& value)
    {
        std::memcpy(&value, next(sizeof value).data(), sizeof value);
    }
    void get(std::string& text) { text = next(count(1)); }
    template <Composite T>
    void get(T& value)
    {
        if (++m_depth > kMaxDepth)
            damaged();
        std::apply([this](auto&... member) { (this->get(member), ...); }, value.members());
        --m_depth;
    }
    template <class T>
    void get(std::vector<T>& items)
    {
        items.clear();
        if constexpr (Plain<T>) {
            items.resize(count(sizeof(T)));
            if (!items.empty())
                std::memcpy(items.data(), next(items.size() * sizeof(T)).data(), items.size() * sizeof(T));
        } else {
            for (std::size_t left = count(1); left > 0; --left)
                get(items.emplace_back());
        }
    }
    template <class T, std::size_t N>
    void get(std::array<T, N>& items)
    {
        for (T& item : items)
            get(item);
    }
    template <class K, class V>
    void get(std::map<K, V>& entries)
    {
        entries.clear();
        for (std::size_t left = count(1); left > 0; --left) {
            K key{};
            get(key);
            get(entries[key]);
        }
    }
    template <class T>
    void get(std::optional<T>& value)
    {
        value.reset();
        if (next(1)[0] != 0)
            get(value.emplace());
    }
    template <class T>
    void get(std::shared_ptr<const T>& value)
    {
        value.reset();
        if (next(1)[0] == 0)
            return;
        auto fresh = std::make_shared<T>();
        get(*fresh);
        value = std::move(fresh);
    }
    void expectEnd() const
    {
        if (!m_rest.empty())
            damaged();
    }

private:
    static constexpr int kMaxDepth = 2000;

    [[noreturn]] static void damaged()
    {
        throw Error(Fault::Environment, codes::kProtocol, "a message between Kernelsmith and its worker was damaged",
                    "try again, and check that both are from the same release");
    }
    std::string_view next(std::size_t size)
    {
        if (size > m_rest.size())
            damaged();
        const std::string_view bytes = m_rest.substr(0, size);
        m_rest.remove_prefix(size);
        return bytes;
    }
    std::size_t count(std::size_t leastItemSize)
    {
        std::uint64_t items = 0;
        get(items);
        if (items > m_rest.size() / leastItemSize)
            damaged();
        return items;
    }

    std::string_view m_rest;
    int m_depth = 0;
};

template <class T>
[[nodiscard]] std::string encode(const T& value)
{
    Writer writer;
    writer.put(value);
    return writer.take();
}

template <class T>
[[nodiscard]] T decode(std::string_view bytes)
{
    Reader reader(bytes);
    T value{};
    reader.get(value);
    reader.expectEnd();
    return value;
}
} // namespace ks::wire
