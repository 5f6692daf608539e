#pragma once

#include "gui/document/document.h"

#include <QTextBrowser>

namespace bubblescope {

/// Says what the selected block or gap waited for, and on request which stage holds the step back.
class SelectionPanel : public QTextBrowser {
    Q_OBJECT
public:
    explicit SelectionPanel(Document& document, QWidget* parent = nullptr);

    /// The chart's rich text; empty when nothing is selected.
    void showSelection(const QString& html);
    void measureSensitivity();

signals:
    /// A name for TimelineView::goTo().
    void linkChosen(const QString& name);

protected:
    void changeEvent(QEvent* event) override;

private:
    void refresh();
    [[nodiscard]] QString sensitivityHtml() const;

    Document& m_document;
    QString m_selection;
    std::shared_ptr<const Evaluation> m_measured; ///< What the gains belong to.
    std::vector<double> m_gains;
};

} // namespace bubblescope
