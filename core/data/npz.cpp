#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/formats.h"
#include "core/data/input_file.h"
#include "core/data/npy.h"

#include <algorithm>
#include <fmt/format.h>
#include <memory>
#include <zip.h>

namespace ks::data {
namespace {
using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

[[noreturn]] void rejectArchive(const std::string& path, std::string_view cause)
{
    throw Error(Fault::Input, codes::kBadNpz, fmt::format("this .npz file cannot be read: {}", cause),
                "save or copy it again", path);
}

Archive openArchive(const std::string& path)
{
    const InputFile readable(path);
    int code = 0;
    Archive archive(zip_open(path.c_str(), ZIP_RDONLY, &code), &zip_discard);
    if (!archive)
        rejectArchive(path, code == ZIP_ER_NOZIP ? "it is cut short, or is not an archive" : "it is damaged");
    return archive;
}

std::vector<std::string> memberNames(zip_t* archive, const std::string& path)
{
    std::vector<std::string> names;
    bool spreadsheet = false;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
        const char* entry = zip_get_name(archive, static_cast<zip_uint64_t>(index), 0);
        const std::string_view name = entry != nullptr ? entry : "";
        if (name.ends_with("/data.pkl"))
            throw Error(Fault::Input, codes::kBadDataFile,
                        "this is a PyTorch checkpoint, which is never loaded because it can run code",
                        "save its tensors with safetensors.torch.save_file or numpy.save", path);
        spreadsheet = spreadsheet || name.starts_with("xl/") || name == "content.xml";
        if (name.ends_with(".npy"))
            names.emplace_back(name.substr(0, name.size() - 4));
    }
    if (names.empty())
        throw Error(Fault::Input, codes::kBadNpz,
                    spreadsheet ? "this is a spreadsheet" : "this archive holds no .npy file",
                    spreadsheet ? "export the sheet as CSV" : "write it with numpy.savez", path);
    return names;
}

} // namespace

std::vector<std::string> listNpz(const std::string& path)
{
    return memberNames(openArchive(path).get(), path);
}

HostArray loadNpz(const ArrayRequest& request)
{
    const std::string& path = request.path;
    constexpr zip_uint64_t kMaxDeflateRatio = 1040;
    const Archive archive = openArchive(path);
    const std::string member = chooseMember(memberNames(archive.get(), path), request, codes::kBadNpz) + ".npy";
    zip_stat_t status;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(archive.get(), member.c_str(), 0),
                                                                  &zip_fclose);
    if (!file || zip_stat(archive.get(), member.c_str(), 0, &status) != 0)
        rejectArchive(path, zip_strerror(archive.get()));
    if (status.size / kMaxDeflateRatio > static_cast<zip_uint64_t>(InputFile(path).size()))
        rejectArchive(path, "it claims to hold more than it can");

    const auto read = [&](void* into, std::size_t count) {
        constexpr std::size_t kMaxRead = std::size_t{1} << 30; // zlib counts in 32 bits.
        std::size_t total = 0;
        for (zip_int64_t got = 1; total < count && got > 0; total += static_cast<std::size_t>(got)) {
            got = zip_fread(file.get(), static_cast<char*>(into) + total, std::min(count - total, kMaxRead));
            if (got < 0)
                rejectArchive(path, zip_file_strerror(file.get()));
        }
        return total;
    };
    HostArray array = readNpy(read, static_cast<std::int64_t>(status.size), path);
    // The checksum is verified only on reading past the end.
    if (char extra = 0; read(&extra, 1) != 0)
        rejectArchive(path, "a member is longer than it claims");
    return array;
}

std::string encodeNpz(const HostArray& array)
{
    const std::string member = encodeNpy(array);
    const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> output(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), &zip_source_free);
    const auto require = [](bool done) {
        if (!done)
            throw Error(Fault::Environment, codes::kOutOfMemory, "the archive could not be built", "save an .npy file");
    };
    zip_t* archive = zip_open_from_source(output.get(), ZIP_TRUNCATE, nullptr);
    require(archive != nullptr);
    zip_source_keep(output.get());
    zip_source_t* contents = zip_source_buffer(archive, member.data(), member.size(), 0);
    require(zip_file_add(archive, "arr_0.npy", contents, 0) == 0 &&
            zip_set_file_compression(archive, 0, ZIP_CM_STORE, 0) == 0 && zip_close(archive) == 0);

    zip_stat_t status;
    require(zip_source_stat(output.get(), &status) == 0 && zip_source_open(output.get()) == 0);
    std::string bytes(status.size, '\0');
    require(zip_source_read(output.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
    return bytes;
}
} // namespace ks::data
