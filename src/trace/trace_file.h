#pragma once

#include "base/progress.h"
#include "syntax/unpacked_file.h"

#include <cstdint>
#include <filesystem>
#include <streambuf>
#include <string_view>

namespace bubblescope {

/// Progress and the size limit, over all the files of one trace.
struct TraceReading {
    const Progress& progress;
    std::uintmax_t bytesOnDisk = 0;
    std::uintmax_t bytesDone = 0; ///< On disk, of the files that are finished.
    std::int64_t bytesUnpacked = 0;
};

/// Calls read(0) to read(count - 1) on all cores, each with a reading of its own, and then counts them in `reading`.
void readTogether(std::size_t count, TraceReading& reading,
                  const std::function<void(std::size_t, TraceReading&)>& read);

/// A file's bytes, unpacked if it is gzipped. Reading throws Cancelled, and refuses damage and excess.
class TraceFile : public std::streambuf {
public:
    TraceFile(std::filesystem::path path, TraceReading& reading);

    /// Takes the next bytes; there are none at the end.
    std::string_view nextBlock();

    /// The reader has let go of all before this point. What it holds at once is bounded.
    void endRecord() { m_recordBytes = 0; }

    /// Refuses JSON that could not be parsed. `found` says what came before the fault.
    [[noreturn]] void refuseSyntax(std::size_t byte, const std::string& found) const;

protected:
    int_type underflow() override;

private:
    /// Once the trace looks too large, unpacks this file without parsing it, which is many times quicker.
    bool restIsPastLimit(std::uintmax_t doneOnDisk);

    std::filesystem::path m_path;
    TraceReading& m_reading;
    UnpackedFile m_file;
    std::int64_t m_bytesBefore; ///< Unpacked, of the earlier files.
    bool m_measured = false;
    std::int64_t m_recordBytes = 0;
    bool m_ended = false;
};

} // namespace bubblescope
