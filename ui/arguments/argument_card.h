#pragma once
#include "core/model/launch_plan.h"
#include "ui/widgets/controls.h"

namespace ks::ui {
class Workbench;

/// The controls of one argument. A data file can be dropped on it.
class ArgumentCard : public QWidget {
public:
    ArgumentCard(Workbench& bench, std::string name);

    [[nodiscard]] const std::string& name() const { return m_name; }
    /// `buffer`, if there is one yet, tells what a file holds.
    void present(const Argument& argument, const Buffer* buffer);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dragLeaveEvent(QDragLeaveEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void edit(const std::function<void(Argument&)>& change);
    void takeKind();
    void takeType();
    void takeShape();
    void takeContents();
    void askForRecord();
    void askForFile();
    void fillMenu(QMenu& menu);

    Workbench& m_bench;
    std::string m_name;
    Argument m_shown; ///< With the dtype and shape of its file filled in.
    QComboBox* m_type;
    QComboBox* m_hint;
    QComboBox* m_kind;
    QComboBox* m_contents;
    QLineEdit* m_shape;
    QLineEdit* m_value;
    QLabel* m_details;
};
} // namespace ks::ui
