#pragma once

#include "gui/document/document.h"
#include "gui/document/file_watcher.h"
#include "gui/shell/notice_bar.h"
#include "project/sources.h"

namespace bubblescope {

/// Keeps the scenarios true to the files that they were read from. Its notices follow from comparing checksums, so
/// they show exactly while a scenario is out of date, whatever the order of edits, reloads and undo.
class SourceKeeper : public QObject {
    Q_OBJECT

public:
    using Scenarios = std::vector<std::pair<int, Scenario>>;

    SourceKeeper(Document& document, NoticeBar& notices);

    /// Reads again the files of the current scenario, and of every other whose files have changed. Edits are kept.
    void reload();
    /// Puts these, read anew from their files, in place of the scenarios with those indices.
    void reloadAs(const Scenarios& wanted, const QString& undoText);

private:
    void follow();
    void check();
    void show(const StaleSources& stale);
    void locate(const std::string& source);
    /// `chosen` picks the scenarios to read, on a worker.
    void reloadChosen(const std::function<Scenarios(const Project&)>& chosen, const QString& undoText);
    void adopt(Scenarios fresh, const QString& undoText);

    Document& m_document;
    NoticeBar& m_notices;
    FileWatcher m_watcher;
    std::set<std::pair<std::string, std::string>> m_asRead; ///< Each source, with each checksum that it was read with.
};

} // namespace bubblescope
