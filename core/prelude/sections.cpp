#include "core/prelude/sections.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace ks::prelude {
namespace {
constexpr std::string_view kMarker = "\n// section ";

bool isWordCharacter(char c)
{
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// Those outside comments.
std::vector<std::string_view> identifiers(std::string_view code)
{
    std::vector<std::string_view> words;
    for (std::size_t at = 0; at < code.size();) {
        std::size_t end = at;
        while (end < code.size() && isWordCharacter(code[end]))
            ++end;
        if (end > at)
            words.push_back(code.substr(at, end - at));
        at = code.substr(end, 2) == "//" ? code.find('\n', end) : end + 1;
    }
    return words;
}
} // namespace

Sections::Sections(const std::vector<std::string_view>& sources)
{
    for (const std::string_view source : sources) {
        for (std::size_t start = source.find(kMarker); start != std::string_view::npos;) {
            start += kMarker.size();
            const std::size_t end = source.find(kMarker, start);
            add(source.substr(start, end - start));
            start = end;
        }
    }
}

void Sections::add(std::string_view text)
{
    const std::vector<std::string_view> words = identifiers(text);
    Section section{.name = words.at(0), .code = text.substr(text.find('\n') + 1)};
    while (section.code.ends_with('\n'))
        section.code.remove_suffix(1);
    for (const std::string_view word : words) {
        if (const std::size_t index = find(word); index < m_sections.size())
            section.needs.push_back(index);
    }
    m_sections.push_back(std::move(section));
}

std::size_t Sections::find(std::string_view name) const
{
    const auto named = [name](const Section& section) { return section.name == name; };
    return static_cast<std::size_t>(std::find_if(m_sections.begin(), m_sections.end(), named) - m_sections.begin());
}

std::vector<std::string_view> Sections::names() const
{
    std::vector<std::string_view> result;
    result.reserve(m_sections.size());
    for (const Section& section : m_sections)
        result.push_back(section.name);
    return result;
}

bool Sections::contains(std::string_view name) const
{
    return find(name) < m_sections.size();
}

std::string Sections::text(const std::set<std::string>& names) const
{
    std::vector<bool> wanted(m_sections.size());
    for (const std::string& name : names) {
        if (!contains(name))
            throw std::out_of_range("no device helper is named " + name);
        wanted[find(name)] = true;
    }
    for (std::size_t index = m_sections.size(); index-- > 0;) {
        if (!wanted[index])
            continue;
        for (const std::size_t needed : m_sections[index].needs)
            wanted[needed] = true;
    }
    std::string result;
    for (std::size_t index = 0; index < m_sections.size(); ++index) {
        if (wanted[index])
            result.append(result.empty() ? "" : "\n").append(m_sections[index].code).append("\n");
    }
    return result;
}

std::vector<std::string_view> sources()
{
    return {
#include "embedded/scalar.cuh.inc"
        ,
#include "embedded/complex.cuh.inc"
        ,
#include "embedded/libdevice.cuh.inc"
    };
}
} // namespace ks::prelude
