#pragma once

#include "gui/document/document.h"
#include "optimize/calibrate/calibration.h"

#include <QDialog>

namespace Ui {
class CalibrationDialog;
}

namespace bubblescope {

/// Fits the estimator to what was measured for the project's scenarios, and keeps named profiles. Show it modally.
class CalibrationDialog : public QDialog {
    Q_OBJECT
public:
    explicit CalibrationDialog(Document& document, QWidget* parent = nullptr);
    ~CalibrationDialog() override;

private:
    void listRuns();
    void listProfiles();
    void fit();
    void showFit(std::optional<CalibrationFit> fit, const QString& summary, bool isError = false);
    void apply();
    void saveProfile();
    void useProfile();
    void refreshButtons();
    [[nodiscard]] QString profilePath() const;

    std::unique_ptr<Ui::CalibrationDialog> m_ui;
    Document& m_document;
    std::vector<Scenario> m_scenarios; ///< The document's, with the measurements typed here.
    std::optional<CalibrationFit> m_fit;
    int m_edits = 0; ///< A fit of earlier measurements is dropped.
};

} // namespace bubblescope
