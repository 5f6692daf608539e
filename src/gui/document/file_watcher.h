#pragma once

#include <QFileSystemWatcher>
#include <QTimer>

namespace bubblescope {

/// Says when a file may have changed, once the writing has settled. It follows a file that an editor replaces.
class FileWatcher : public QObject {
    Q_OBJECT

public:
    FileWatcher();

    /// These files and no others.
    void watch(const QStringList& paths);

signals:
    /// Times and sizes cannot tell two quick writes apart, so listeners compare the content.
    void touched();

private:
    void look();

    QFileSystemWatcher m_watcher;
    QTimer m_settling;
    QTimer m_awaitingReturn; ///< Nothing announces that a missing file is back.
    QStringList m_paths;
    qsizetype m_missing = 0;
};

} // namespace bubblescope
