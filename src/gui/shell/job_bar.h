#pragma once

#include "gui/document/job_runner.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QProgressBar;

namespace bubblescope {

/// The newest job's progress and best result so far, with a button to stop it. Quick jobs never show.
class JobBar : public QWidget {
    Q_OBJECT
public:
    explicit JobBar(JobRunner& jobs, QWidget* parent = nullptr);

private:
    void refresh();

    JobRunner& m_jobs;
    QLabel* m_line;
    QProgressBar* m_progress;
    QTimer m_delay;
};

} // namespace bubblescope
