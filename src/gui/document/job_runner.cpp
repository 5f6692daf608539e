#include "gui/document/job_runner.h"

#include "gui/document/job_thread.h"

#include <QCoreApplication>
#include <QPointer>

#include <algorithm>
#include <utility>

namespace bubblescope {

std::optional<Diagnostic> failureOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const Cancelled&) {
        throw;
    } catch (const Refusal& refusal) {
        return refusal.diagnostic();
    } catch (const std::bad_alloc&) {
        return Diagnostic{Severity::Error, "", "this machine ran out of memory. Try a smaller setup."};
    } catch (const std::exception& error) {
        return Diagnostic{Severity::Error, "", error.what()};
    }
    return std::nullopt;
}

struct JobRunner::Job {
    QPointer<QObject> owner;
    QString title;
    std::function<void()> done;
    Failed onFailure;
    std::unique_ptr<JobThread> worker;
    JobThread::Report report; ///< The last one that was announced.
    bool ended = false;

    void abandon() {
        owner.clear();
        worker->requestStop();
    }
};

JobRunner::JobRunner(QObject* parent) : QObject(parent) {
    m_polling.setInterval(4);
    connect(&m_polling, &QTimer::timeout, this, &JobRunner::poll);
}

JobRunner::~JobRunner() {
    abandonAll();
    for (const auto& job : m_jobs) {
        while (!job->worker->endsWithin(m_polling.intervalAsDuration())) {
            // An export may be waiting for this thread to draw its axes.
            QCoreApplication::sendPostedEvents(QCoreApplication::instance(), QEvent::MetaCall);
        }
    }
}

void JobRunner::cancel(const QObject* owner) {
    for (const auto& job : m_jobs) {
        if (owner == nullptr || job->owner == owner) {
            job->worker->requestStop();
        }
    }
}

void JobRunner::abandon(const QObject* owner) {
    for (const auto& job : m_jobs) {
        if (job->owner == owner) {
            job->abandon();
        }
    }
}

void JobRunner::abandonAll() {
    for (const auto& job : m_jobs) {
        job->abandon();
    }
}

std::optional<JobStatus> JobRunner::status(const QObject* owner) const {
    const auto job = std::find_if(m_jobs.rbegin(), m_jobs.rend(), [owner](const auto& candidate) {
        return candidate->owner && (owner == nullptr || candidate->owner == owner);
    });
    if (job == m_jobs.rend()) {
        return std::nullopt;
    }
    return JobStatus{(*job)->title, (*job)->report.share, QString::fromStdString((*job)->report.line)};
}

void JobRunner::start(QObject* owner, const QString& title, std::function<void(const Progress&)> work,
                      std::function<void()> done, Failed onFailure) {
    for (const auto& earlier : m_jobs) {
        if (earlier->owner == owner && earlier->title == title) {
            earlier->abandon();
        }
    }
    m_jobs.push_back(std::make_unique<Job>(
        Job{owner, title, std::move(done), std::move(onFailure), std::make_unique<JobThread>(std::move(work))}));
    if (!m_polling.isActive()) {
        m_polling.start();
    }
    emit changed();
}

void JobRunner::poll() {
    bool advanced = false;
    for (const auto& job : m_jobs) {
        if (!job->ended && job->worker->endsWithin({})) {
            job->ended = true;
            // A result may open a dialog, and a timer does not fire again until its slot returns.
            QMetaObject::invokeMethod(
                this, [this, ended = job.get()] { finish(ended); }, Qt::QueuedConnection);
        }
        const JobThread::Report report = job->worker->lastReport();
        advanced = std::exchange(job->report, report) != report || advanced;
    }
    if (m_jobs.empty()) {
        m_polling.stop();
    } else if (advanced) {
        emit changed();
    }
}

void JobRunner::finish(const Job* job) {
    const auto place = std::ranges::find(m_jobs, job, &std::unique_ptr<Job>::get);
    const std::unique_ptr<Job> finished = std::move(*place);
    m_jobs.erase(place);
    emit changed();
    if (!finished->owner) {
        return;
    }
    std::optional<Diagnostic> problem;
    try {
        problem = failureOf([&] {
            finished->worker->rethrow();
            finished->done();
        });
    } catch (const Cancelled&) {
        return;
    }
    if (problem && finished->onFailure) {
        finished->onFailure(*problem);
    } else if (problem) {
        emit failed(finished->title, *problem);
    }
}

} // namespace bubblescope
