#include "trace/dialects/nsight_export.h"

#include "base/diagnostic.h"

#include <sqlite3.h>

namespace bubblescope {
namespace {

constexpr std::size_t mostNsightProcesses = 128;

class NsightDatabase {
public:
    NsightDatabase(const std::filesystem::path& path, const Progress& progress) : m_path(path), m_progress(progress) {
        sqlite3* opened = nullptr;
        const int status = sqlite3_open_v2(path.string().c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
        m_database.reset(opened);
        require(status == SQLITE_OK);
        // A view is a program, and a user's file is only read.
        sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);    // NOLINT(*-vararg)
        sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr); // NOLINT(*-vararg)
    }

    void forEachRow(const std::string& query, const std::function<void(sqlite3_stmt*)>& visit) const {
        sqlite3_stmt* prepared = nullptr;
        require(sqlite3_prepare_v2(m_database.get(), query.c_str(), -1, &prepared, nullptr) == SQLITE_OK);
        const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
        int status = sqlite3_step(prepared);
        for (; status == SQLITE_ROW; status = sqlite3_step(prepared)) {
            m_progress.throwIfCancelled();
            visit(prepared);
        }
        require(status == SQLITE_DONE);
    }

    [[nodiscard]] bool has(std::string_view table) const {
        bool found = false;
        forEachRow(fmt::format("SELECT 1 FROM sqlite_master WHERE name = '{}'", table),
                   [&](sqlite3_stmt*) { found = true; });
        return found;
    }

private:
    void require(bool succeeded) const {
        if (!succeeded) {
            refuse("",
                   "{}: cannot be read as an SQLite export of Nsight Systems ({}). Make it again with 'nsys export "
                   "--type sqlite'.",
                   m_path.string(), sqlite3_errmsg(m_database.get()));
        }
    }

    const std::filesystem::path& m_path;
    const Progress& m_progress;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> m_database{nullptr, sqlite3_close};
};

struct NsightTable {
    std::string_view name;
    std::string_view category;
    std::string_view
        query; ///< Gives start, end, name, correlation and thread. A thread's id holds its process above bit 24.
};

constexpr auto nsightTables = std::to_array<NsightTable>(
    {{"NVTX_EVENTS", "nvtx",
      "SELECT start, end, coalesce(text, value), NULL, globalTid FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId "
      "WHERE end IS NOT NULL AND globalTid"},
     {"CUPTI_ACTIVITY_KIND_RUNTIME", "cuda_runtime",
      "SELECT start, end, '', correlationId, globalTid FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE globalTid"},
     {"CUPTI_ACTIVITY_KIND_KERNEL", "kernel",
      "SELECT start, end, value, correlationId, globalPid FROM CUPTI_ACTIVITY_KIND_KERNEL LEFT JOIN StringIds ON id = "
      "demangledName WHERE globalPid"},
     {"CUPTI_ACTIVITY_KIND_MEMCPY", "gpu_memcpy",
      "SELECT start, end, 'Memcpy', correlationId, globalPid FROM CUPTI_ACTIVITY_KIND_MEMCPY WHERE globalPid"}});

std::string textOfColumn(sqlite3_stmt* row, int column) {
    const auto* text = static_cast<const char*>(sqlite3_column_blob(row, column));
    return text == nullptr ? std::string() : std::string(text, sqlite3_column_bytes(row, column));
}

ChromeEvent eventOfRow(sqlite3_stmt* row, std::string_view category) {
    const double start = sqlite3_column_double(row, 0);
    ChromeEvent event{textOfColumn(row, 2),
                      std::string(category),
                      'X',
                      "0",
                      textOfColumn(row, 4),
                      start / 1e3,
                      (sqlite3_column_double(row, 1) - start) / 1e3};
    event.arguments.correlation = sqlite3_column_double(row, 3);
    // PyTorch's emit_nvtx() appends ", op_id = 7" to every name, which would hide a label.
    event.name.resize(std::min(event.name.size(), event.name.find(", op_id = ")));
    return event;
}

} // namespace

bool isDatabase(std::string_view firstBytes) {
    return firstBytes.starts_with("SQLite format 3");
}

void readNsightExport(const std::filesystem::path& path, TraceReading& reading,
                      const std::function<void(double baseTime)>& nextProcess,
                      const std::function<void(const ChromeEvent&)>& visit) {
    const NsightDatabase database(path, reading.progress);
    if (!database.has("NVTX_EVENTS")) {
        refuse(
            "",
            "{}: this SQLite file has no NVTX ranges. Profile with 'nsys profile --trace cuda,nvtx', and export that.",
            path.string());
    }
    double baseTime = 0;
    if (database.has("TARGET_INFO_SESSION_START_TIME")) {
        database.forEachRow("SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME", [&](sqlite3_stmt* row) {
            baseTime = static_cast<double>(sqlite3_column_int64(row, 0)) / 1e3;
        });
    }
    // A launcher starts its ranks in order, so their process numbers rise with the rank.
    std::vector<std::int64_t> processes;
    database.forEachRow(
        fmt::format("SELECT DISTINCT globalTid >> 24 FROM NVTX_EVENTS ORDER BY 1 LIMIT {}", mostNsightProcesses + 1),
        [&](sqlite3_stmt* row) { processes.push_back(sqlite3_column_int64(row, 0)); });
    if (processes.size() > mostNsightProcesses) {
        refuse("", "{}: is past the limit of {} processes in one export. Profile each host by itself.", path.string(),
               mostNsightProcesses);
    }
    for (std::size_t index = 0; index < processes.size(); ++index) {
        reading.progress.report(static_cast<double>(index) / static_cast<double>(processes.size()),
                                "Reading " + path.filename().string());
        nextProcess(baseTime);
        for (const NsightTable& table : nsightTables) {
            if (database.has(table.name)) {
                database.forEachRow(fmt::format("{} >> 24 = {}", table.query, processes[index]),
                                    [&](sqlite3_stmt* row) { visit(eventOfRow(row, table.category)); });
            }
        }
    }
}

} // namespace bubblescope
