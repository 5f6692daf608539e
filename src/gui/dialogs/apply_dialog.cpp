#include "gui/dialogs/apply_dialog.h"

#include "gui/dialogs/file_dialogs.h"
#include "gui/document/document.h"
#include "gui/widgets/plain_text.h"
#include "project/exporting.h"
#include "project/sources.h"
#include "syntax/atomic_write.h"
#include "syntax/edit/unified_diff.h"
#include "syntax/files.h"
#include "ui_apply_dialog.h"

#include <QClipboard>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QPushButton>
#include <QSyntaxHighlighter>

namespace bubblescope {
namespace {

class DiffColours : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
    void highlightBlock(const QString& line) override {
        // Translucent, so that they suit the light theme and the dark one.
        static const QColor added(46, 160, 67, 70);
        static const QColor removed(248, 81, 73, 70);
        QTextCharFormat style;
        if (currentBlock().blockNumber() < 2 || line.startsWith("@@")) {
            style.setForeground(Qt::gray);
        } else if (line.startsWith('+') || line.startsWith('-')) {
            style.setBackground(line.startsWith('+') ? added : removed);
        }
        setFormat(0, static_cast<int>(line.size()), style);
    }
};

struct FileChange {
    std::filesystem::path path;
    std::string before; ///< The bytes that were read.
    std::string after;
    bool isStale = false; ///< The scenario was made from an earlier state of the file.
    FrameworkSettings settings;
};

FileChange changeOf(const Scenario& scenario, const std::filesystem::path& path, const Progress& progress) {
    FileChange change{path, readFileStart(path, limits::configBytes)};
    change.isStale = std::ranges::any_of(SourceCheck().of(scenario).changed, [&](const std::string& source) {
        std::error_code gone;
        return std::filesystem::equivalent(source, path, gone);
    });
    change.settings = exportInto(scenario, path, readTextFile(path), progress);
    change.after = withLineEndsOf(change.before, change.settings.text);
    return change;
}

void writeChange(const FileChange& change) {
    if (readFileStart(change.path, limits::configBytes) != change.before) {
        refuse("", "The file has changed since it was read, so nothing was written. Reload with F5, and apply again.");
    }
    writeFileAtomically(change.path, change.after);
}

QString verdictOn(const FileChange& change) {
    QStringList lines;
    if (change.isStale) {
        lines << QObject::tr(
            "The file has changed since this scenario was read from it. Reload with F5, and apply again.");
    }
    if (change.settings.isExact) {
        lines << (change.settings.stepTime ? QObject::tr("Read back: same step time and memory, and it launches.")
                                           : QObject::tr("Read back: same settings, and it launches."));
    }
    for (const Diagnostic& note : change.settings.notes) {
        lines << sentenceOf(note);
    }
    return lines.join('\n');
}

void prepareChange(Document& document, const std::filesystem::path& path, QWidget* window);

void askForLaunchFile(Document& document, QWidget* window) {
    if (const QStringList chosen = askForFiles(window, QObject::tr("The Script or Config to Change"));
        !chosen.isEmpty()) {
        prepareChange(document, pathOf(chosen.front()), window);
    }
}

void showChange(Document& document, const FileChange& change, QWidget* window) {
    auto* dialog = new QDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    Ui::ApplyDialog form;
    form.setupUi(dialog);
    const QString name = textOf(change.path.filename());
    const QString diff = QString::fromStdString(unifiedDiff(name.toStdString(), change.before, change.after));
    dialog->setWindowTitle(QObject::tr("Apply to %1").arg(name));
    form.notes->setText(verdictOn(change));
    form.notes->setProperty("role", change.settings.isExact && !change.isStale ? "" : "error");
    form.diff->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    form.diff->setPlainText(diff.isEmpty() ? QObject::tr("The file holds this plan already.") : diff);
    new DiffColours(form.diff->document()); // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the document owns it.

    QPushButton* write = form.buttons->addButton(QObject::tr("&Write"), QDialogButtonBox::ActionRole);
    QPushButton* copy = form.buttons->addButton(QObject::tr("&Copy"), QDialogButtonBox::ActionRole);
    QPushButton* other = form.buttons->addButton(QObject::tr("&Other File\u2026"), QDialogButtonBox::ActionRole);
    write->setEnabled(!diff.isEmpty() && !change.isStale);
    copy->setEnabled(!diff.isEmpty());
    form.buttons->button(QDialogButtonBox::Close)->setDefault(true);
    QObject::connect(form.buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(write, &QPushButton::clicked, dialog, [change, dialog, write, notes = form.notes] {
        const auto failure = failureOf([&] { writeChange(change); });
        if (!failure) {
            dialog->accept();
            return;
        }
        write->setEnabled(false);
        notes->setText(sentenceOf(*failure));
    });
    QObject::connect(copy, &QPushButton::clicked, dialog, [diff, status = form.status] {
        QGuiApplication::clipboard()->setText(diff);
        status->setText(QObject::tr("The patch is on the clipboard."));
    });
    QObject::connect(other, &QPushButton::clicked, dialog, [&document, dialog, window] {
        dialog->reject();
        askForLaunchFile(document, window);
    });
    dialog->open();
}

void prepareChange(Document& document, const std::filesystem::path& path, QWidget* window) {
    document.jobs().run(
        window, QObject::tr("Writing the plan in"),
        [scenario = document.scenario(), path](const Progress& progress) { return changeOf(scenario, path, progress); },
        [&document, window](const FileChange& change) { showChange(document, change, window); });
}

} // namespace

void applyToFile(Document& document, QWidget* window) {
    document.jobs().run(
        window, QObject::tr("Finding the launch file"),
        [scenario = document.scenario()](const Progress&) { return launchFilesOf(scenario); },
        [&document, window](const std::vector<std::filesystem::path>& files) {
            files.empty() ? askForLaunchFile(document, window) : prepareChange(document, files.front(), window);
        });
}

} // namespace bubblescope
