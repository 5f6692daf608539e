#pragma once

#include "base/diagnostic.h"
#include "base/progress.h"

#include <QObject>
#include <QTimer>

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

namespace bubblescope {

/// Runs work that may throw. Returns what went wrong, as the user should read it; Cancelled passes through.
std::optional<Diagnostic> failureOf(const std::function<void()>& work);

struct JobStatus {
    QString title;
    double share = 0;
    QString line; ///< Such as the best result so far. Plain text.
};

/// Long work on worker threads. Destroying the runner stops and joins them, and delivers nothing more.
class JobRunner : public QObject {
    Q_OBJECT
public:
    using Failed = std::function<void(const Diagnostic&)>;

    explicit JobRunner(QObject* parent = nullptr);
    ~JobRunner() override;

    /// Calls work(progress) on a worker, so it must capture by value; then done(result) on this thread, if the owner
    /// still lives. Work that returns although cancelled is delivered: that is the best so far. A refusal goes to
    /// `onFailure`, or without one to failed(). A job replaces the owner's earlier job of the same title.
    template <class Work, class Done>
    void run(QObject* owner, const QString& title, Work work, Done done, const Failed& onFailure = {}) {
        auto result = std::make_shared<std::optional<std::invoke_result_t<Work, const Progress&>>>();
        start(
            owner, title,
            [result, work = std::move(work)](const Progress& progress) { result->emplace(work(progress)); },
            [result, done = std::move(done)] { done(std::move(**result)); }, onFailure);
    }

    /// Asks the owner's jobs, or with no owner all jobs, to stop.
    void cancel(const QObject* owner = nullptr);
    /// Stops the owner's jobs and drops their results.
    void abandon(const QObject* owner);
    /// Stops all jobs and drops their results.
    void abandonAll();

    /// The newest running job, of one owner or of any.
    [[nodiscard]] std::optional<JobStatus> status(const QObject* owner = nullptr) const;

signals:
    /// A job started, advanced or ended.
    void changed();
    void failed(const QString& title, const bubblescope::Diagnostic& diagnostic);

private:
    struct Job;

    void start(QObject* owner, const QString& title, std::function<void(const Progress&)> work,
               std::function<void()> done, Failed onFailure);
    void poll();
    void finish(const Job* job);

    std::vector<std::unique_ptr<Job>> m_jobs;
    QTimer m_polling; ///< Workers post no events, so a chatty one cannot flood the queue.
};

} // namespace bubblescope
