#include "ui/widgets/table.h"

#include "ui/widgets/format.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>
#include <numeric>

namespace ks::ui {
namespace {
class BarDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::paint(painter, option, index);
        const double fraction = std::min(index.data(RowsModel::BarRole).toDouble(), 1.0);
        if (fraction * option.rect.width() < 2)
            return;
        QRect bar = option.rect.adjusted(4, 3, 0, -3);
        bar.setLeft(bar.right() - qRound(bar.width() * fraction) + 1);
        QColor colour = theme().accent;
        colour.setAlpha(46);
        painter->fillRect(bar, colour);
    }
};

Cell measuredCell(QString text, double value, double largest)
{
    return {.text = std::move(text),
            .value = value,
            .bar = largest > 0 ? value / largest : 0,
            .tone = value == 0 ? Tone::Muted : Tone::Plain};
}
} // namespace

Cell countCell(std::int64_t count, std::int64_t largest)
{
    return measuredCell(formatCount(count), static_cast<double>(count), static_cast<double>(largest));
}

Cell bytesCell(std::int64_t bytes, std::int64_t largest)
{
    return measuredCell(formatBytes(bytes), static_cast<double>(bytes), static_cast<double>(largest));
}

Cell timeCell(double milliseconds, double largest)
{
    return measuredCell(formatTime(milliseconds), milliseconds, largest);
}

RowsModel::RowsModel(QStringList headers, QObject* parent) : QAbstractTableModel(parent), m_headers(std::move(headers))
{
}

void RowsModel::setRows(int count, std::function<Row(int)> make)
{
    beginResetModel();
    m_make = std::move(make);
    m_rows.assign(count, {});
    endResetModel();
}

void RowsModel::setHeaders(QStringList headers)
{
    beginResetModel();
    m_headers = std::move(headers);
    endResetModel();
}

int RowsModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int RowsModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(m_headers.size());
}

QVariant RowsModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    Row& cells = m_rows[index.row()];
    if (cells.empty())
        cells = m_make(index.row());
    if (index.column() >= std::ssize(cells))
        return {};
    const Cell& cell = cells[index.column()];
    switch (role) {
    case Qt::DisplayRole: return cell.text;
    case Qt::ToolTipRole: return plainTip(cell.tip.isEmpty() && cell.text.size() > 12 ? cell.text : cell.tip);
    case Qt::DecorationRole: return cell.icon.isEmpty() ? QVariant() : themedIcon(cell.icon, cell.tone);
    case Qt::ForegroundRole: return theme().colour(cell.icon.isEmpty() ? cell.tone : Tone::Plain);
    case Qt::TextAlignmentRole:
        return static_cast<int>((cell.value ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
    case SortRole: return cell.value ? QVariant(*cell.value) : QVariant(cell.text);
    case BarRole: return cell.bar;
    default: return {};
    }
}

QVariant RowsModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || section < 0 || section >= m_headers.size())
        return {};
    if (role == Qt::DisplayRole)
        return m_headers[section];
    if (role == Qt::TextAlignmentRole && !m_rows.empty())
        return data(index(0, section), role);
    return role == Qt::ForegroundRole ? theme().muted : QVariant();
}

Table::Table(const QString& name, const QStringList& headers, int stretchColumn)
    : m_rows(new RowsModel(headers, this)), m_sorted(new QSortFilterProxyModel(this)), m_stretchColumn(stretchColumn)
{
    setAccessibleName(name);
    m_sorted->setSourceModel(m_rows);
    m_sorted->setSortRole(RowsModel::SortRole);
    QTreeView::setModel(m_sorted);
    setItemDelegate(new BarDelegate(this));
    setFrameShape(NoFrame);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    header()->setSortIndicator(-1, Qt::AscendingOrder);
    header()->setSortIndicatorClearable(true);
    header()->setResizeContentsPrecision(40);
    header()->setStretchLastSection(false);
    setSortingEnabled(true);
}

void Table::setHeaders(const QStringList& headers)
{
    m_rows->setHeaders(headers);
}

void Table::setRows(std::vector<Row> rows)
{
    const int count = static_cast<int>(rows.size());
    setRows(count, [rows = std::move(rows)](int row) { return rows[row]; });
}

void Table::setRows(int count, std::function<Row(int)> make)
{
    m_rows->setRows(count, std::move(make));
    m_wanted.clear();
    for (int column = 0; column < header()->count(); ++column) {
        const int title =
            fontMetrics().horizontalAdvance(m_rows->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());
        const int most = column == m_stretchColumn ? 160 : 340;
        m_wanted.push_back(
            isColumnHidden(column) ? 0 : std::max(title + 16, std::min(sizeHintForColumn(column) + 2, most)));
    }
    fitColumns();
}

// The widest columns give way first, so that numbers stay whole and the table never scrolls sideways.
void Table::fitColumns()
{
    const auto widthUpTo = [this](int cap) {
        return std::accumulate(m_wanted.begin(), m_wanted.end(), 0,
                               [cap](int sum, int each) { return sum + std::min(each, cap); });
    };
    int cap = 340;
    while (cap > 40 && widthUpTo(cap) > viewport()->width())
        cap -= 2;
    const int spare = std::max(0, viewport()->width() - widthUpTo(cap));
    for (int column = 0; column < std::ssize(m_wanted); ++column)
        setColumnWidth(column, std::min(m_wanted[column], cap) + (column == m_stretchColumn ? spare : 0));
}

int Table::currentRow() const
{
    return m_sorted->mapToSource(currentIndex()).row();
}

std::vector<int> Table::selectedRows() const
{
    std::vector<int> rows;
    for (const QModelIndex& index : selectionModel()->selectedRows())
        rows.push_back(m_sorted->mapToSource(index).row());
    std::sort(rows.begin(), rows.end());
    return rows;
}

void Table::selectRow(int row)
{
    selectionModel()->setCurrentIndex(m_sorted->mapFromSource(m_rows->index(row, 0)),
                                      QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void Table::onSelected(const std::function<void(int)>& selected)
{
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this, selected] {
        if (const std::vector<int> rows = selectedRows(); !rows.empty())
            selected(rows.front());
    });
}

void Table::onChosen(const std::function<void(int)>& chosen)
{
    for (const auto signal : {&QTreeView::clicked, &QTreeView::activated})
        connect(this, signal, this,
                [this, chosen](const QModelIndex& index) { chosen(m_sorted->mapToSource(index).row()); });
}

// A row that was selected before the table had its size would otherwise be out of sight.
void Table::resizeEvent(QResizeEvent* event)
{
    QTreeView::resizeEvent(event);
    if (event->size().width() != event->oldSize().width())
        fitColumns();
    if (event->size().height() != event->oldSize().height() && currentIndex().isValid())
        scrollTo(currentIndex());
}

void Table::keyPressEvent(QKeyEvent* event)
{
    if (!event->matches(QKeySequence::Copy)) {
        QTreeView::keyPressEvent(event);
        return;
    }
    QString text;
    for (const QModelIndex& first : selectionModel()->selectedRows()) {
        for (int column = 0; column < header()->count(); ++column)
            text += first.siblingAtColumn(column).data().toString() + (column + 1 < header()->count() ? '\t' : '\n');
    }
    QApplication::clipboard()->setText(text);
}
} // namespace ks::ui
