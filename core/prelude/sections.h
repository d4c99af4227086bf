// Device helpers as text, cut into named sections so that generated CUDA shows only those that it uses.
#pragma once
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace ks::prelude {
/// A section runs from a line "// section NAME" to the next such line; text before the first is dropped.
/// It needs each earlier section whose name is an identifier in its code, or follows "needs" on its first line:
/// "// section complex_power needs complex_divide".
class Sections {
public:
    /// The sources must outlive this object.
    explicit Sections(const std::vector<std::string_view>& sources);

    [[nodiscard]] std::vector<std::string_view> names() const;
    [[nodiscard]] bool contains(std::string_view name) const;
    /// The named sections and all that they need, in source order with a blank line between them.
    /// Throws std::out_of_range for an unknown name.
    [[nodiscard]] std::string text(const std::set<std::string>& names) const;

private:
    struct Section {
        std::string_view name;
        std::string_view code;
        std::vector<std::size_t> needs;
    };
    void add(std::string_view text);
    [[nodiscard]] std::size_t find(std::string_view name) const;

    std::vector<Section> m_sections;
};

/// scalar.cuh, complex.cuh and libdevice.cuh, which belong inside `namespace ks`. Append your own to extend them.
[[nodiscard]] std::vector<std::string_view> sources();
} // namespace ks::prelude
