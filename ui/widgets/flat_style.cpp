#include "ui/widgets/flat_style.h"

#include "ui/widgets/theme.h"

#include <QAbstractSpinBox>
#include <QComboBox>
#include <QPainter>
#include <QStyleOption>

namespace ks::ui {
namespace {
constexpr int kCellMargin = 7;

void drawBox(QPainter* painter, const QRect& rect, const QColor& fill, const QColor& edge, double radius = 4)
{
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(edge);
    painter->setBrush(fill);
    painter->drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
    painter->restore();
}

void drawGlyph(QPainter* painter, const QString& name, const QRect& within, Tone tone = Tone::Muted, int size = 14)
{
    themedIcon(name, tone).paint(painter, QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, {size, size}, within));
}

bool has(const QStyleOption* option, QStyle::StateFlag flag)
{
    return option->state.testFlag(flag);
}

bool isHovered(const QStyleOption* option)
{
    return has(option, QStyle::State_MouseOver) && has(option, QStyle::State_Enabled);
}

bool isPrimary(const QStyleOption* option, const QWidget* widget)
{
    return widget != nullptr && widget->property(kPrimaryProperty).toBool() && has(option, QStyle::State_Enabled);
}

bool isCompact(const QWidget* widget)
{
    return widget != nullptr && widget->property(kCompactProperty).toBool();
}

QColor edgeColour(const QStyleOption* option)
{
    if (has(option, QStyle::State_HasFocus))
        return theme().accent;
    return isHovered(option) ? blend(theme().border, theme().text, 0.25) : theme().border;
}

QColor fieldColour(const QStyleOption* option)
{
    return has(option, QStyle::State_Enabled) ? theme().control : theme().window;
}

void drawButton(const QStyleOption* option, QPainter* painter, const QWidget* widget, bool flat)
{
    const double pressure = has(option, QStyle::State_Sunken) ? 0.14 : isHovered(option) ? 0.07 : 0;
    const bool focused = has(option, QStyle::State_HasFocus);
    if (isPrimary(option, widget)) {
        const QColor fill = blend(theme().accent, theme().text, 2 * pressure);
        drawBox(painter, option->rect, fill, focused ? theme().text : fill);
    } else if (has(option, QStyle::State_On)) {
        const QColor fill = theme().wash(theme().accent, 0.18);
        drawBox(painter, option->rect, fill, focused ? theme().accent : fill);
    } else if (!flat) {
        drawBox(painter, option->rect, blend(fieldColour(option), theme().text, pressure), edgeColour(option));
    } else if (pressure > 0 || focused) {
        const QColor fill = blend(theme().window, theme().text, pressure);
        drawBox(painter, option->rect, fill, focused ? theme().accent : fill);
    }
}

void drawCheckBox(const QStyleOption* option, QPainter* painter)
{
    const bool ticked = has(option, QStyle::State_On);
    const QColor accent = has(option, QStyle::State_Enabled) ? theme().accent : theme().muted;
    drawBox(painter, option->rect, ticked ? accent : theme().control,
            ticked ? accent : blend(edgeColour(option), theme().muted, 0.4), 3);
    if (ticked)
        drawGlyph(painter, "tick", option->rect, Tone::OnAccent, 12);
}

void drawTab(const QStyleOption* option, QPainter* painter)
{
    const QRect rect = option->rect;
    if (has(option, QStyle::State_Selected))
        painter->fillRect(rect.left() + 6, rect.bottom() - 1, rect.width() - 12, 2, theme().accent);
    else if (isHovered(option))
        painter->fillRect(rect.left() + 6, rect.bottom() - 1, rect.width() - 12, 2, theme().border);
}

void drawBottomRule(const QStyleOption* option, QPainter* painter, const QColor& fill)
{
    painter->fillRect(option->rect, fill);
    painter->fillRect(option->rect.left(), option->rect.bottom(), option->rect.width(), 1, theme().border);
}
} // namespace

FlatStyle::FlatStyle() : QProxyStyle("Fusion") {}

void FlatStyle::polish(QWidget* widget)
{
    QProxyStyle::polish(widget);
    if (widget->inherits("QTabBar"))
        widget->setAttribute(Qt::WA_Hover);
}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const
{
    switch (element) {
    case PE_PanelButtonCommand: drawButton(option, painter, widget, false); break;
    case PE_PanelButtonTool: drawButton(option, painter, widget, has(option, State_AutoRaise)); break;
    case PE_PanelLineEdit:
        if (const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
            frame != nullptr && frame->lineWidth > 0)
            drawBox(painter, option->rect, fieldColour(option), edgeColour(option));
        break;
    case PE_IndicatorCheckBox:
    case PE_IndicatorItemViewItemCheck: drawCheckBox(option, painter); break;
    case PE_IndicatorArrowDown: drawGlyph(painter, "down", option->rect, Tone::Muted, 12); break;
    case PE_IndicatorTabClose:
        drawGlyph(painter, "close", option->rect, isHovered(option) ? Tone::Plain : Tone::Muted);
        break;
    case PE_IndicatorToolBarSeparator:
        painter->fillRect(option->rect.center().x(), option->rect.top() + 5, 1, option->rect.height() - 10,
                          theme().border);
        break;
    case PE_FrameTabBarBase:
        painter->fillRect(option->rect.left(), option->rect.bottom(), option->rect.width(), 1, theme().border);
        break;
    case PE_Frame: drawBox(painter, option->rect, Qt::transparent, theme().border, 0); break;
    case PE_PanelStatusBar:
        painter->fillRect(option->rect.left(), option->rect.top(), option->rect.width(), 1, theme().border);
        break;
    case PE_FrameFocusRect:
        if (has(option, State_KeyboardFocusChange) && widget != nullptr && !widget->inherits("QPushButton"))
            drawBox(painter, option->rect, Qt::transparent, theme().accent, 3);
        break;
    case PE_FrameStatusBarItem:
    case PE_FrameTabWidget:
    case PE_PanelScrollAreaCorner: break;
    default: QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const
{
    if (const auto* tab = qstyleoption_cast<const QStyleOptionTab*>(option);
        tab != nullptr && element == CE_TabBarTabLabel) {
        QStyleOptionTab label = *tab;
        label.palette.setColor(QPalette::WindowText, has(option, State_Selected) ? theme().text : theme().muted);
        QProxyStyle::drawControl(element, &label, painter, widget);
        return;
    }
    if (const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
        button != nullptr && isPrimary(option, widget)) {
        QStyleOptionButton label = *button;
        label.palette.setColor(QPalette::ButtonText, theme().colour(Tone::OnAccent));
        QProxyStyle::drawControl(element, &label, painter, widget);
        return;
    }
    if (const auto* combo = qstyleoption_cast<const QStyleOptionComboBox*>(option);
        combo != nullptr && element == CE_ComboBoxLabel) {
        if (isCompact(widget)) {
            const QRect room = option->rect.adjusted(3, 0, -3, 0);
            painter->setPen(has(option, State_Enabled) ? theme().text : theme().muted);
            painter->drawText(room, Qt::AlignCenter,
                              option->fontMetrics.elidedText(combo->currentText, Qt::ElideMiddle, room.width()));
            return;
        }
        QStyleOptionComboBox label = *combo;
        const int room = subControlRect(CC_ComboBox, combo, SC_ComboBoxEditField, widget).width();
        label.currentText = option->fontMetrics.elidedText(combo->currentText, Qt::ElideRight, room);
        QProxyStyle::drawControl(element, &label, painter, widget);
        return;
    }
    if (const auto* header = qstyleoption_cast<const QStyleOptionHeader*>(option);
        header != nullptr && element == CE_HeaderLabel) {
        QStyleOptionHeader label = *header;
        const int inset = kCellMargin - pixelMetric(PM_HeaderMargin, option, widget);
        label.rect.adjust(inset, 0, -inset, 0);
        QProxyStyle::drawControl(element, &label, painter, widget);
        return;
    }
    switch (element) {
    case CE_TabBarTabShape: drawTab(option, painter); break;
    case CE_Splitter: painter->fillRect(option->rect, theme().border); break;
    case CE_ToolBar: drawBottomRule(option, painter, theme().window); break;
    case CE_MenuBarEmptyArea: painter->fillRect(option->rect, theme().window); break;
    case CE_MenuBarItem:
        painter->fillRect(option->rect, theme().window);
        if (has(option, State_Selected))
            drawBox(painter, option->rect, option->palette.highlight().color(), Qt::transparent);
        QCommonStyle::drawControl(element, option, painter, widget); // NOLINT(bugprone-parent-virtual-call): no rule
        break;
    case CE_HeaderSection:
    case CE_HeaderEmptyArea: drawBottomRule(option, painter, blend(theme().base, theme().window, 0.6)); break;
    default: QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                                   const QWidget* widget) const
{
    switch (control) {
    case CC_ToolButton: {
        // The icon says that there is a menu; an arrow would crowd it.
        QStyleOptionToolButton plain = *qstyleoption_cast<const QStyleOptionToolButton*>(option);
        plain.features.setFlag(QStyleOptionToolButton::HasMenu, false);
        QProxyStyle::drawComplexControl(control, &plain, painter, widget);
        break;
    }
    case CC_ComboBox:
        if (isCompact(widget)) {
            const QColor fill = blend(theme().base, theme().text, isHovered(option) ? 0.12 : 0.06);
            drawBox(painter, option->rect, fill, has(option, State_HasFocus) ? theme().accent : fill);
            break;
        }
        drawBox(painter, option->rect, fieldColour(option), edgeColour(option));
        drawGlyph(painter, "down", subControlRect(control, option, SC_ComboBoxArrow, widget));
        break;
    case CC_SpinBox:
        drawBox(painter, option->rect, fieldColour(option), edgeColour(option));
        drawGlyph(painter, "up", subControlRect(control, option, SC_SpinBoxUp, widget), Tone::Muted, 11);
        drawGlyph(painter, "down", subControlRect(control, option, SC_SpinBoxDown, widget), Tone::Muted, 11);
        break;
    case CC_ScrollBar: {
        const QColor thumb = blend(theme().border, theme().muted, isHovered(option) ? 0.7 : 0.15);
        painter->fillRect(option->rect, option->palette.base());
        drawBox(painter, subControlRect(control, option, SC_ScrollBarSlider, widget).adjusted(3, 3, -3, -3), thumb,
                thumb, 3);
        break;
    }
    default: QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const
{
    switch (metric) {
    case PM_SplitterWidth: return 1;
    case PM_FocusFrameHMargin: // Item views pad their cells by this plus one.
        return widget != nullptr && widget->inherits("QAbstractItemView")
                   ? kCellMargin - 1
                   : QProxyStyle::pixelMetric(metric, option, widget);
    case PM_ScrollBarExtent: return 12;
    case PM_TabBarTabHSpace: return 20;
    case PM_TabBarTabVSpace: return 14;
    case PM_TabBarBaseOverlap: return 1;
    case PM_TabBarTabShiftVertical:
    case PM_TabBarTabOverlap: return 0;
    case PM_ToolBarIconSize: return 16;
    case PM_ToolBarItemSpacing:
    case PM_ToolBarItemMargin: return 4;
    case PM_ToolBarSeparatorExtent: return 9;
    default: return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

QRect FlatStyle::subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const
{
    const QRect rect = QProxyStyle::subElementRect(element, option, widget);
    const int inset = element == SE_LineEditContents ? 2 : 0;
    return rect.adjusted(inset, 0, -inset, 0);
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* result) const
{
    switch (hint) {
    case SH_ComboBox_Popup:
    case SH_ComboBox_AllowWheelScrolling: // Scrolling a panel must not change the values that pass under the pointer.
    case SH_DialogButtonBox_ButtonsHaveIcons:
    case SH_ItemView_ActivateItemOnSingleClick:
    case SH_EtchDisabledText: return 0;
    default: return QProxyStyle::styleHint(hint, option, widget, result);
    }
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                                  const QWidget* widget) const
{
    QSize size = QProxyStyle::sizeFromContents(type, option, contents, widget);
    const int line = option != nullptr ? option->fontMetrics.height() : 0;
    if (type == CT_PushButton)
        size.setWidth(contents.width() + 22);
    if (type == CT_PushButton || type == CT_ComboBox || type == CT_LineEdit || type == CT_SpinBox ||
        type == CT_ToolButton)
        size.setHeight(std::max(line, 15) + 10);
    else if (type == CT_ItemViewItem)
        size.setHeight(std::max(size.height(), line + 8));
    else if (type == CT_HeaderSection)
        size.setHeight(line + 8);
    else if (type == CT_TabBarTab)
        size.setHeight(line + 18);
    return size;
}

QIcon FlatStyle::standardIcon(StandardPixmap icon, const QStyleOption* option, const QWidget* widget) const
{
    switch (icon) {
    case SP_MessageBoxCritical: return toneIcon(Tone::Error);
    case SP_MessageBoxWarning: return toneIcon(Tone::Warning);
    case SP_MessageBoxInformation:
    case SP_MessageBoxQuestion: return toneIcon(Tone::Accent);
    case SP_LineEditClearButton: return themedIcon("close", Tone::Muted);
    default: return QProxyStyle::standardIcon(icon, option, widget);
    }
}
} // namespace ks::ui
