#include "gui/file_dialogs.h"

#include <QFileDialog>
#include <QRegularExpression>
#include <QSettings>

namespace bubblescope {
namespace {

const QString lastFolderSetting = "files/lastFolder";

QStringList chosenIn(QFileDialog& dialog) {
    if (dialog.exec() != QDialog::Accepted || dialog.selectedFiles().isEmpty()) {
        return {};
    }
    QSettings().setValue(lastFolderSetting, QFileInfo(dialog.selectedFiles().first()).absolutePath());
    return dialog.selectedFiles();
}

QString lastFolder() {
    return QSettings().value(lastFolderSetting).toString();
}

} // namespace

QStringList askForFiles(QWidget* parent, const QString& title) {
    QFileDialog dialog(parent, title, lastFolder(), QObject::tr("All files (*);;Projects (*.bubblescope)"));
    dialog.setFileMode(QFileDialog::ExistingFiles);
    return chosenIn(dialog);
}

QString askForFolder(QWidget* parent, const QString& title) {
    QFileDialog dialog(parent, title, lastFolder());
    dialog.setFileMode(QFileDialog::Directory);
    return chosenIn(dialog).value(0);
}

QString askWhereToSave(QWidget* parent, const QString& kind, const QString& name, const QString& suffix) {
    static const QRegularExpression unsafe(R"([\s\p{Cc}/\\:*?"<>|]+)");
    QFileDialog dialog(parent, QObject::tr("Save %1").arg(kind), lastFolder(), kind + " (*." + suffix + ')');
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(suffix);
    dialog.selectFile(name.left(80).replace(unsafe, "-") + '.' + suffix);
    return chosenIn(dialog).value(0);
}

std::filesystem::path pathOf(const QString& text) {
    const QByteArray utf8 = text.toUtf8();
    return std::u8string(utf8.begin(), utf8.end());
}

QString textOf(const std::filesystem::path& path) {
    const std::u8string utf8 = path.u8string();
    return QString::fromStdString({utf8.begin(), utf8.end()});
}

} // namespace bubblescope
