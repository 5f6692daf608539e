#pragma once

#include "gui/document/result_tab.h"
#include "optimize/advise/advice.h"

#include <QTimer>
#include <QWidget>

namespace Ui {
class AdvicePanel;
}

namespace bubblescope {

/// The changes that would help the current scenario. They are worked out beside the user's work, and never hold it up.
class AdvicePanel : public QWidget {
    Q_OBJECT
public:
    explicit AdvicePanel(Document& document, QWidget* parent = nullptr);
    ~AdvicePanel() override;

    [[nodiscard]] const std::optional<Advice>& advice() const { return m_advice; }

signals:
    /// Null once the pointer has left.
    void previewed(const std::shared_ptr<const bubblescope::Evaluation>& ghost);

protected:
    void showEvent(QShowEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void startAfresh();
    void work(AdviceDepth depth);
    void showAdvice();
    [[nodiscard]] const Suggestion* suggestionAt(int row) const;
    void preview(int row);
    bool openChosen();

    std::unique_ptr<Ui::AdvicePanel> m_ui;
    Document& m_document;
    ResultTab m_tab;
    std::shared_ptr<const Evaluation> m_advised;
    std::optional<Advice> m_advice;
    QTimer m_pause; ///< Advice waits until the edits rest.
    AdviceDepth m_next = AdviceDepth::Quick;
    JobRunner m_jobs; ///< Its own, so that this work shows in no progress bar.
};

} // namespace bubblescope
