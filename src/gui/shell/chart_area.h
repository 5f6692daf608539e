#pragma once

#include "gui/document/document.h"

#include <QStackedWidget>
#include <QTimer>

namespace bubblescope {

class MissingPrompt;
class TimelineView;

/// The charts of the current scenario, dimmed while they lag behind the input; or, until there are any, the questions
/// that would complete it. What is edited on the charts goes into the document here.
class ChartArea : public QStackedWidget {
    Q_OBJECT
public:
    using Evaluations = std::vector<std::shared_ptr<const Evaluation>>;

    explicit ChartArea(Document& document, QWidget* parent = nullptr);

    [[nodiscard]] TimelineView& timeline() const { return *m_timeline; }
    [[nodiscard]] MissingPrompt& prompt() const { return *m_prompt; }
    [[nodiscard]] const Evaluations& shown() const { return m_shown; }
    [[nodiscard]] bool showsOthers() const { return !m_instead.empty(); }
    [[nodiscard]] bool isDimmed() const { return m_dimmed; }

    /// The other scenarios below the current one.
    void setStacked(bool stacked);
    /// Shows these in place of the scenarios until the next change; none ends that.
    void showInstead(Evaluations evaluations);

signals:
    void refused(const QString& reason);
    /// The scenario had figures, and now has questions in their place.
    void figuresWithdrawn();

private:
    void connectEditors();
    void commit(const std::function<Scenario(const Scenario&)>& edit, const QString& undoText);
    [[nodiscard]] Evaluations wanted() const;
    void refresh();
    void setDimmed(bool dimmed);

    Document& m_document;

    TimelineView* m_timeline;
    MissingPrompt* m_prompt;
    Evaluations m_shown;
    Evaluations m_instead;
    QTimer m_patience;                  ///< A result that comes at once replaces the last without a flicker.
    std::optional<Scenario> m_lastEdit; ///< As the charts last changed it, until that is simulated.
    bool m_hadFigures = false;
    bool m_wantsFocus = false; ///< For the first result of a project.
    bool m_stacked = false;
    bool m_dimmed = false;
    bool m_aheadOfDocument = false; ///< The charts show an edit whose result the document does not have yet.
};

} // namespace bubblescope
