#include "gui/shell/recent_files.h"

#include <QDir>
#include <QFileInfo>
#include <QSettings>

#include <algorithm>

namespace bubblescope {
namespace {

const QString recentSetting = "files/recent";

} // namespace

QList<QStringList> recentFiles() {
    QList<QStringList> entries;
    for (const QVariant& entry : QSettings().value(recentSetting).toList()) {
        const QStringList paths = entry.toStringList();
        if (!paths.isEmpty() &&
            std::ranges::all_of(paths, [](const QString& path) { return QFileInfo::exists(path); })) {
            entries << paths;
        }
    }
    return entries;
}

void rememberRecentFiles(const QStringList& paths) {
    constexpr int mostEntries = 8;
    QStringList absolute;
    for (const QString& path : paths) {
        absolute << QFileInfo(path).absoluteFilePath();
    }
    QVariantList entries{QVariant(absolute)};
    for (const QStringList& entry : recentFiles()) {
        if (entry != absolute && entries.size() < mostEntries) {
            entries << QVariant(entry);
        }
    }
    QSettings().setValue(recentSetting, entries);
}

QString namesOf(const QStringList& paths) {
    constexpr int mostNames = 3;
    QStringList names;
    for (const QString& path : paths.mid(0, mostNames)) {
        // Every Hugging Face model has a config.json; its folder tells which.
        const QFileInfo file(path);
        names << (file.fileName() == "config.json" ? file.dir().dirName() + '/' : QString()) + file.fileName();
    }
    if (paths.size() > mostNames) {
        names << QObject::tr("%1 more").arg(paths.size() - mostNames);
    }
    return names.join(" + ");
}

} // namespace bubblescope
