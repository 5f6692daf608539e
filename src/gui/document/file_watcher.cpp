#include "gui/document/file_watcher.h"

#include <QFileInfo>

#include <utility>

namespace bubblescope {

FileWatcher::FileWatcher() {
    m_settling.setSingleShot(true);
    m_settling.setInterval(200);
    m_awaitingReturn.setInterval(1000);
    for (const auto signal : {&QFileSystemWatcher::fileChanged, &QFileSystemWatcher::directoryChanged}) {
        connect(&m_watcher, signal, &m_settling, qOverload<>(&QTimer::start));
    }
    connect(&m_settling, &QTimer::timeout, this, [this] {
        look();
        emit touched();
    });
    connect(&m_awaitingReturn, &QTimer::timeout, this, [this] {
        const qsizetype missing = m_missing;
        look();
        if (m_missing != missing) {
            m_settling.start();
        }
    });
}

void FileWatcher::watch(const QStringList& paths) {
    for (const QString& path : std::exchange(m_paths, paths)) {
        if (!path.isEmpty() && !paths.contains(path)) {
            m_watcher.removePath(path);
        }
    }
    look();
}

void FileWatcher::look() {
    m_missing = 0;
    for (const QString& path : m_paths) {
        if (QFileInfo::exists(path)) {
            m_watcher.addPath(path);
        } else if (!path.isEmpty()) {
            ++m_missing;
        }
    }
    m_missing > 0 ? m_awaitingReturn.start() : m_awaitingReturn.stop();
}

} // namespace bubblescope
