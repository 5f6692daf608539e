#pragma once

#include "gui/document/document.h"

#include <QStackedWidget>
#include <QTimer>

namespace bubblescope {

class MissingPrompt;
class TimelineView;

/// The headline and the charts of the current scenario, dimmed while they lag behind the input; or, until there are
/// any, the questions that would complete it.
class ChartArea : public QStackedWidget {
    Q_OBJECT
public:
    using Evaluations = std::vector<std::shared_ptr<const Evaluation>>;

    explicit ChartArea(Document& document, QWidget* parent = nullptr);

    [[nodiscard]] TimelineView& timeline() const { return *m_timeline; }
    [[nodiscard]] MissingPrompt& prompt() const { return *m_prompt; }
    [[nodiscard]] const Evaluations& shown() const { return m_shown; }
    [[nodiscard]] bool isDimmed() const { return m_dimmed; }

    /// The other scenarios below the current one.
    void setStacked(bool stacked);
    /// Shows these in place of the scenarios until the next change; none ends that.
    void showInstead(Evaluations evaluations);

signals:
    void problemsRequested();

private:
    void refresh();
    void setDimmed(bool dimmed);

    Document& m_document;
    QWidget* m_charts;
    TimelineView* m_timeline;
    MissingPrompt* m_prompt;
    Evaluations m_shown;
    Evaluations m_instead;
    QTimer m_patience; ///< A result that comes at once replaces the last without a flicker.
    bool m_stacked = false;
    bool m_dimmed = false;
};

} // namespace bubblescope
