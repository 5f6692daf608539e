#pragma once

#include "charts/common/table_model.h"
#include "charts/export/report_files.h"
#include "gui/document/document.h"

#include <QDialog>

namespace Ui { // NOLINT(readability-identifier-naming)
class ExportDialog;
}

namespace bubblescope {

struct ExportContent;

/// What the window shows, and so what is exported.
struct ExportSource {
    std::vector<std::shared_ptr<const Evaluation>> evaluations; ///< At least one; the current scenario's comes first.
    Comparison comparison;
    ViewState view;
    Palette colours;
};

/// Puts the chart on the clipboard, as a job which calls `done` once the chart is there.
void copyChart(const ExportSource& source, JobRunner& jobs, const std::function<void()>& done);

/// Saves or copies a chart, a report or a table, after a preview. It remembers the choices of format and size.
class ExportDialog : public QDialog {
    Q_OBJECT
public:
    /// In the order of the form's list.
    enum class Format { ChartPng, ChartSvg, ChartPdf, ReportHtml, ReportPdf, RanksCsv, ComparisonCsv };

    ExportDialog(Document& document, ExportSource source, QWidget* parent = nullptr);
    ~ExportDialog() override;

    void setFormat(Format format);
    /// Closes the dialog, or says in it why the file could not be written.
    /// The window stays alive until then, and the user may cancel.
    void saveAs(const QString& path);
    /// Cancels a file or a copy that is being made, or else closes the dialog.
    void reject() override;

protected:
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    [[nodiscard]] ExportContent content() const;
    void refresh();
    void drawPreview();
    void showPreview();
    void showStatus(const QString& text, const char* role = "muted");
    void showProgress();
    void copy();
    void save();
    /// Waits for the work, which runs as a job. Returns whether it went through; its refusal is shown.
    bool await(const QString& title, const std::function<void(const Progress&)>& work);

    Document& m_document;
    ExportSource m_source;
    std::unique_ptr<Ui::ExportDialog> m_ui;
    JobRunner m_jobs;
    QImage m_preview;
    bool m_awaiting = false;
};

} // namespace bubblescope
