// The commands and expressions that the user has agreed to run. A file that someone sent can hold any text, so nothing
// from a file runs before it has been shown. Any thread may call.
#pragma once
#include <string>

namespace ks::store {
struct Runnable {
    std::string kind;   ///< What runs the text: "numpy" or "command".
    std::string folder; ///< Where it runs. The same words can mean other code in another folder.
    std::string text;
    auto operator<=>(const Runnable&) const = default;
};

[[nodiscard]] bool isAgreed(const Runnable& runnable);
/// Until this program ends. For text that the user has just typed.
void agreeForNow(const Runnable& runnable);
/// For this program and later ones, in the user's state folder. If that cannot be written, they will ask again.
void agree(const Runnable& runnable);
} // namespace ks::store
