#include "core/store/setups.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/file_io.h"
#include "core/data/text.h"
#include "core/store/folder_lock.h"
#include "core/store/setup_json.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>
#include <set>

namespace ks::store {
namespace {
constexpr std::int64_t kMaxSetupFileBytes = std::int64_t{4} << 20;
constexpr const char* kBadSetupCode = codes::kBadSetup;

[[noreturn]] void rejectSetups(const std::string& name, std::string_view cause, int line = 0)
{
    throw Error(Fault::Input, {.code = kBadSetupCode,
                               .file = name,
                               .span = {.line = line},
                               .message = fmt::format("the saved set-ups cannot be read: {}", cause),
                               .help = "correct the file, or delete it to start afresh"});
}

JsonIn parseSetupJson(std::string_view bytes, const std::string& name)
{
    std::string text;
    try {
        text = data::decodeText(bytes, {}, name).source.text;
        return JsonIn::parse(text, nullptr, true, true);
    } catch (const JsonIn::parse_error& error) {
        const std::size_t at = std::min(std::max<std::size_t>(error.byte, 1) - 1, text.size());
        const std::string_view rest = std::string_view(text).substr(at);
        rejectSetups(name,
                     rest.empty()
                         ? "the JSON ends early"
                         : fmt::format("the JSON goes wrong at '{}'", data::excerpt(rest.substr(0, rest.find('\n')))),
                     data::lineAt(text, at));
    } catch (const JsonIn::out_of_range&) {
        rejectSetups(name, "a number is too large");
    } catch (const Error& error) {
        rejectSetups(name, error.diagnostic().message, error.diagnostic().span.line);
    }
}

/// A file is written in the oldest format that holds it, so that colleagues with an older release can still open it.
bool needsVersion2(const Setup& setup)
{
    const auto isNew = [](const RecordField& field) { return isStorageFloat(field.dtype) || !field.meaning.empty(); };
    return !setup.schedule.empty() || !setup.includeFolders.empty() ||
           std::ranges::any_of(
               setup.arguments,
               [&](const Argument& each) {
                   return !(each.shares + each.expression + each.fill + each.namedShape + each.sampler).empty() ||
                          (each.element &&
                           (isStorageFloat(each.element->dtype) || std::ranges::any_of(each.element->fields, isNew)));
               }) ||
           std::ranges::any_of(setup.expectations, [](const Expectation& each) { return !each.expression.empty(); });
}

/// Takes the version out of the document, after checking it.
void takeSetupVersion(JsonIn& json, const std::string& name)
{
    const auto version = json.find("version");
    if (version == json.end() || !version->is_number_unsigned() || version->get<std::uint64_t>() == 0)
        rejectSetups(name, "it has no \"version\"");
    if (version->get<std::uint64_t>() > kSetupFormatVersion)
        throw Error(Fault::Input, codes::kNewerVersion,
                    fmt::format("these set-ups are in format {}, and this release reads up to format {}",
                                version->dump(), kSetupFormatVersion),
                    "update Kernelsmith; the file was left as it is", name);
    json.erase(version);
}

/// As JsonOut::dump, but what holds no object stays on one line: an argument, a step, a shape.
void layOutSetups(const JsonOut& json, std::size_t depth, std::string& text)
{
    const auto holdsObjects = [](const JsonOut& item) {
        return item.is_object() || (item.is_array() && !item.empty() && item.front().is_object());
    };
    if (!json.is_structured()) {
        text += dumpJson(json);
        return;
    }
    const bool spread = std::any_of(json.begin(), json.end(), holdsObjects);
    text += json.is_object() ? '{' : '[';
    for (auto item = json.begin(); item != json.end(); ++item) {
        text += item == json.begin() ? "" : spread ? "," : ", ";
        text += spread ? '\n' + std::string(2 * depth + 2, ' ') : "";
        text += json.is_object() ? dumpJson(item.key()) + ": " : "";
        layOutSetups(*item, depth + 1, text);
    }
    text += spread ? '\n' + std::string(2 * depth, ' ') : "";
    text += json.is_object() ? '}' : ']';
}

bool setupFileExists(const std::string& path)
{
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
}
} // namespace

template <>
struct JsonFields<SetupFile> {
    static void list(auto& io, auto& file)
    {
        io("current", file.current);
        io("setups", file.setups);
    }
};

const Setup* SetupFile::find(std::string_view name) const
{
    const auto found = std::find_if(setups.begin(), setups.end(), [&](const Setup& s) { return s.name == name; });
    return found == setups.end() ? nullptr : &*found;
}

const Setup* SetupFile::choose(std::string_view kernel) const
{
    const auto suits = [&](const Setup& s) { return kernel.empty() || s.kernel.empty() || s.kernel == kernel; };
    if (const Setup* last = find(current); last != nullptr && suits(*last))
        return last;
    const auto found = std::find_if(setups.begin(), setups.end(), suits);
    return found == setups.end() ? nullptr : &*found;
}

void SetupFile::put(Setup setup)
{
    current = setup.name;
    if (const Setup* namesake = find(current))
        setups[static_cast<std::size_t>(namesake - setups.data())] = std::move(setup);
    else
        setups.push_back(std::move(setup));
}

std::string setupPath(const std::string& kernelPath)
{
    return std::filesystem::path(kernelPath).replace_extension(".ksmith.json");
}

SetupFile decodeSetups(std::string_view json, const std::string& name)
{
    JsonIn document = parseSetupJson(json, name);
    takeSetupVersion(document, name);
    SetupFile file;
    try {
        JsonReader(JsonReader::UnknownKeys::Refuse).read(document, file);
    } catch (const JsonMismatch& mismatch) {
        rejectSetups(name, mismatch.what());
    }
    std::set<std::string_view> names;
    for (const Setup& setup : file.setups) {
        if (!names.insert(setup.name).second)
            rejectSetups(name, fmt::format("two are named '{}'", data::excerpt(setup.name)));
    }
    return file;
}

std::string encodeSetups(const SetupFile& file)
{
    JsonOut document = JsonOut::object();
    document["version"] = std::ranges::any_of(file.setups, needsVersion2) ? 2 : 1;
    document.update(JsonWriter(JsonWriter::Defaults::Omit).write(file));
    std::string text;
    layOutSetups(document, 0, text);
    return text + '\n';
}

SetupFile loadSetups(const std::string& kernelPath)
{
    const std::string path = setupPath(kernelPath);
    return !kernelPath.empty() && setupFileExists(path) ? decodeSetups(data::readFile(path, kMaxSetupFileBytes), path)
                                                        : SetupFile();
}

void saveSetups(const std::string& kernelPath, const SetupFile& file)
{
    const std::string path = setupPath(kernelPath);
    if (setupFileExists(path)) {
        const std::string old = data::readFile(path, kMaxSetupFileBytes);
        try {
            if (decodeSetups(old, path) == file)
                return;
        } catch (const Error& error) {
            if (error.diagnostic().code != kBadSetupCode)
                throw;
            data::writeFileAtomically(path + ".bak", old);
        }
    }
    data::writeFileAtomically(path, encodeSetups(file));
}

void saveSetupChanges(const std::string& kernelPath, const SetupFile& before, const SetupFile& after)
{
    const FolderLock lock(std::filesystem::path(kernelPath).parent_path());
    SetupFile merged;
    try {
        merged = loadSetups(kernelPath);
    } catch (const Error& error) {
        if (error.diagnostic().code != kBadSetupCode)
            throw;
    }
    if (merged.setups.empty() || merged == before)
        return saveSetups(kernelPath, after);
    const auto wasThere = [&before](const Setup& setup) {
        const Setup* old = before.find(setup.name);
        return old != nullptr && *old == setup;
    };
    std::erase_if(merged.setups,
                  [&](const Setup& setup) { return wasThere(setup) && after.find(setup.name) == nullptr; });
    for (const Setup& setup : after.setups) {
        // The one in use stays, even if the other program removed it.
        if (!wasThere(setup) || (setup.name == after.current && merged.find(setup.name) == nullptr))
            merged.put(setup);
    }
    merged.current = after.current;
    saveSetups(kernelPath, merged);
}
} // namespace ks::store
