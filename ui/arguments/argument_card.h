#pragma once
#include "core/model/launch_plan.h"
#include "ui/widgets/controls.h"

namespace ks::ui {
class Workbench;

/// The controls of one argument, in one row. A data file can be dropped on it.
class ArgumentCard : public QWidget {
public:
    /// The cards of one kernel get the same `nameWidth`, so that their controls line up.
    ArgumentCard(Workbench& bench, std::string name, int nameWidth);

    [[nodiscard]] const std::string& name() const { return m_name; }
    /// `buffer`, if there is one yet, tells what a file holds.
    void present(const Argument& argument, const Buffer* buffer, bool guessed);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragLeaveEvent(QDragLeaveEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    enum class Kind : std::uint8_t { Scalar, RowMajor, ColumnMajor };

    void edit(const std::function<void(Argument&)>& change);
    void takeKind(Kind kind);
    void takeType();
    void takeShape();
    void takeContents();
    void askForNumbers();
    void askForRecord();
    void askForFile();
    void askForExpression();
    void fillMenu(QMenu& menu);

    Workbench& m_bench;
    std::string m_name;
    Argument m_shown; ///< With the dtype and shape of its file filled in.
    QComboBox* m_type;
    QComboBox* m_hint;
    QComboBox* m_contents;
    QLineEdit* m_shape;
    QLineEdit* m_value;
    QLabel* m_heading = nullptr;
    QLabel* m_details;
};
} // namespace ks::ui
