#pragma once

#include "base/progress.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace bubblescope {

/// Work on a thread of its own, and all that the thread shares with its owner. It uses nothing of Qt, whose locks the
/// thread sanitizer cannot see.
class JobThread {
public:
    struct Report {
        double share = 0;
        std::string line;

        bool operator==(const Report&) const = default;
    };

    explicit JobThread(std::function<void(const Progress&)> work);

    void requestStop() { m_thread.request_stop(); }
    [[nodiscard]] Report lastReport() const;
    /// Once it has ended, what the work wrote may be read.
    [[nodiscard]] bool endsWithin(std::chrono::milliseconds patience) const;
    /// Throws what the work threw, if anything. Call it after the end.
    void rethrow() const;

private:
    void run(const std::function<void(const Progress&)>& work, const std::stop_token& stop);

    mutable std::mutex m_mutex;
    mutable std::condition_variable m_end;
    Report m_report;
    std::exception_ptr m_thrown;
    bool m_ended = false;
    std::jthread m_thread; ///< Last, so that it is stopped and joined before the rest goes.
};

} // namespace bubblescope
