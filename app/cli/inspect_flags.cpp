#include "app/cli/inspect_flags.h"

#include "core/base/codes.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace ks::cli {
namespace {
std::vector<std::string_view> piecesOf(std::string_view text, char separator)
{
    std::vector<std::string_view> pieces;
    for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

/// Comma-separated numbers, each below its bound. There may be fewer numbers than bounds.
std::optional<Shape> positionWithin(std::string_view text, const Shape& bounds)
{
    Shape position;
    for (std::string_view piece : piecesOf(text, ',')) {
        piece.remove_prefix(std::min(piece.find_first_not_of(' '), piece.size()));
        std::int64_t number = -1;
        const char* end = piece.data() + piece.size();
        if (std::from_chars(piece.data(), end, number).ptr != end || position.size() == bounds.size() || number < 0 ||
            number >= bounds[position.size()])
            return std::nullopt;
        position.push_back(number);
    }
    return position;
}

Dim3 pointOf(std::string_view text, const Dim3& extent, const char* what)
{
    std::optional<Shape> position = positionWithin(text, {extent.x, extent.y, extent.z});
    if (!position)
        throw Error(Fault::Usage, codes::kUsage, fmt::format("--trace: the launch has no {} '{}'", what, text),
                    fmt::format("they run from 0,0,0 to {},{},{}", extent.x - 1, extent.y - 1, extent.z - 1));
    position->resize(3);
    return {(*position)[0], (*position)[1], (*position)[2]};
}
} // namespace

ThreadId parseThread(const std::string& text, const LaunchPlan& plan)
{
    const std::vector<std::string_view> pieces = piecesOf(text, ':');
    const std::optional<Shape> number =
        positionWithin(pieces.size() == 3 ? pieces[2] : "1", {std::ssize(plan.launches) + 1});
    if (pieces.size() < 2 || pieces.size() > 3 || !number || number->front() == 0)
        throw Error(Fault::Usage, codes::kUsage, fmt::format("--trace: '{}' names no thread", text),
                    "write BLOCK:THREAD, as in 2:17 or 1,0:5,3");
    const auto index = static_cast<int>(number->front() - 1);
    const Launch& launch = plan.launches[index];
    return {index, pointOf(pieces[0], launch.grid, "block"), pointOf(pieces[1], launch.block, "thread")};
}

ElementId parseElement(const std::string& text, const LaunchPlan& plan)
{
    const std::size_t open = text.find('[');
    const std::string name = text.substr(0, open);
    const auto buffer = std::find_if(plan.buffers.begin(), plan.buffers.end(),
                                     [&name](const Buffer& other) { return !other.scratch && other.name == name; });
    if (buffer == plan.buffers.end())
        throw Error(Fault::Usage, codes::kNoSuchArray, fmt::format("the launch has no array named '{}'", name),
                    "write --writer NAME[INDEX], as in out[3,4]");
    const std::optional<Shape> position =
        open == std::string::npos ? Shape{}
        : text.ends_with(']')     ? positionWithin(text.substr(open + 1, text.size() - open - 2), buffer->shape)
                                  : std::nullopt;
    if (!position || position->size() != buffer->shape.size())
        throw Error(Fault::Usage, codes::kUsage, fmt::format("--writer: there is no element {}", text),
                    fmt::format("'{}' has shape {}", name, formatShape(buffer->shape)));
    ElementId element{static_cast<int>(buffer - plan.buffers.begin())};
    const Shape strides = denseLayout(buffer->shape, buffer->order).strides;
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
        element.offset += (*position)[axis] * strides[axis];
    return element;
}
} // namespace ks::cli
