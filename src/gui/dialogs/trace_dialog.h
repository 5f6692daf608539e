#pragma once

#include "base/json.h"
#include "scenario/scenario.h"

#include <QDialog>

#include <memory>

namespace Ui {
class TraceDialog;
}

namespace bubblescope {

/// Asks for the event names and the sizes that a trace cannot be read without.
class TraceDialog : public QDialog {
    Q_OBJECT
public:
    /// `problem` is why the last reading failed, if it did.
    TraceDialog(const Scenario& scenario, const QString& problem, QWidget* parent = nullptr);
    ~TraceDialog() override;

    /// What the user changed, as LoadRequest::settings.
    [[nodiscard]] const std::vector<std::string>& settings() const { return m_settings; }

    /// Whether a refusal of the trace importer is one that this dialog can mend.
    static bool canMend(const Diagnostic& refusal);

    void accept() override;

private:
    std::unique_ptr<Ui::TraceDialog> m_ui;
    std::vector<std::string> m_settings;
};

} // namespace bubblescope
