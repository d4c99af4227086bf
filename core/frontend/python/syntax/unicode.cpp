#include "core/frontend/python/syntax/unicode.h"

#include <memory>
#include <utf8proc.h>

namespace ks::syntax {
bool isNameCharacter(char32_t value)
{
    switch (utf8proc_category(static_cast<utf8proc_int32_t>(value))) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_NL:
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_PC: return true;
    // Unicode allows these in names although their categories would not.
    default: return std::u32string_view(U"\u00B7\u0387\u2118\u212E").find(value) != std::u32string_view::npos;
    }
}

std::string foldName(std::string_view name)
{
    const std::string terminated(name);
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> folded(
        utf8proc_NFKC(reinterpret_cast<const utf8proc_uint8_t*>(terminated.c_str())), std::free);
    return folded ? reinterpret_cast<const char*>(folded.get()) : terminated;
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
