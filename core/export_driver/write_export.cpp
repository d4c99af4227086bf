#include "core/base/codes.h"
#include "core/data/file_io.h"
#include "core/export_driver/request.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

namespace ks::exporting {
std::vector<std::string> exportConflicts(const std::vector<ExportedFile>& files, const std::string& folder)
{
    std::vector<std::string> names;
    for (const ExportedFile& file : files) {
        const std::filesystem::path path = std::filesystem::path(folder) / file.name;
        std::error_code ignored;
        if (!std::filesystem::exists(std::filesystem::symlink_status(path, ignored)))
            continue;
        try {
            if (data::readFile(path, std::ssize(file.content)) != file.content)
                names.push_back(file.name);
        } catch (const Error&) { // It is longer, unreadable or no plain file.
            names.push_back(file.name);
        }
    }
    return names;
}

void writeExport(const std::vector<ExportedFile>& files, const std::string& folder, bool overwrite)
{
    if (const std::vector<std::string> names = exportConflicts(files, folder); !overwrite && !names.empty())
        throw Error(Fault::Usage, codes::kFileExists,
                    fmt::format("{} already exist{} there with other contents, so nothing was written",
                                fmt::join(names, ", "), names.size() == 1 ? "s" : ""),
                    "choose another folder or name, or allow overwriting (--force)", folder);
    for (const ExportedFile& file : files) {
        const std::filesystem::path path = std::filesystem::path(folder) / file.name;
        std::error_code error;
        if (path.has_parent_path())
            std::filesystem::create_directories(path.parent_path(), error);
        if (error)
            throw Error(Fault::Environment, codes::kCannotWrite, "the folder cannot be created: " + error.message(),
                        "choose another folder", path.parent_path());
        // A file that is already right keeps its time, so that nothing is rebuilt.
        if (!std::filesystem::exists(path, error) || !exportConflicts({file}, folder).empty())
            data::writeFileAtomically(path, file.content);
    }
}
} // namespace ks::exporting
