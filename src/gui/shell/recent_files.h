#pragma once

#include <QStringList>

namespace bubblescope {

/// Newest first, without those that are gone. An entry is the files that were opened together.
QList<QStringList> recentFiles();
void rememberRecentFiles(const QStringList& paths);

/// The files' names without their folders.
QString namesOf(const QStringList& paths);

} // namespace bubblescope
