// The layout of a CSV file: its rows, its separator, and where the titles end and the numbers begin.
// Wherever two readings are plausible this throws an Error that names both, or warns of the one that it takes.
#pragma once
#include "core/base/diagnostic.h"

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
    [[nodiscard]] const Diagnostics& warnings() const { return m_warnings; }

    [[noreturn]] void refuse(int line, const std::string& message, const std::string& help) const;

private:
    /// Lines that hold no value. Each may be decoration, or a row whose values are all missing.
    enum class Filler : std::uint8_t { Blank, Separators, Hashes };
    struct Gap {
        Filler filler = Filler::Blank;
        int line = 0;
    };

    void warn(const char* code, int line, std::string message, std::string help);
    void noteGap(Filler filler, int line);
    void splitRows(std::string_view text);
    bool readDirective(std::string_view line);
    void split(const CsvRow& row, CsvCells& cells) const;
    void chooseSeparator();
    void dropTitles();
    void dropIndexColumn();
    void checkNumberedHeader();
    void checkGaps();
    void checkLastColumns() const;
    void checkCommasSeparate();
    void checkSpacesSeparate() const;

    std::string m_name;
    std::vector<CsvRow> m_rows;
    CsvCells m_header; ///< The last row above the numbers.
    int m_headerLine = 0;
    std::vector<Gap> m_gaps; ///< The first of each Filler between one row and the next.
    Diagnostics m_warnings;
    char m_separator = 0;
    char m_decimalMark = 0;
    std::size_t m_width = 0;
    bool m_hasIndexColumn = false;
};
} // namespace ks::data
