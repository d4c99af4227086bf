#include "core/base/utf8.h"

#include <algorithm>
#include <array>
#include <utf8proc.h>

namespace ks {
CodePoint firstCodePoint(std::string_view text)
{
    utf8proc_int32_t value = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &value);
    return size > 0 ? CodePoint{static_cast<char32_t>(value), static_cast<std::size_t>(size)} : CodePoint{};
}

void appendUtf8(std::string& text, char32_t value)
{
    std::array<utf8proc_uint8_t, 4> bytes{};
    text.append(bytes.begin(),
                bytes.begin() + utf8proc_encode_char(static_cast<utf8proc_int32_t>(value), bytes.data()));
}

std::size_t validUtf8Length(std::string_view bytes)
{
    std::size_t length = 0;
    while (length < bytes.size()) {
        // Data files are large and nearly all ASCII, which needs no call.
        if (static_cast<unsigned char>(bytes[length]) < 0x80) {
            ++length;
            continue;
        }
        const CodePoint next = firstCodePoint(bytes.substr(length));
        if (next.size == 1)
            break;
        length += next.size;
    }
    return length;
}

std::size_t characterCount(std::string_view text)
{
    std::size_t count = 0;
    for (; !text.empty(); text.remove_prefix(firstCodePoint(text).size))
        ++count;
    return count;
}

std::string_view firstCharacters(std::string_view text, std::size_t count)
{
    std::size_t length = 0;
    for (; count > 0 && length < text.size(); --count)
        length += firstCodePoint(text.substr(length)).size;
    return text.substr(0, length);
}

std::size_t byteOffset(std::string_view text, int line, int column)
{
    std::size_t start = 0;
    for (; line > 1 && start < text.size(); --line)
        start = std::min(text.find('\n', start), text.size() - 1) + 1;
    const std::string_view rest = text.substr(start);
    return start + firstCharacters(rest.substr(0, rest.find('\n')), std::max(column, 1) - 1).size();
}
} // namespace ks
