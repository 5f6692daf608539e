#include "gui/document/job_thread.h"

namespace bubblescope {

JobThread::JobThread(std::function<void(const Progress&)> work)
    : m_thread([this, work = std::move(work)](const std::stop_token& stop) { run(work, stop); }) {}

void JobThread::run(const std::function<void(const Progress&)>& work, const std::stop_token& stop) {
    const auto listener = [this](double share, const std::string& line) {
        const std::scoped_lock lock(m_mutex);
        m_report = {share, line};
    };
    try {
        work({stop, listener});
    } catch (...) {
        m_thrown = std::current_exception();
    }
    const std::scoped_lock lock(m_mutex);
    m_ended = true;
    m_end.notify_all();
}

JobThread::Report JobThread::lastReport() const {
    const std::scoped_lock lock(m_mutex);
    return m_report;
}

bool JobThread::endsWithin(std::chrono::milliseconds patience) const {
    std::unique_lock lock(m_mutex);
    return m_ended || m_end.wait_for(lock, patience, [this] { return m_ended; });
}

void JobThread::rethrow() const {
    if (m_thrown) {
        std::rethrow_exception(m_thrown);
    }
}

} // namespace bubblescope
