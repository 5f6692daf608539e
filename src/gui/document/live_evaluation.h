#pragma once

#include "evaluate/evaluation.h"

#include <QObject>

#include <memory>

namespace bubblescope {

class JobRunner;

/// What is known of one scenario.
struct Outcome {
    std::shared_ptr<const Evaluation> evaluation; ///< The last good one, if there ever was one.
    Inspection inspection;                        ///< Of the last input that was tried, its refusal included.
    std::optional<Diagnostic> refusal;            ///< Why that input could not be simulated.
    bool pending = false;                         ///< A newer input is being worked on.

    /// The evaluation is that of the scenario as it stands.
    [[nodiscard]] bool isCurrent() const { return evaluation && !refusal && !pending; }
};

/// Keeps one scenario's outcome up to date, off the GUI thread. One evaluation runs at a time; an edit stops it, and
/// its result is dropped.
class LiveEvaluation : public QObject {
    Q_OBJECT
public:
    explicit LiveEvaluation(JobRunner& jobs) : m_jobs(jobs) {}
    ~LiveEvaluation() override;

    void follow(const std::shared_ptr<const Scenario>& scenario);
    [[nodiscard]] const Outcome& outcome() const { return m_outcome; }

signals:
    void finished();

private:
    void start();

    JobRunner& m_jobs;
    std::shared_ptr<const Scenario> m_wanted;
    Outcome m_outcome;
};

} // namespace bubblescope
