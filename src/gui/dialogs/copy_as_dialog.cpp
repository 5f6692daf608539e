#include "gui/dialogs/copy_as_dialog.h"

#include "frameworks/export_dialect.h"
#include "gui/document/result_tab.h"
#include "gui/widgets/plain_text.h"
#include "ui_copy_as_dialog.h"

#include <QClipboard>
#include <QFontDatabase>
#include <QPushButton>

namespace bubblescope {
namespace {

void showCopied(Document& document, const ExportDialect& dialect, const FrameworkSettings& settings,
                const QString& title, QWidget* window) {
    const QString text = QString::fromStdString(settings.text);
    const QString framework = QString::fromUtf8(dialect.name);
    QGuiApplication::clipboard()->setText(text);

    auto* dialog = new QDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    Ui::CopyAsDialog form;
    form.setupUi(dialog);
    dialog->setWindowTitle(QObject::tr("Settings for %1").arg(framework));
    QStringList notes;
    for (const Diagnostic& note : settings.notes) {
        notes << sentenceOf(note);
    }
    form.notes->setText(
        notes.isEmpty()
            ? QObject::tr("Read back: %1 launches this plan, with the same step time and memory.").arg(framework)
            : notes.join('\n'));
    form.notes->setProperty("role", settings.isExact ? "" : "error");
    form.settings->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    form.settings->setPlainText(text);
    QObject::connect(form.buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    if (!settings.isExact) {
        form.buttons->addButton(QObject::tr("Open This Plan"), QDialogButtonBox::AcceptRole);
        QObject::connect(form.buttons, &QDialogButtonBox::accepted, dialog,
                         [&document, dialog, plan = settings.scenario, title, framework] {
                             dialog->accept();
                             ResultTab(document).open(plan, document.scenario(),
                                                      QObject::tr("%1, as exported").arg(title),
                                                      QObject::tr("The nearest plan that %1 can run.").arg(framework));
                         });
    }
    dialog->open();
}

} // namespace

void copyAsFramework(Document& document, const ExportDialect& dialect, QWidget* window) {
    document.jobs().run(
        window, QObject::tr("Writing the settings"),
        [scenario = document.scenario(), &dialect](const Progress& progress) {
            return exportSettings(scenario, dialect, ExportForm::ToPaste, progress);
        },
        [&document, &dialect, window, title = document.title(document.current())](const FrameworkSettings& settings) {
            showCopied(document, dialect, settings, title, window);
        });
}

} // namespace bubblescope
