// The layout of a CSV file: its rows, its separator, and where the titles end and the numbers begin.
// Wherever two readings are plausible this throws an Error that names both, rather than choosing one.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace ks::data {
struct CsvRow {
    std::string_view text;
    int line = 0;
};
using CsvCells = std::vector<std::string_view>;

class CsvTable {
public:
    /// `text` must outlive the table.
    CsvTable(std::string_view text, std::string name);

    /// The rows of numbers; there is at least one.
    [[nodiscard]] const std::vector<CsvRow>& rows() const { return m_rows; }
    [[nodiscard]] std::size_t width() const { return m_width; }
    /// ' ' stands for any run of spaces and tabs.
    [[nodiscard]] char separator() const { return m_separator; }
    /// '.' or ',' if the file says or shows which it uses; otherwise 0.
    [[nodiscard]] char decimalMark() const { return m_decimalMark; }
    /// The row's values, trimmed and unquoted. Throws unless there are width() of them.
    void values(const CsvRow& row, CsvCells& cells) const;

    [[noreturn]] void refuse(int line, const std::string& message, const std::string& help) const;

private:
    void splitRows(std::string_view text);
    bool readDirective(std::string_view line);
    void split(const CsvRow& row, CsvCells& cells) const;
    void chooseSeparator();
    void dropTitles();
    void dropIndexColumn();
    void checkNumberedHeader() const;
    void checkCommasSeparate();
    void checkSpacesSeparate() const;

    std::string m_name;
    std::vector<CsvRow> m_rows;
    CsvCells m_header; ///< The last row above the numbers.
    char m_separator = 0;
    char m_decimalMark = 0;
    std::size_t m_width = 0;
    bool m_hasIndexColumn = false;
};
} // namespace ks::data
