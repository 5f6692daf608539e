#include "trace/trace_file.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/parallel_for.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace bubblescope {

void readTogether(std::size_t count, TraceReading& reading,
                  const std::function<void(std::size_t, TraceReading&)>& read) {
    const TraceReading before = reading;
    double share = static_cast<double>(before.bytesDone) / static_cast<double>(before.bytesOnDisk + 1);
    std::vector<double> ownShares(count, share);
    std::mutex mutex;
    parallelFor(count, [&](std::size_t index) {
        const Progress progress{before.progress.stop, [&](double ownShare, const std::string& status) {
                                    const std::scoped_lock lock(mutex);
                                    share += ownShare - std::exchange(ownShares[index], ownShare);
                                    before.progress.report(std::clamp(share, 0.0, 1.0), status);
                                }};
        TraceReading own{progress, before.bytesOnDisk, before.bytesDone, before.bytesUnpacked};
        read(index, own);
        const std::scoped_lock lock(mutex);
        reading.bytesDone += own.bytesDone - before.bytesDone;
        reading.bytesUnpacked += own.bytesUnpacked - before.bytesUnpacked;
    });
    if (reading.bytesUnpacked > limits::traceBytes) {
        refuse("", "the trace is past the limit of 4 GiB unpacked. Trace fewer steps or ranks.");
    }
}

TraceFile::TraceFile(std::filesystem::path path, TraceReading& reading)
    : m_path(std::move(path)), m_reading(reading), m_file(m_path), m_bytesBefore(reading.bytesUnpacked) {}

std::string_view TraceFile::nextBlock() {
    return underflow() == traits_type::eof() ? std::string_view() : std::string_view(gptr(), egptr());
}

void TraceFile::refuseSyntax(std::size_t byte, const std::string& found) const {
    if (m_ended) {
        refuse("",
               "{}: the trace is cut off. Found {}, then the end of the file; expected the rest of the JSON and its "
               "closing bracket. Copy the file again, or let the profiler finish writing it.",
               m_path.string(), found);
    }
    refuse("", "{}: expected valid JSON at byte {}, after {}. Export the trace again, as UTF-8.", m_path.string(), byte,
           found);
}

bool TraceFile::restIsPastLimit(std::uintmax_t doneOnDisk) {
    constexpr std::int64_t sample = 32 << 20;
    const double ratio = static_cast<double>(m_reading.bytesUnpacked) / static_cast<double>(doneOnDisk);
    if (m_reading.bytesUnpacked < sample ||
        ratio * static_cast<double>(m_reading.bytesOnDisk) < 0.9 * limits::traceBytes ||
        std::exchange(m_measured, true)) {
        return false;
    }
    UnpackedFile again(m_path);
    std::int64_t bytes = m_bytesBefore;
    for (std::int64_t count = 1; count > 0 && bytes <= limits::traceBytes; bytes += count) {
        m_reading.progress.throwIfCancelled();
        count = std::ssize(again.next());
    }
    return bytes > limits::traceBytes;
}

TraceFile::int_type TraceFile::underflow() {
    m_reading.progress.throwIfCancelled();
    const std::span<char> block = m_ended ? std::span<char>() : m_file.nextToChange();
    const std::uintmax_t done = m_reading.bytesDone + m_file.bytesRead();
    if (block.empty()) {
        m_reading.bytesDone = m_ended ? m_reading.bytesDone : done;
        m_ended = true;
        return traits_type::eof();
    }
    m_reading.bytesUnpacked += std::ssize(block);
    m_recordBytes += std::ssize(block);
    if (m_reading.bytesUnpacked > limits::traceBytes || restIsPastLimit(done)) {
        refuse("", "{}: the trace is past the limit of 4 GiB unpacked. Trace fewer steps or ranks.", m_path.string());
    }
    if (m_recordBytes > limits::configBytes) {
        refuse("", "{}: one record is past the limit of 16 MiB. Export the trace again.", m_path.string());
    }
    m_reading.progress.report(std::min(1.0, static_cast<double>(done) / static_cast<double>(m_reading.bytesOnDisk + 1)),
                              "Reading " + m_path.filename().string());
    // PyTorch writes control characters in names unescaped. A space is valid wherever they stand.
    std::ranges::transform(block, block.begin(),
                           [](char sign) { return static_cast<char>(std::max<unsigned char>(sign, ' ')); });
    setg(block.data(), block.data(), block.data() + block.size());
    return traits_type::to_int_type(block[0]);
}

} // namespace bubblescope
