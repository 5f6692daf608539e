#include "gui/document/autosave.h"

#include "gui/dialogs/file_dialogs.h"
#include "project/loader.h"
#include "syntax/atomic_write.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

QDir recoveryFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery";
}

} // namespace

Autosave::Autosave(Document& document, ProjectFile& file)
    : m_document(document), m_file(file),
      m_path(recoveryFolder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".bubblescope")),
      m_lock(m_path + ".lock") {
    m_timer.setSingleShot(true);
    m_timer.setInterval(2000);
    connect(&m_timer, &QTimer::timeout, this, &Autosave::write);
    connect(&file, &ProjectFile::changed, this, [this] {
        if (!m_file.isModified()) {
            discard();
        } else if (!m_timer.isActive()) {
            m_timer.start();
        }
    });
}

void Autosave::discard() {
    m_timer.stop();
    if (m_lock.isLocked()) {
        QFile::remove(m_path);
        m_lock.unlock();
    }
}

void Autosave::write() {
    const auto failure = failureOf([this] {
        Project project = m_file.project();
        Json view = Json::parse(project.view);
        view["copy_of"] = {{"path", m_file.path().toStdString()}, {"digest", m_file.digest().toHex().toStdString()}};
        project.view = view.dump();
        recoveryFolder().mkpath(".");
        if (!m_lock.isLocked()) {
            m_lock.tryLock();
        }
        writeFileAtomically(pathOf(m_path), projectText(project, pathOf(m_path)));
    });
    if (failure) {
        emit failed(
            tr("Autosave is not working, so save your changes. %1").arg(QString::fromStdString(failure->text())));
    }
}

QStringList Autosave::abandonedCopies() {
    QStringList copies;
    for (const QFileInfo& copy : recoveryFolder().entryInfoList({"*.bubblescope"}, QDir::Files, QDir::Time)) {
        QLockFile lock(copy.filePath() + ".lock");
        // A lock goes stale when its process ends, not with age.
        lock.setStaleLockTime(0);
        if (lock.tryLock()) {
            copies << copy.filePath();
        }
    }
    return copies;
}

void Autosave::recover(const QString& copy) {
    const Project project = load({.files = {pathOf(copy)}});
    const Json original = Json::parse(project.view).value("copy_of", Json::object());
    m_file.adopt(project, QString::fromStdString(original.value("path", "")),
                 QByteArray::fromHex(QByteArray::fromStdString(original.value("digest", ""))));
    m_document.undoStack().resetClean();
    write();
    if (QFile::exists(m_path)) {
        QFile::remove(copy);
    }
}

} // namespace bubblescope
