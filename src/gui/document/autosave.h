#pragma once

#include "gui/document/project_file.h"

#include <QLockFile>
#include <QTimer>

namespace bubblescope {

/// Keeps a copy of unsaved work in the application's data folder. A window holds a lock beside its copy, so a copy
/// without a live lock is one that a crash left behind.
class Autosave : public QObject {
    Q_OBJECT
public:
    Autosave(Document& document, ProjectFile& file);

    /// The work was saved or given up.
    void discard();

    /// The copies that no running window owns, newest first.
    static QStringList abandonedCopies();
    /// Opens one, as unsaved changes to the file that it was a copy of. Refuses a copy that cannot be read.
    void recover(const QString& copy);

signals:
    void failed(const QString& message);

private:
    void write();

    Document& m_document;
    ProjectFile& m_file;
    QString m_path;
    QLockFile m_lock;
    QTimer m_timer;
};

} // namespace bubblescope
