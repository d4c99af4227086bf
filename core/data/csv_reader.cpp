#include "core/data/array_file.h"
#include "core/data/csv_table.h"
#include "core/data/elements.h"
#include "core/data/number.h"
#include "core/data/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace ks::data {
namespace {
/// Whether `mark` splits the digits into thousands, as in 1,234,567.
bool isGrouped(std::string_view text, char mark)
{
    text.remove_prefix(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
    const std::size_t first = text.find(mark);
    if (first < 1 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0)
        return false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (i % 4 == first ? text[i] != mark : text[i] < '0' || text[i] > '9')
            return false;
    }
    return true;
}

/// How a table writes its numbers.
struct Notation {
    char decimal = '.';
    bool grouped = false; ///< The other mark separates thousands.
};

/// Where semicolons separate, 2.000 may well be two thousand. One number such as 2.5 settles it.
void checkPointsAreDecimal(const CsvTable& table)
{
    const CsvRow* doubtful = nullptr;
    CsvCells cells;
    for (const CsvRow& row : table.rows()) {
        table.values(row, cells);
        for (const std::string_view cell : cells) {
            if (cell.find('.') == std::string_view::npos)
                continue;
            if (!isGrouped(cell, '.'))
                return;
            doubtful = doubtful != nullptr ? doubtful : &row;
        }
    }
    if (doubtful != nullptr)
        table.refuse(doubtful->line,
                     fmt::format("a point in '{}' may be a decimal point or a thousands separator",
                                 excerpt(trim(doubtful->text))),
                     "make the first line 'decimal=.' or 'decimal=,'");
}

/// Settles what commas and points inside the cells mean.
Notation findNotation(const CsvTable& table)
{
    if (table.decimalMark() != 0)
        return {table.decimalMark(), true};
    const CsvRow* doubtful = nullptr;
    bool decimalComma = false;
    CsvCells cells;
    for (const CsvRow& row : table.rows()) {
        if (row.text.find(table.separator() == ',' ? '"' : ',') == std::string_view::npos)
            continue;
        table.values(row, cells);
        for (const std::string_view cell : cells) {
            const std::size_t comma = cell.find(',');
            if (comma == std::string_view::npos)
                continue;
            if (const std::size_t point = cell.find('.'); point != std::string_view::npos)
                return {point < comma ? ',' : '.', true};
            if (!isGrouped(cell, ','))
                decimalComma = true;
            else if (cell.rfind(',') != comma)
                return {'.', true};
            else if (doubtful == nullptr)
                doubtful = &row;
        }
    }
    // Semicolons are used precisely where the comma is the decimal mark.
    if (decimalComma || (doubtful != nullptr && table.separator() == ';'))
        return {',', false};
    if (doubtful != nullptr)
        table.refuse(doubtful->line,
                     fmt::format("a comma in '{}' may be a decimal comma or a thousands separator",
                                 excerpt(trim(doubtful->text))),
                     "make the first line 'decimal=,' or 'decimal=.'");
    if (table.separator() == ';')
        checkPointsAreDecimal(table);
    return {};
}

/// Brackets around a real number make it negative to an accountant, and change nothing to Python.
bool isBracketedReal(std::string_view cell)
{
    return cell.starts_with('(') && cell.find_first_of("jJ") == std::string_view::npos;
}

std::optional<Number> parseCell(std::string_view cell, Notation notation)
{
    if (isBracketedReal(cell))
        return std::nullopt;
    if (notation.decimal == '.' && !notation.grouped)
        return parseNumber(cell);
    const char other = notation.decimal == '.' ? ',' : '.';
    if (cell.find(other) != std::string_view::npos &&
        !(notation.grouped && isGrouped(cell.substr(0, cell.find(notation.decimal)), other) &&
          cell.rfind(other) < cell.find(notation.decimal)))
        return std::nullopt;
    std::string plain(cell);
    std::erase(plain, other);
    std::replace(plain.begin(), plain.end(), ',', '.');
    return parseNumber(plain);
}

[[noreturn]] void rejectCell(const CsvTable& table, int line, std::size_t column, std::string_view cell)
{
    if (cell.empty())
        table.refuse(line, fmt::format("column {} is empty", column + 1), "write nan for a missing value");
    if (isBracketedReal(cell))
        table.refuse(
            line,
            fmt::format("the brackets of '{}' in column {} may mean that it is negative", excerpt(cell), column + 1),
            "write it without brackets, and with a minus sign if it is negative");
    if (cell.find("\u00A0") != std::string_view::npos || cell.find("\u202F") != std::string_view::npos)
        table.refuse(line, fmt::format("'{}' in column {} has a no-break space in it", excerpt(cell), column + 1),
                     "save the numbers without thousands separators");
    if (parseCell(cell, {'.', true}) || parseCell(cell, {',', true}))
        table.refuse(line,
                     fmt::format("'{}' in column {} does not use the same decimal mark as the other numbers",
                                 excerpt(cell), column + 1),
                     "use either decimal commas or decimal points, and no thousands separators");
    table.refuse(line, fmt::format("'{}' in column {} is not a number", excerpt(cell), column + 1),
                 "write nan for a missing value, delete columns of text, and put # before a line that is not data");
}

template <class Visit>
void forEachCell(const CsvTable& table, Notation notation, Visit visit)
{
    CsvCells cells;
    for (const CsvRow& row : table.rows()) {
        table.values(row, cells);
        for (std::size_t column = 0; column < cells.size(); ++column) {
            const std::optional<Number> number = parseCell(cells[column], notation);
            if (!number)
                rejectCell(table, row.line, column, cells[column]);
            visit(*number, cells[column], row.line);
        }
    }
}

/// float64, unless that would change a value.
DType findCellType(const CsvTable& table, Notation notation)
{
    bool complex = false;
    bool whole = true;
    bool huge = false;
    bool unsignedOnly = false;
    forEachCell(table, notation, [&](const Number& number, std::string_view, int) {
        complex = complex || number.kind == Number::Kind::Complex;
        whole = whole && number.isExact();
        huge = huge || std::fabs(number.real) >= 0x1p53;
        unsignedOnly = unsignedOnly || number.kind == Number::Kind::Unsigned;
    });
    return complex ? DType::C128 : !whole || !huge ? DType::F64 : unsignedOnly ? DType::U64 : DType::I64;
}
} // namespace

HostArray decodeCsv(std::string_view bytes, const std::string& name, std::optional<DType> type, Diagnostics* warnings)
{
    const std::string text = decodeText(bytes, {}, name).source.text;
    const CsvTable table(text, name);
    const Notation notation = findNotation(table);
    // This also checks every row, so that a ragged file cannot ask for more memory than its cells need.
    const DType natural = findCellType(table, notation);
    const DType dtype = type.value_or(natural);

    const auto rows = std::ssize(table.rows());
    const auto columns = static_cast<std::int64_t>(table.width());
    HostArray array = allocateArray({dtype}, rows == 1 || columns == 1 ? Shape{rows * columns} : Shape{rows, columns});
    std::byte* next = array.data.data();
    forEachCell(table, notation, [&](const Number& number, std::string_view cell, int line) {
        if (!fitsIn(number, dtype))
            table.refuse(line, fmt::format("'{}' does not fit in {}", excerpt(cell), dtypeName(dtype)),
                         "choose another dtype");
        storeNumber(next, dtype, number);
        next += sizeOf(dtype);
    });
    if (warnings)
        warnings->insert(warnings->end(), table.warnings().begin(), table.warnings().end());
    return array;
}
} // namespace ks::data
