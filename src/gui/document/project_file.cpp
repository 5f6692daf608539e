#include "gui/document/project_file.h"

#include "gui/dialogs/file_dialogs.h"
#include "gui/shell/recent_files.h"
#include "syntax/atomic_write.h"

#include <QCryptographicHash>
#include <QFileInfo>
#include <QMessageBox>
#include <QPushButton>

namespace bubblescope {

ProjectFile::ProjectFile(Document& document, QWidget* window, std::function<std::string()> view)
    : m_document(document), m_window(window), m_view(std::move(view)) {
    connect(&document.undoStack(), &QUndoStack::cleanChanged, this, &ProjectFile::changed);
    connect(&document, &Document::changed, this, &ProjectFile::changed);
    connect(&document, &Document::studiesChanged, this, &ProjectFile::changed);
    connect(&m_watcher, &FileWatcher::touched, this, [this] {
        if (differsOnDisk()) {
            emit changedOnDisk();
        }
    });
}

QString ProjectFile::name() const {
    return m_path.isEmpty() ? m_document.title(0) : QFileInfo(m_path).completeBaseName();
}

Project ProjectFile::project() const {
    Project whole = m_document.project();
    whole.view = m_view();
    return whole;
}

QByteArray ProjectFile::digestOf(const QString& path) {
    QFile file(path);
    QCryptographicHash hash(QCryptographicHash::Sha256);
    return !path.isEmpty() && file.open(QIODevice::ReadOnly) && hash.addData(&file) ? hash.result() : QByteArray();
}

void ProjectFile::adopt(const Project& project, const QString& path, const QByteArray& digest) {
    m_document.reset(project);
    setPath(path, digest);
    emit adopted(project.view);
}

void ProjectFile::setPath(const QString& path, const QByteArray& digest) {
    m_path = path.isEmpty() ? path : QFileInfo(path).absoluteFilePath();
    m_digest = digest;
    m_watcher.watch({m_path});
    emit changed();
}

bool ProjectFile::differsOnDisk() const {
    return QFileInfo::exists(m_path) && digestOf(m_path) != m_digest;
}

bool ProjectFile::save() {
    if (m_path.isEmpty()) {
        return saveAs();
    }
    if (differsOnDisk()) {
        QMessageBox question(QMessageBox::Warning, tr("Changed on disk"),
                             tr("Someone else changed %1 after you opened it. Saving over it loses their changes.")
                                 .arg(QFileInfo(m_path).fileName()),
                             QMessageBox::Cancel, m_window);
        question.setTextFormat(Qt::PlainText);
        QPushButton* elsewhere = question.addButton(tr("Save &As\u2026"), QMessageBox::AcceptRole);
        const QPushButton* overwrite = question.addButton(tr("&Overwrite"), QMessageBox::DestructiveRole);
        question.setDefaultButton(elsewhere);
        question.exec();
        if (question.clickedButton() != overwrite) {
            return question.clickedButton() == elsewhere && saveAs();
        }
    }
    return writeTo(m_path);
}

bool ProjectFile::saveAs() {
    const QString chosen = askWhereToSave(m_window, OutputKind::Project, tr("Project"), name(), "bubblescope");
    return !chosen.isEmpty() && writeTo(chosen);
}

bool ProjectFile::writeTo(const QString& path) {
    if (const auto failure =
            failureOf([&] { writeFileAtomically(pathOf(path), projectText(project(), pathOf(path))); })) {
        emit failed(
            tr("The project was not saved, and is still open. %1").arg(QString::fromStdString(failure->text())));
        return false;
    }
    m_document.undoStack().setClean();
    setPath(path, digestOf(path));
    rememberRecentFiles({m_path});
    emit saved();
    return true;
}

bool ProjectFile::mayDiscard() {
    if (const auto writing = m_document.jobs().status(&m_document)) {
        QMessageBox question(QMessageBox::Warning, tr("Export in progress"),
                             tr("%1 is not finished. Give that file up?").arg(writing->title),
                             QMessageBox::Discard | QMessageBox::Cancel, m_window);
        question.setTextFormat(Qt::PlainText);
        question.setDefaultButton(QMessageBox::Cancel);
        if (question.exec() != QMessageBox::Discard) {
            return false;
        }
    }
    if (!isModified()) {
        return true;
    }
    QMessageBox question(QMessageBox::Question, tr("Unsaved changes"), tr("Save the changes to %1?").arg(name()),
                         QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, m_window);
    question.setTextFormat(Qt::PlainText);
    question.setDefaultButton(QMessageBox::Save);
    const int answer = question.exec();
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

} // namespace bubblescope
