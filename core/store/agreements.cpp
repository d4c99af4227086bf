#include "core/store/agreements.h"

#include "core/base/diagnostic.h"
#include "core/base/hash.h"
#include "core/data/file_io.h"

#include <cstdlib>
#include <filesystem>
#include <fmt/format.h>
#include <mutex>
#include <set>

namespace ks::store {
namespace {
/// The whole of an agreement's file. The lengths keep one text from posing as another.
std::string agreementText(const Runnable& runnable)
{
    std::error_code ignored;
    const std::string folder =
        std::filesystem::weakly_canonical(runnable.folder.empty() ? "." : runnable.folder, ignored);
    return fmt::format("kernelsmith agreement 1\n{}\n{} {}\n{} {}\n", runnable.kind, folder.size(), folder,
                       runnable.text.size(), runnable.text);
}

/// One file each, so that two programs can agree at once without a lock. Empty if the user has no home.
std::filesystem::path agreementPath(const std::string& text)
{
    const char* state = std::getenv("XDG_STATE_HOME");
    const char* home = std::getenv("HOME");
    if (state != nullptr && *state == '/')
        return std::filesystem::path(state) / "kernelsmith/agreed" / contentHash(text);
    if (home != nullptr && *home == '/')
        return std::filesystem::path(home) / ".local/state/kernelsmith/agreed" / contentHash(text);
    return {};
}

struct AgreedForNow {
    std::mutex mutex;
    std::set<std::string> texts;
};

AgreedForNow& agreedForNow()
{
    static AgreedForNow agreed;
    return agreed;
}
} // namespace

bool isAgreed(const Runnable& runnable)
{
    const std::string text = agreementText(runnable);
    if (const std::lock_guard lock(agreedForNow().mutex); agreedForNow().texts.contains(text))
        return true;
    try {
        // The hash only finds the file. Someone could make another text with the same hash.
        return data::readFile(agreementPath(text), std::ssize(text)) == text;
    } catch (const Error&) {
        return false;
    }
}

void agreeForNow(const Runnable& runnable)
{
    const std::lock_guard lock(agreedForNow().mutex);
    agreedForNow().texts.insert(agreementText(runnable));
}

void agree(const Runnable& runnable)
{
    agreeForNow(runnable);
    const std::string text = agreementText(runnable);
    const std::filesystem::path path = agreementPath(text);
    std::error_code ignored;
    std::filesystem::create_directories(path.parent_path(), ignored);
    try {
        if (!path.empty())
            data::writeFileAtomically(path, text);
    } catch (const Error&) {
        return;
    }
}
} // namespace ks::store
