#include "core/codegen/line_breaks.h"

#include <algorithm>
#include <array>

namespace ks::codegen {
namespace {
struct BreakPoint {
    std::size_t space = 0;
    int tightness = 0;
};

std::vector<BreakPoint> findBreakPoints(std::string_view text)
{
    // What a line may end with, loosest first.
    static constexpr std::array<std::string_view, 13> endings{";",  ",",  " ?", " :", " ||", " &&", " |",
                                                              " ^", " &", " +", " -", " *",  " /"};
    static constexpr std::array<int, 13> levels{0, 1, 2, 2, 3, 4, 5, 5, 5, 6, 6, 7, 7};
    std::vector<BreakPoint> points;
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"') {
            for (++at; at < text.size() && text[at] != '"'; ++at)
                at += text[at] == '\\' ? 1 : 0;
        }
        depth += c == '(' || c == '{' ? 1 : c == '[' ? 3 : c == ')' || c == '}' ? -1 : c == ']' ? -3 : 0;
        for (std::size_t i = 0; c == ' ' && i < endings.size(); ++i) {
            if (text.substr(0, at).ends_with(endings[i]))
                points.push_back({at, 8 * depth + levels[i]});
        }
    }
    return points;
}
} // namespace

std::vector<std::string_view> breakLine(std::string_view statement, int width, int indent)
{
    if (std::ssize(statement) <= width)
        return {statement};
    const std::vector<BreakPoint> points = findBreakPoints(statement);
    std::vector<std::string_view> pieces;
    std::size_t start = 0;
    for (auto next = points.begin(); next != points.end();) {
        const auto room = static_cast<std::size_t>(std::max(width - (start == 0 ? 0 : indent), 40));
        if (statement.size() - start <= room)
            break;
        auto best = next;
        for (auto point = next; point != points.end() && point->space <= start + room; ++point) {
            if (point->tightness <= best->tightness || best->space < start + room / 4)
                best = point;
        }
        pieces.push_back(statement.substr(start, best->space - start));
        start = best->space + 1;
        next = best + 1;
    }
    pieces.push_back(statement.substr(start));
    return pieces;
}
} // namespace ks::codegen
