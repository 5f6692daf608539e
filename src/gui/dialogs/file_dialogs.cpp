#include "gui/dialogs/file_dialogs.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QPushButton>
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

bool mayReplace(QWidget* parent, const QString& path, OutputKind kind) {
    const auto objection = objectionToReplacing(pathOf(path), kind);
    const QString name = QFileInfo(path).fileName();
    QMessageBox question(objection ? QMessageBox::Warning : QMessageBox::Question, QObject::tr("Replace the file?"),
                         objection ? QObject::tr("%1 %2. If you replace it, what it holds is lost.")
                                         .arg(name, QString::fromStdString(*objection))
                                   : QObject::tr("%1 exists already.").arg(name),
                         QMessageBox::Cancel, parent);
    question.setTextFormat(Qt::PlainText);
    const QPushButton* replace = question.addButton(QObject::tr("&Replace"), QMessageBox::DestructiveRole);
    question.setDefaultButton(QMessageBox::Cancel);
    question.exec();
    return question.clickedButton() == replace;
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

QString askWhereToSave(QWidget* parent, OutputKind kind, const QString& title, const QString& name,
                       const QString& suffix) {
    static const QRegularExpression unsafe(R"([\s\p{Cc}/\\:*?"<>|]+)");
    QFileDialog dialog(parent, QObject::tr("Save %1").arg(title), lastFolder(), title + " (*." + suffix + ')');
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setOption(QFileDialog::DontConfirmOverwrite);
    dialog.setDefaultSuffix(suffix);
    dialog.selectFile(name.left(80).replace(unsafe, "-") + '.' + suffix);
    QString path = chosenIn(dialog).value(0);
    return !QFileInfo(path).isFile() || mayReplace(parent, path, kind) ? path : QString();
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
