#pragma once
#include "ui/widgets/theme.h"

#include <QAbstractTableModel>
#include <QTreeView>
#include <functional>
#include <optional>
#include <vector>

class QSortFilterProxyModel;

namespace ks::ui {
struct Cell {
    QString text;
    std::optional<double> value; ///< A cell with a value sorts by it and is aligned to the right.
    double bar = 0;              ///< The fraction of the cell to fill.
    Tone tone = Tone::Plain;
    QString icon;
    QString tip;
};
using Row = std::vector<Cell>;

[[nodiscard]] Cell countCell(std::int64_t count, std::int64_t largest = 0);
[[nodiscard]] Cell bytesCell(std::int64_t bytes, std::int64_t largest = 0);
[[nodiscard]] Cell timeCell(double milliseconds, double largest = 0);

class RowsModel : public QAbstractTableModel {
public:
    enum Role { SortRole = Qt::UserRole, BarRole };

    RowsModel(QStringList headers, QObject* parent);
    void setRows(int count, std::function<Row(int)> make);
    void setHeaders(QStringList headers);

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QStringList m_headers;
    std::function<Row(int)> m_make;
    mutable std::vector<Row> m_rows; ///< Each is empty until it is first needed.
};

/// A sortable table of finished rows. Row numbers are those given to setRows, however it is sorted.
class Table : public QTreeView {
public:
    Table(const QString& name, const QStringList& headers, int stretchColumn = -1);

    void setHeaders(const QStringList& headers);
    void setRows(std::vector<Row> rows);
    /// For long tables: `make` is asked for a row when that is first shown or sorted, so it must own its data.
    void setRows(int count, std::function<Row(int)> make);
    /// -1 if there is none.
    [[nodiscard]] int currentRow() const;
    [[nodiscard]] std::vector<int> selectedRows() const;
    void selectRow(int row);

    void onSelected(const std::function<void(int row)>& selected);
    /// A click, or Enter.
    void onChosen(const std::function<void(int row)>& chosen);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void fitColumns();

    std::vector<int> m_wanted; ///< The width that each column would like.
    RowsModel* m_rows;
    QSortFilterProxyModel* m_sorted;
    int m_stretchColumn;
};
} // namespace ks::ui
