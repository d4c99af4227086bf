#include "core/frontend/python/syntax/unicode.h"

#include <algorithm>
#include <utility>

namespace ks::syntax {
namespace {
using CodeRange = std::pair<char32_t, char32_t>;

constexpr CodeRange kNotInNames[] = {
    {0x80, 0xA9},     {0xAB, 0xB4},     {0xB6, 0xB6},     {0xB8, 0xB9},       {0xBB, 0xBF},     {0xD7, 0xD7},
    {0xF7, 0xF7},     {0x2C2, 0x2C5},   {0x2D2, 0x2DF},   {0x37E, 0x37E},     {0x1680, 0x1680}, {0x2000, 0x203E},
    {0x2041, 0x2070}, {0x2074, 0x207E}, {0x2080, 0x208E}, {0x20A0, 0x20CF},   {0x2122, 0x2122}, {0x2150, 0x215F},
    {0x2190, 0x2BFF}, {0x2E00, 0x2E7F}, {0x3000, 0x3004}, {0x3008, 0x3020},   {0xD800, 0xF8FF}, {0xFEFF, 0xFF0F},
    {0xFF1A, 0xFF20}, {0xFF3B, 0xFF3E}, {0xFF5B, 0xFF65}, {0x1F000, 0x1FAFF}, {0xFFE0, 0xFFFF}};

/// Each character of the first string folds to the one at its position in the second.
constexpr std::u32string_view kVariants = U"\u00B5\u2126\u212A\u212Bϐϑϕϖϰϱϵϴℓℎℏℂℕℝℤℚªºₐₑₒₓₕₖₗₘₙₚₛₜᵢᵣᵤᵥⱼⁱⁿᵀ";
constexpr std::u32string_view kPlainForms = U"\u03BC\u03A9K\u00C5βθφπκρεΘlhħCNRZQaoaeoxhklmnpstiruvjinT";
static_assert(kVariants.size() == kPlainForms.size());

char32_t foldLetter(char32_t value)
{
    if (const std::size_t at = kVariants.find(value); at != std::u32string_view::npos)
        return kPlainForms[at];
    if (value >= 0xFF10 && value <= 0xFF5A)
        return value - 0xFEE0;
    if (value >= 0x1D400 && value <= 0x1D6A3) {
        const char32_t letter = (value - 0x1D400) % 52;
        return letter < 26 ? U'A' + letter : U'a' + letter - 26;
    }
    if (value >= 0x1D6A8 && value <= 0x1D7C9) {
        constexpr std::u32string_view greek = U"ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΘΣΤΥΦΧΨΩ∇αβγδεζηθικλμνξοπρςστυφχψω∂εθκφρπ";
        return greek[(value - 0x1D6A8) % greek.size()];
    }
    return value;
}
} // namespace

CodePoint firstCodePoint(std::string_view text)
{
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80)
        return {lead, 1};
    const std::size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < size)
        return {0xFFFD, 1};
    char32_t value = lead & (0x7FU >> size);
    for (std::size_t i = 1; i < size; ++i) {
        const auto next = static_cast<unsigned char>(text[i]);
        if ((next & 0xC0) != 0x80)
            return {0xFFFD, 1};
        value = value << 6 | (next & 0x3FU);
    }
    return {value, size};
}

void appendUtf8(std::string& text, char32_t value)
{
    if (value < 0x80) {
        text += static_cast<char>(value);
        return;
    }
    const int trailing = value < 0x800 ? 1 : value < 0x10000 ? 2 : 3;
    text += static_cast<char>((0xFF80U >> trailing) | (value >> (6 * trailing)));
    for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6)
        text += static_cast<char>(0x80 | ((value >> shift) & 0x3F));
}

bool isNameCharacter(char32_t value)
{
    return std::none_of(std::begin(kNotInNames), std::end(kNotInNames),
                        [value](const CodeRange& range) { return value >= range.first && value <= range.second; });
}

std::string foldName(std::string_view name)
{
    constexpr std::string_view ligatures[] = {"ff", "fi", "fl", "ffi", "ffl"};
    std::string folded;
    while (!name.empty()) {
        const CodePoint next = firstCodePoint(name);
        if (next.value >= 0xFB00 && next.value <= 0xFB04)
            folded += ligatures[next.value - 0xFB00];
        else
            appendUtf8(folded, foldLetter(next.value));
        name.remove_prefix(next.size);
    }
    return folded;
}

std::string_view plainSubstitute(char32_t value)
{
    switch (value) {
    case U'‘':
    case U'’': return "a straight quote (')";
    case U'“':
    case U'”':
    case U'„': return "a straight quote (\")";
    case U'−':
    case U'–':
    case U'—': return "'-'";
    case U'×':
    case U'∗': return "'*'";
    case U'÷': return "'/'";
    case U'≤': return "'<='";
    case U'≥': return "'>='";
    case U'≠': return "'!='";
    case U'²': return "'**2'";
    case U'…': return "'...'";
    default: return {};
    }
}
} // namespace ks::syntax
