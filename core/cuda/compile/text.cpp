#include "core/cuda/compile/text.h"

#include <algorithm>
#include <charconv>

namespace ks::cuda {
namespace {
constexpr std::string_view kDigits = "0123456789";

bool isWordCharacter(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::int64_t leadingNumber(std::string_view text)
{
    std::int64_t value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}
} // namespace

std::vector<std::string_view> splitLines(std::string_view text)
{
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find('\n'), text.size());
        lines.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return lines;
}

std::string_view trimmed(std::string_view text)
{
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

bool containsWord(std::string_view text, std::string_view word)
{
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        const std::size_t end = at + word.size();
        if ((at == 0 || !isWordCharacter(text[at - 1])) && (end == text.size() || !isWordCharacter(text[end])))
            return true;
    }
    return false;
}

std::string_view between(std::string_view text, std::string_view open, std::string_view close)
{
    const std::size_t at = text.find(open);
    if (at == std::string_view::npos)
        return {};
    text.remove_prefix(at + open.size());
    return text.substr(0, text.find(close));
}

std::int64_t numberAfter(std::string_view text, std::string_view mark)
{
    const std::size_t at = text.find(mark);
    const std::size_t start = at == std::string_view::npos ? at : text.find_first_of(kDigits, at + mark.size());
    return start == std::string_view::npos ? 0 : leadingNumber(text.substr(start));
}

std::int64_t numberBefore(std::string_view text, std::string_view mark)
{
    const std::size_t at = text.find(mark);
    if (at == std::string_view::npos)
        return 0;
    text = text.substr(0, at);
    return leadingNumber(text.substr(text.find_last_not_of(kDigits) + 1));
}

std::vector<std::int64_t> numbersIn(std::string_view text)
{
    std::vector<std::int64_t> numbers;
    for (std::size_t at = text.find_first_of(kDigits); at != std::string_view::npos;
         at = text.find_first_of(kDigits, text.find_first_not_of(kDigits, at)))
        numbers.push_back(leadingNumber(text.substr(at)));
    return numbers;
}
} // namespace ks::cuda
