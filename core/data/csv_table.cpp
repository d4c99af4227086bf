#include "core/data/csv_table.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/number.h"
#include "core/data/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::data {
namespace {
constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kAnySeparator = ",;\t| ";

bool isDigits(std::string_view text)
{
    return !text.empty() && text.find_first_not_of(kDigits) == kNowhere;
}

bool isWhole(std::string_view text)
{
    return isDigits(text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0));
}

/// What a spreadsheet shows for a number that is too wide for its column.
bool isHashes(std::string_view text)
{
    return text.size() > 1 && text.find_first_not_of('#') == kNowhere;
}

/// A number, a mistyped one or a mark for a missing one: something that a row of data would hold, and a title not.
bool resemblesValue(std::string_view cell)
{
    constexpr std::string_view kMissing[] = {"na", "n/a", "null", "none", "missing", "-", "--", "?"};
    const std::size_t start = cell.find_first_not_of("+-.,($");
    if (start != kNowhere && kDigits.find(cell[start]) != kNowhere)
        return true;
    if (cell >= "\uFF10" && cell < "\uFF1A") // It starts with a full-width digit.
        return true;
    const bool spreadsheetError =
        cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?') || cell == "#N/A" || isHashes(cell));
    return spreadsheetError || parseNumber(cell) ||
           std::find(std::begin(kMissing), std::end(kMissing), toLower(cell)) != std::end(kMissing);
}

/// Where the quoted cell that opens at `start` closes, or kNowhere.
std::size_t closingQuote(std::string_view text, std::size_t start)
{
    std::size_t at = text.find('"', start + 1);
    while (at != kNowhere && at + 1 < text.size() && text[at + 1] == '"')
        at = text.find('"', at + 2);
    return at;
}

/// The punctuation between the values of some rows, outside quotes.
struct Punctuation {
    bool semicolon = false;
    bool bar = false;
    bool comma = false;
    bool tab = false;   ///< Between two values, with no comma beside it.
    bool space = false; ///< Likewise.

    void note(std::string_view row)
    {
        bool quoted = false;
        for (std::size_t i = 0; i < row.size(); ++i) {
            const char c = row[i];
            quoted = quoted != (c == '"');
            semicolon = semicolon || (!quoted && c == ';');
            bar = bar || (!quoted && c == '|');
            comma = comma || (!quoted && c == ',');
            if (quoted || (c != ' ' && c != '\t'))
                continue;
            const std::size_t end = std::min(row.find_first_not_of(" \t", i), row.size());
            if (i > 0 && end < row.size() && row[i - 1] != ',' && row[end] != ',')
                (row.substr(i, end - i).find('\t') != kNowhere ? tab : space) = true;
            i = end - 1;
        }
    }

    [[nodiscard]] char separator() const
    {
        return semicolon ? ';' : bar ? '|' : tab ? '\t' : space || !comma ? ' ' : ',';
    }
};

/// Whatever the separator is, does every piece look like a value?
bool holdsOnlyValues(std::string_view row)
{
    while (!row.empty()) {
        const std::size_t end = std::min(row.find_first_of(",;\t| \""), row.size());
        if (end > 0 && !resemblesValue(row.substr(0, end)))
            return false;
        row.remove_prefix(std::min(end + 1, row.size()));
    }
    return true;
}

bool countsFrom(const CsvCells& cells, std::size_t firstCell)
{
    for (std::size_t i = firstCell; i < cells.size(); ++i) {
        if (cells[i] != std::to_string(i - firstCell))
            return false;
    }
    return cells.size() > firstCell;
}
} // namespace

CsvTable::CsvTable(std::string_view text, std::string name) : m_name(std::move(name))
{
    splitRows(text);
    const bool declared = m_separator != 0;
    if (!declared && !m_rows.empty())
        chooseSeparator();
    dropTitles();
    CsvCells cells;
    split(m_rows[0], cells);
    m_width = cells.size();
    dropIndexColumn();
    checkLastColumns();
    if (!declared) {
        checkNumberedHeader();
        if (m_separator == ',')
            checkCommasSeparate();
        else if (m_separator == ' ')
            checkSpacesSeparate();
    }
    checkGaps();
}

void CsvTable::warn(const char* code, int line, std::string message, std::string help)
{
    m_warnings.push_back({Severity::Warning, code, m_name, {.line = line}, std::move(message), std::move(help)});
}

void CsvTable::noteGap(Filler filler, int line)
{
    for (auto gap = m_gaps.rbegin(); !m_rows.empty() && gap != m_gaps.rend() && gap->line > m_rows.back().line; ++gap) {
        if (gap->filler == filler)
            return;
    }
    if (!m_rows.empty())
        m_gaps.push_back({filler, line});
}

void CsvTable::refuse(int line, const std::string& message, const std::string& help) const
{
    throw Error(Fault::Input,
                {.code = codes::kBadCsv, .file = m_name, .span = {.line = line}, .message = message, .help = help});
}

/// A quoted cell may span lines. Comments are dropped, and lines with no value become gaps.
void CsvTable::splitRows(std::string_view text)
{
    for (int line = 1; !text.empty(); ++line) {
        const int firstLine = line;
        std::size_t end = std::min(text.find('\n'), text.size());
        const std::string_view start = trim(text.substr(0, end));
        const std::string_view word = start.substr(0, start.find_first_of(kAnySeparator));
        const bool banner = isHashes(word) && (word == start || start[word.size()] == ' ');
        const bool comment = start.starts_with('#') && (banner || !resemblesValue(word));
        for (std::size_t at = 0; !comment && (at = text.substr(0, end).find('"', at)) != kNowhere; ++at) {
            if (at > 0 && kAnySeparator.find(text[at - 1]) == kNowhere)
                continue;
            const std::size_t close = closingQuote(text, at);
            if (close == kNowhere)
                refuse(line, "a quote opens here and is never closed", "close it, or delete it");
            line += lineAt(text.substr(at), close - at) - 1;
            at = close;
            end = close < end ? end : std::min(text.find('\n', close), text.size());
        }
        const std::string_view row = text.substr(0, end);
        if (isHashes(start))
            noteGap(Filler::Hashes, firstLine);
        else if (row.find_first_not_of(' ') == kNowhere)
            noteGap(Filler::Blank, firstLine);
        else if (row.find_first_not_of(",;\t| ") == kNowhere)
            noteGap(Filler::Separators, firstLine);
        else if (!readDirective(row) && !comment && row.find_first_not_of(",;\t| \f\v\x1A") != kNowhere)
            m_rows.push_back({row, firstLine});
        text.remove_prefix(std::min(end + 1, text.size()));
    }
}

/// Excel's "sep=;", and "decimal=," in the same style. Either may follow a '#'.
bool CsvTable::readDirective(std::string_view line)
{
    if (!m_rows.empty())
        return false;
    line.remove_prefix(std::min(line.find_first_not_of("# "), line.size()));
    if (line.size() > 4 && line.starts_with("sep=") && kAnySeparator.find(line[4]) != kNowhere)
        m_separator = line[4];
    else if (trim(line) == "decimal=," || trim(line) == "decimal=.")
        m_decimalMark = line[8];
    else
        return false;
    return true;
}

/// Empty cells at the end are dropped, since many programs end each value with a separator. One always remains.
void CsvTable::split(const CsvRow& row, CsvCells& cells) const
{
    cells.clear();
    const std::string_view ends = m_separator == ' ' ? " \t" : std::string_view(&m_separator, 1);
    const std::string_view text = row.text;
    for (std::size_t at = 0; at < text.size();) {
        at = std::min(text.find_first_not_of(m_separator == '\t' ? " " : " \t", at), text.size());
        const std::size_t close = text.substr(at).starts_with('"') ? closingQuote(text, at) : kNowhere;
        const std::size_t end = std::min(text.find_first_of(ends, close == kNowhere ? at : close), text.size());
        const std::string_view cell = trim(text.substr(at, end - at));
        const bool quoted = close != kNowhere && at + cell.size() == close + 1;
        if (quoted || !cell.empty() || end < text.size())
            cells.push_back(quoted ? trim(cell.substr(1, cell.size() - 2)) : cell);
        at = end + 1;
    }
    while (cells.size() > 1 && cells.back().empty())
        cells.pop_back();
    if (cells.empty())
        cells.emplace_back();
}

/// Titles may hold any punctuation, so only the run of values at the end of the file is asked.
void CsvTable::chooseSeparator()
{
    constexpr std::size_t kSampleRows = 1000;
    Punctuation found;
    std::size_t sampled = 0;
    for (auto row = m_rows.rbegin(); row != m_rows.rend() && sampled < kSampleRows; ++row) {
        if (holdsOnlyValues(row->text)) {
            found.note(row->text);
            ++sampled;
        } else if (sampled > 0) {
            break;
        }
    }
    if (sampled == 0) {
        found.note(m_rows.back().text);
        found.space = false;
    }
    m_separator = m_decimalMark == ',' && found.separator() == ',' ? ';' : found.separator();
}

/// A row that could be data with a fault in it is kept, so that the fault is reported.
void CsvTable::dropTitles()
{
    CsvCells cells;
    CsvCells below;
    const auto countValues = [](const CsvCells& row) { return std::count_if(row.begin(), row.end(), resemblesValue); };
    const auto countWords = [&](const CsvCells& row) {
        return std::ssize(row) - countValues(row) - std::count(row.begin(), row.end(), "");
    };
    std::size_t first = 0;
    for (; first < m_rows.size(); ++first) {
        split(m_rows[first], cells);
        below.clear();
        if (first + 1 < m_rows.size())
            split(m_rows[first + 1], below);
        const bool labelled = countWords(cells) > 0 && !resemblesValue(cells[0]);
        const bool mostlyWords = countWords(cells) > countValues(cells) &&
                                 (labelled || countValues(cells) == 0 || countWords(below) == 0 || below.empty());
        const bool aboveHeader =
            (countWords(cells) > 0 || countValues(cells) == 0) && !below.empty() && countValues(below) == 0;
        const bool numbered = cells[0].empty() && countsFrom(cells, 1) && !below.empty() && below[0] == "0";
        const bool likeTheNext =
            cells.size() == below.size() && countValues(cells) > 0 && countWords(below) > 0 && countValues(below) > 0;
        // "about 1.5" between a header and its numbers.
        const bool annotated = !m_header.empty() && below.size() == 1 && countValues(below) == 1 && cells.size() == 2 &&
                               m_header.size() == 1 && countValues(cells) == 1;
        if (likeTheNext || annotated ||
            !(mostlyWords || aboveHeader || numbered || (labelled && cells.size() != below.size() && !below.empty())))
            break;
        m_header = cells;
        m_headerLine = m_rows[first].line;
    }
    if (first == m_rows.size())
        refuse(0, "the file holds no row of numbers", "check that it is the file you meant");
    m_rows.erase(m_rows.begin(), m_rows.begin() + static_cast<std::ptrdiff_t>(first));
}

/// pandas and R write row numbers under an empty heading.
void CsvTable::dropIndexColumn()
{
    if (m_header.size() != m_width || m_width < 2 || !m_header[0].empty())
        return;
    CsvCells cells;
    split(m_rows[0], cells);
    const std::size_t base = cells[0] == "1" ? 1 : 0;
    for (std::size_t i = 0; i < m_rows.size(); ++i) {
        split(m_rows[i], cells);
        if (cells[0] != std::to_string(base + i))
            refuse(m_rows[i].line, "the first column has no heading, so it may be row labels rather than data",
                   "give it a heading, or save the table without its index");
    }
    m_hasIndexColumn = true;
    m_header.erase(m_header.begin());
    --m_width;
}

/// pandas heads unnamed columns 0, 1, 2..., and always writes a point in a float.
void CsvTable::checkNumberedHeader()
{
    CsvCells cells;
    split(m_rows[0], cells);
    if (!m_header.empty() || m_rows.size() < 2 || !countsFrom(cells, 0))
        return;
    // Each column of pandas' has one type, so it does not mix whole numbers with others.
    std::vector<char> whole(m_width);
    std::vector<char> other(m_width);
    for (std::size_t i = 1; i < m_rows.size(); ++i) {
        split(m_rows[i], cells);
        for (std::size_t column = 0; column < std::min(cells.size(), m_width); ++column)
            (isWhole(cells[column]) ? whole : other)[column] = 1;
    }
    for (std::size_t column = 0; column < m_width; ++column) {
        if (whole[column] != 0 && other[column] != 0)
            return;
    }
    const int line = m_rows[0].line;
    const char* help = "delete it if it is a header; if it is data, add a header above it";
    if (std::ranges::count(whole, 1) > 0) {
        warn(codes::kHeaderGuessed, line,
             fmt::format("'{}' is read as data, but it may be the header that pandas gives to unnamed columns",
                         excerpt(trim(m_rows[0].text))),
             help);
    } else if (m_width == 1) {
        warn(codes::kHeaderGuessed, line,
             "this 0 above fractions is skipped, as the header that pandas gives to an unnamed column",
             "delete it if it is a header; if it is data, write 0.0");
        m_headerLine = line;
        m_rows.erase(m_rows.begin());
    } else {
        refuse(line, "this row counts 0, 1, ... above fractions, so it may be a header or data", help);
    }
}

/// Skipping a row of missing values would move every later one up. A line that only looks like one is a blank line or
/// a rule between rows of several columns, or the blank line after each row of a double-spaced file.
void CsvTable::checkGaps()
{
    const int first = m_rows.front().line;
    const int last = m_rows.back().line;
    bool doubleSpaced = !m_gaps.empty() && m_gaps.back().line > last;
    for (std::size_t i = 0; doubleSpaced && i < m_rows.size(); ++i)
        doubleSpaced = m_rows[i].line - first == 2 * static_cast<std::int64_t>(i);
    for (const Gap& gap : m_gaps) {
        const bool decorates = gap.filler == Filler::Separators ? m_separator == ' ' && m_width > 1
                               : gap.filler == Filler::Blank    ? m_width > 1 || doubleSpaced || gap.line > last
                                                                : m_width > 1;
        if (decorates || gap.line < m_headerLine)
            continue;
        const char* what = gap.filler == Filler::Hashes
                               ? "holds only #, as a spreadsheet shows a number that is too wide"
                               : "is empty";
        const char* help = "write nan for each missing value, or delete the line if it is not a row";
        if (gap.line > first && gap.line < last)
            refuse(gap.line, fmt::format("this row {}, and skipping it would shift the rows below", what), help);
        warn(codes::kBadCsv, gap.line, fmt::format("this line {}, and is skipped", what), help);
    }
}

/// A separator at the end of each row is ignored, unless the header has a name for the empty column after it.
void CsvTable::checkLastColumns() const
{
    const std::string_view row = m_rows[0].text;
    const std::string_view tail = row.substr(row.find_last_not_of(kAnySeparator) + 1);
    const auto separators = tail.size() - static_cast<std::size_t>(std::ranges::count(tail, ' '));
    if (m_header.size() > m_width && m_header.size() <= m_width + separators)
        refuse(m_rows[0].line, fmt::format("column {} is empty", m_width + 1), "write nan for a missing value");
}

/// "1,5" on every line is two columns of whole numbers, or one column with decimal commas.
void CsvTable::checkCommasSeparate()
{
    const auto fractionDigits = [](std::string_view cell) { return cell.substr(0, cell.find_first_of("eE")); };
    bool decimal = false;
    CsvCells cells;
    for (const CsvRow& row : m_rows) {
        split(row, cells);
        if (m_decimalMark == '.' || m_hasIndexColumn || row.text.find_first_of(".\"") != kNowhere ||
            row.text.find(", ") != kNowhere)
            return;
        if (m_header.size() > 1 && cells.size() > m_header.size() && cells.size() <= 2 * m_header.size())
            refuse(row.line,
                   fmt::format("the header has {} columns and this row {}, so some commas may be decimal commas",
                               m_header.size(), cells.size()),
                   "separate the values with semicolons; or, if every comma separates, make the first line 'sep=,'");
        if (cells.size() > 2 || (cells.size() == 2 && (!isWhole(cells[0]) || !isDigits(fractionDigits(cells[1])))))
            return;
        // No program writes the integers 05 or -0, though 1,050 may have a thousands separator.
        decimal = decimal || (cells.size() == 2 && (cells[0] == "-0" || (cells[1].size() > 1 && cells[1][0] == '0' &&
                                                                         (cells[1].size() != 3 || cells[0] == "0"))));
    }
    if (m_header.size() == 2 && !decimal)
        return;
    if (!decimal || m_header.size() == 2)
        refuse(
            m_rows[0].line,
            fmt::format("'{}' may be two columns, or one number with a decimal comma", excerpt(trim(m_rows[0].text))),
            "make the first line 'sep=,' for two columns, or 'decimal=,' for one");
    m_separator = ';';
    m_decimalMark = ',';
    m_width = 1;
}

/// "1 234,5" on every line is two columns, or one with spaces between its thousands.
void CsvTable::checkSpacesSeparate() const
{
    CsvCells cells;
    for (const CsvRow& row : m_rows) {
        split(row, cells);
        if (cells.size() != 2 || m_header.size() == 2 || !isWhole(cells[0]) || cells[1].find(',') != 3)
            return;
    }
    refuse(
        m_rows[0].line,
        fmt::format("'{}' may be two columns, or one number with a thousands separator", excerpt(trim(m_rows[0].text))),
        "save the numbers without thousands separators, or separate columns with semicolons");
}

void CsvTable::values(const CsvRow& row, CsvCells& cells) const
{
    split(row, cells);
    if (m_hasIndexColumn)
        cells.erase(cells.begin());
    if (cells.size() != m_width)
        refuse(row.line,
               fmt::format("this row has {} value{}, but line {} has {}: '{}'", cells.size(),
                           cells.size() == 1 ? "" : "s", m_rows[0].line, m_width, excerpt(trim(row.text))),
               "write nan for a missing value, and put # before a line that is not data");
}
} // namespace ks::data
