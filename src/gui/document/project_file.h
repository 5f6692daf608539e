#pragma once

#include "gui/document/document.h"
#include "gui/document/file_watcher.h"

namespace bubblescope {

/// Where the document is saved, and the questions that keep work from being lost.
class ProjectFile : public QObject {
    Q_OBJECT
public:
    /// `view` gives the window's view, as Project::view holds it.
    ProjectFile(Document& document, QWidget* window, std::function<std::string()> view);

    /// Empty until the project is saved.
    [[nodiscard]] const QString& path() const { return m_path; }
    [[nodiscard]] QString name() const;
    [[nodiscard]] bool isModified() const { return m_document.count() > 0 && !m_document.undoStack().isClean(); }
    /// The document with the window's view.
    [[nodiscard]] Project project() const;

    /// A digest of a file's content; empty when it cannot be read.
    static QByteArray digestOf(const QString& path);
    /// Puts another project in the document. `digest` is that of the file as the project was read from it.
    void adopt(const Project& project, const QString& path = {}, const QByteArray& digest = {});
    [[nodiscard]] const QByteArray& digest() const { return m_digest; }

    // Each returns false when the user cancels or the file cannot be written.
    bool save();
    bool saveAs();
    /// Asks whether to save any changes, and whether to give up a file that is still being written.
    bool mayDiscard();

signals:
    /// The name, or whether there are unsaved changes.
    void changed();
    void adopted(const std::string& view);
    void saved();
    void changedOnDisk();
    void failed(const QString& message);

private:
    [[nodiscard]] bool differsOnDisk() const;
    bool writeTo(const QString& path);
    void setPath(const QString& path, const QByteArray& digest);

    Document& m_document;
    QWidget* m_window;
    std::function<std::string()> m_view;
    QString m_path;
    QByteArray m_digest;
    FileWatcher m_watcher;
};

} // namespace bubblescope
