#include "gui/shell/job_bar.h"

#include "gui/widgets/plain_text.h"

#include <QBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace bubblescope {

JobBar::JobBar(JobRunner& jobs, QWidget* parent)
    : QWidget(parent), m_jobs(jobs), m_line(plainLabel(this)), m_progress(new QProgressBar(this)) {
    m_progress->setAccessibleName(tr("Progress"));
    m_progress->setTextVisible(false);
    m_progress->setFixedSize(160, 6);
    auto* cancel = new QPushButton(tr("Cancel"), this);
    cancel->setProperty("role", "link");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 10, 0);
    row->setSpacing(10);
    for (QWidget* part : std::initializer_list<QWidget*>{m_line, m_progress, cancel}) {
        row->addWidget(part);
    }
    hide();

    m_delay.setSingleShot(true);
    m_delay.setInterval(200);
    connect(&m_delay, &QTimer::timeout, this, &QWidget::show);
    connect(cancel, &QPushButton::clicked, this, [this] { m_jobs.cancel(); });
    connect(&jobs, &JobRunner::changed, this, &JobBar::refresh);
}

void JobBar::refresh() {
    const auto status = m_jobs.status();
    if (!status) {
        m_delay.stop();
        hide();
        return;
    }
    constexpr int steps = 1000;
    const QString line = status->line.isEmpty() ? status->title : status->title + ": " + status->line;
    m_line->setText(fontMetrics().elidedText(line.simplified(), Qt::ElideRight, window()->width() / 2));
    m_progress->setMaximum(status->share > 0 ? steps : 0);
    m_progress->setValue(static_cast<int>(status->share * steps));
    if (isHidden() && !m_delay.isActive()) {
        m_delay.start();
    }
}

} // namespace bubblescope
