#include "core/model/schedule.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <fmt/format.h>
#include <sstream>

namespace ks {
namespace {
constexpr auto kLevelNames = std::to_array<std::string_view>({"exact", "reorder", "relaxed"});
constexpr std::string_view kAsWritten = "as-written";
constexpr int kMostBlockThreads = 1024;
constexpr int kMostPerThread = 128;

struct ScheduleFlag {
    std::string_view word;
    bool Schedule::*member;
};
constexpr auto kScheduleFlags = std::to_array<ScheduleFlag>({{"gather", &Schedule::gather},
                                                             {"regroup", &Schedule::regroup},
                                                             {"float32", &Schedule::float32},
                                                             {"fast-math", &Schedule::fastMath}});

struct ScheduleNumber {
    std::string_view prefix;
    int Schedule::*member;
    int most;
};
constexpr auto kScheduleNumbers = std::to_array<ScheduleNumber>({{"split=", &Schedule::split, 65536},
                                                                 {"tile=", &Schedule::tile, 1024},
                                                                 {"registers=", &Schedule::maxRegisters, 255}});

[[noreturn]] void refuseSchedule(std::string_view text, const std::string& why)
{
    throw Error(Fault::Usage, codes::kBadSchedule, fmt::format("'{}' is not a schedule: {}", text, why),
                "write one as in 'j:32x4 i:8x1x2', or copy the one that Tune prints");
}

int countIn(std::string_view digits, int most, std::string_view text)
{
    int value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size() || value < 1 || value > most)
        refuseSchedule(text, fmt::format("'{}' is not a number from 1 to {}", digits, most));
    return value;
}

AxisSchedule parseAxis(std::string_view word, std::string_view text)
{
    const std::size_t colon = word.find(':');
    if (colon == 0 || colon == std::string_view::npos)
        refuseSchedule(text, fmt::format("'{}' is neither an axis nor an option", word));
    AxisSchedule axis{std::string(word.substr(0, colon))};
    std::string_view rest = word.substr(colon + 1);
    for (int* count : {&axis.threads, &axis.run, &axis.groups}) {
        const std::size_t cross = count == &axis.groups ? std::string_view::npos : rest.find('x');
        *count = countIn(rest.substr(0, cross), kMostBlockThreads, text);
        if (cross == std::string_view::npos)
            break;
        rest.remove_prefix(cross + 1);
    }
    return axis;
}
} // namespace

std::string_view tuneLevelName(TuneLevel level)
{
    return kLevelNames[static_cast<std::size_t>(level)];
}

std::optional<TuneLevel> parseTuneLevel(std::string_view name)
{
    const auto* found = std::ranges::find(kLevelNames, name);
    return found == kLevelNames.end() ? std::nullopt
                                      : std::optional(static_cast<TuneLevel>(found - kLevelNames.begin()));
}

AxisSchedule Schedule::along(std::string_view axis) const
{
    const auto found = std::ranges::find(axes, axis, &AxisSchedule::name);
    return found == axes.end() ? AxisSchedule{std::string(axis)} : *found;
}

int Schedule::threads() const
{
    int count = 1;
    for (const AxisSchedule& axis : axes)
        count *= axis.threads;
    return count;
}

int Schedule::points() const
{
    int count = 1;
    for (const AxisSchedule& axis : axes)
        count *= axis.name == kLoopsAxis ? 1 : axis.perThread();
    return count;
}

std::string formatSchedule(const Schedule& schedule)
{
    std::string text;
    for (const AxisSchedule& axis : schedule.axes) {
        text += fmt::format(" {}:{}", axis.name, axis.threads);
        if (axis.perThread() > 1)
            text += fmt::format("x{}", axis.run);
        if (axis.groups > 1)
            text += fmt::format("x{}", axis.groups);
    }
    for (const ScheduleNumber& number : kScheduleNumbers) {
        if (schedule.*number.member != Schedule().*number.member)
            text += fmt::format(" {}{}", number.prefix, schedule.*number.member);
    }
    for (const ScheduleFlag& flag : kScheduleFlags) {
        if (schedule.*flag.member)
            text += fmt::format(" {}", flag.word);
    }
    return text.empty() ? std::string(kAsWritten) : text.substr(1);
}

Schedule parseSchedule(std::string_view text)
{
    Schedule schedule;
    std::istringstream words{std::string(text)};
    for (std::string word; words >> word;) {
        const auto* flag = std::ranges::find(kScheduleFlags, word, &ScheduleFlag::word);
        const auto* number = std::ranges::find_if(
            kScheduleNumbers, [&word](const ScheduleNumber& each) { return word.starts_with(each.prefix); });
        if (flag != kScheduleFlags.end()) {
            schedule.*flag->member = true;
        } else if (number != kScheduleNumbers.end()) {
            schedule.*number->member =
                countIn(std::string_view(word).substr(number->prefix.size()), number->most, text);
        } else if (word != kAsWritten) {
            AxisSchedule axis = parseAxis(word, text);
            if (std::ranges::count(schedule.axes, axis.name, &AxisSchedule::name) > 0)
                refuseSchedule(text, fmt::format("it lists '{}' twice", axis.name));
            schedule.axes.push_back(std::move(axis));
            if (schedule.threads() > kMostBlockThreads)
                refuseSchedule(text, fmt::format("a block can have {} threads", kMostBlockThreads));
            if (schedule.points() * schedule.along(kLoopsAxis).perThread() > kMostPerThread)
                refuseSchedule(text, fmt::format("a thread can hold {} values at once", kMostPerThread));
        }
    }
    return schedule;
}
} // namespace ks
