#include "trace/trace_file.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/parallel_for.h"

#include <zlib.h>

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
    : m_path(std::move(path)), m_reading(reading), m_file(gzopen(m_path.string().c_str(), "rb"), gzclose),
      m_buffer(1 << 18), m_bytesBefore(reading.bytesUnpacked) {
    if (!m_file) {
        refuse("", "{}: cannot be opened. Check the path and its permissions.", m_path.string());
    }
}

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
    const decltype(m_file) again(gzopen(m_path.string().c_str(), "rb"), gzclose);
    std::vector<char> scratch(m_buffer.size());
    std::int64_t bytes = m_bytesBefore;
    for (int count = 1; count > 0 && bytes <= limits::traceBytes; bytes += count) {
        m_reading.progress.throwIfCancelled();
        count = gzread(again.get(), scratch.data(), static_cast<unsigned>(scratch.size()));
    }
    return bytes > limits::traceBytes;
}

TraceFile::int_type TraceFile::underflow() {
    m_reading.progress.throwIfCancelled();
    const int count = m_ended ? 0 : gzread(m_file.get(), m_buffer.data(), static_cast<unsigned>(m_buffer.size()));
    if (count < 0) {
        refuse("", "{}: cannot be read or unpacked; it is damaged. Copy the file again.", m_path.string());
    }
    const std::uintmax_t done = m_reading.bytesDone + gzoffset(m_file.get());
    if (count == 0) {
        m_reading.bytesDone = m_ended ? m_reading.bytesDone : done;
        m_ended = true;
        return traits_type::eof();
    }
    m_reading.bytesUnpacked += count;
    m_recordBytes += count;
    if (m_reading.bytesUnpacked > limits::traceBytes || restIsPastLimit(done)) {
        refuse("", "{}: the trace is past the limit of 4 GiB unpacked. Trace fewer steps or ranks.", m_path.string());
    }
    if (m_recordBytes > limits::configBytes) {
        refuse("", "{}: one record is past the limit of 16 MiB. Export the trace again.", m_path.string());
    }
    m_reading.progress.report(std::min(1.0, static_cast<double>(done) / static_cast<double>(m_reading.bytesOnDisk + 1)),
                              "Reading " + m_path.filename().string());
    // PyTorch writes control characters in names unescaped. A space is valid wherever they stand.
    std::ranges::transform(m_buffer.begin(), m_buffer.begin() + count, m_buffer.begin(),
                           [](char sign) { return static_cast<char>(std::max<unsigned char>(sign, ' ')); });
    setg(m_buffer.data(), m_buffer.data(), m_buffer.data() + count);
    return traits_type::to_int_type(m_buffer[0]);
}

} // namespace bubblescope
