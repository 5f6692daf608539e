#include "gui/dialogs/export_dialog.h"

#include "gui/dialogs/export_content.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "syntax/atomic_write.h"
#include "ui_export_dialog.h"

#include <QClipboard>
#include <QEventLoop>
#include <QFileInfo>
#include <QMimeData>
#include <QScopedValueRollback>
#include <QSettings>

#include <array>

namespace bubblescope {
namespace {

constexpr std::array exportSuffixes{"png", "svg", "pdf", "html", "pdf", "csv", "csv"};
constexpr int leastPictureHeight = 500;

ExportContent chartAsShown(const ExportSource& source) {
    return {.source = source, .options = {source.view, source.colours}};
}

} // namespace

void copyChart(const ExportSource& source, JobRunner& jobs, const std::function<void()>& done) {
    jobs.run(QGuiApplication::clipboard(), QObject::tr("Copying the chart"),
             std::bind_front(&ExportContent::chartImage, chartAsShown(source)), [done](const QImage& image) {
                 QGuiApplication::clipboard()->setImage(image);
                 done();
             });
}

ExportDialog::ExportDialog(Document& document, ExportSource source, QWidget* parent)
    : QDialog(parent), m_document(document), m_source(std::move(source)), m_ui(std::make_unique<Ui::ExportDialog>()) {
    m_ui->setupUi(this);
    m_ui->picture->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_ui->progress->hide();
    m_ui->timeline->setChecked(m_source.view.showTimeline);
    m_ui->bubbles->setChecked(m_source.view.showBubbles);
    m_ui->memory->setChecked(true);
    m_ui->range->setCurrentIndex(m_source.view.range ? 1 : 0);
    // Paper is white, whatever the window's theme.
    m_ui->colours->setCurrentIndex(m_source.colours.colourBlindSafe ? 2 : 0);

    const QSettings remembered;
    for (QComboBox* box : {m_ui->format, m_ui->resolution}) {
        const int index = remembered.value("export/" + box->objectName(), box->currentIndex()).toInt();
        box->setCurrentIndex(std::clamp(index, 0, box->count() - 1));
    }
    m_ui->pictureWidth->setValue(remembered.value("export/width", m_ui->pictureWidth->value()).toInt());

    for (QComboBox* box : {m_ui->format, m_ui->range, m_ui->resolution, m_ui->colours}) {
        connect(box, &QComboBox::currentIndexChanged, this, &ExportDialog::refresh);
    }
    for (QCheckBox* box : {m_ui->title, m_ui->timeline, m_ui->bubbles, m_ui->memory}) {
        connect(box, &QCheckBox::toggled, this, &ExportDialog::refresh);
    }
    connect(m_ui->pictureWidth, &QSpinBox::valueChanged, this, &ExportDialog::refresh);
    connect(m_ui->pictureHeight, &QSpinBox::valueChanged, this, [this, before = 0](int height) mutable {
        // Between automatic and the least height there is nothing to choose.
        const bool between = height > 0 && height < leastPictureHeight;
        before = !between ? height : before == leastPictureHeight ? 0 : leastPictureHeight;
        const QSignalBlocker quiet(m_ui->pictureHeight);
        m_ui->pictureHeight->setValue(before);
        refresh();
    });
    connect(m_ui->page, &QSpinBox::valueChanged, this, &ExportDialog::drawPreview);
    connect(&m_jobs, &JobRunner::changed, this, &ExportDialog::showProgress);
    connect(m_ui->copy, &QPushButton::clicked, this, &ExportDialog::copy);
    connect(m_ui->save, &QPushButton::clicked, this, &ExportDialog::save);
    connect(m_ui->close, &QPushButton::clicked, this, &QDialog::reject);
    refresh();
}

ExportDialog::~ExportDialog() = default;

void ExportDialog::setFormat(Format format) {
    m_ui->format->setCurrentIndex(static_cast<int>(format));
}

ExportContent ExportDialog::content() const {
    const int colours = m_ui->colours->currentIndex();
    ChartOptions chosen{m_source.view, Palette::of(colours % 2 == 0 ? Theme::Light : Theme::Dark, colours >= 2),
                        m_ui->title->isChecked(), m_ui->pictureWidth->value(), m_ui->pictureHeight->value()};
    chosen.view.showTimeline = m_ui->timeline->isChecked();
    chosen.view.showBubbles = m_ui->bubbles->isChecked();
    chosen.view.showMemory = m_ui->memory->isChecked();
    if (m_ui->range->currentIndex() == 0) {
        chosen.view.range.reset();
    }
    return {m_source, static_cast<Format>(m_ui->format->currentIndex()), chosen,
            m_ui->resolution->currentIndex() + 1.0};
}

void ExportDialog::refresh() {
    const ExportContent chosen = content();
    const bool chart = chosen.isChart();
    const bool table = chosen.isTable();
    const auto enable = [](bool enabled, std::initializer_list<QWidget*> widgets) {
        std::ranges::for_each(widgets, [enabled](QWidget* widget) { widget->setEnabled(enabled); });
    };
    enable(chart, {m_ui->title, m_ui->pictureWidth, m_ui->pictureHeight});
    enable(!table, {m_ui->timeline, m_ui->bubbles, m_ui->memory, m_ui->colours});
    enable(!table && m_source.view.range, {m_ui->range});
    enable(chosen.format == Format::ChartPng, {m_ui->resolution});
    m_ui->form->setRowVisible(m_ui->page, !chart && !table);
    m_ui->previews->setCurrentIndex(table ? 1 : 0);

    m_jobs.abandon(this);
    bool something = m_ui->timeline->isChecked() || m_ui->bubbles->isChecked() || m_ui->memory->isChecked();
    if (table) {
        m_ui->table->setTable(chosen.table());
        something = !m_ui->table->table().rows.empty();
        showStatus(something ? tr("The file has the figures unrounded, with their units in the titles.")
                             : tr("There are no rows: a step that deadlocks has no figures."));
    } else if (something) {
        drawPreview();
    } else {
        m_preview = {};
        showPreview();
        showStatus(tr("Choose at least one chart."));
    }
    enable(something, {m_ui->save, m_ui->page});
    enable(something && (chart || table), {m_ui->copy});
}

void ExportDialog::drawPreview() {
    const ExportContent chosen = content();
    const auto draw = std::bind_front(&ExportContent::preview, chosen, m_ui->page->value() - 1);
    const auto display = [this, chosen](const ExportContent::Preview& preview) {
        m_preview = preview.page;
        showPreview();
        const QSignalBlocker quiet(m_ui->page);
        m_ui->page->setMaximum(preview.pages);
        const QSize size = preview.size * (chosen.format == Format::ChartPng ? chosen.pixelRatio : 1);
        showStatus(chosen.isChart()                     ? tr("%1 × %2 pixels").arg(size.width()).arg(size.height())
                   : chosen.format == Format::ReportPdf ? tr("%1 pages of A4").arg(preview.pages)
                                                        : tr("One file that needs no other, with these pages as one."));
    };
    if (chosen.isQuick()) {
        display(draw(Progress()));
    } else {
        m_preview = {};
        showPreview();
        m_jobs.run(this, tr("Previewing"), draw, display,
                   [this](const Diagnostic& failure) { showStatus(sentenceOf(failure), "error"); });
    }
}

void ExportDialog::showPreview() {
    const double ratio = devicePixelRatioF();
    QPixmap shown =
        QPixmap::fromImage(m_preview.isNull() ? m_preview
                                              : m_preview.scaled((m_ui->previews->size() - QSize(12, 12)) * ratio,
                                                                 Qt::KeepAspectRatio, Qt::SmoothTransformation));
    shown.setDevicePixelRatio(ratio);
    m_ui->picture->setPixmap(shown);
}

void ExportDialog::showStatus(const QString& text, const char* role) {
    m_ui->status->setText(text);
    setStyleProperty(m_ui->status, "role", role);
}

void ExportDialog::showProgress() {
    const auto status = m_jobs.status();
    m_ui->progress->setVisible(status.has_value());
    if (status) {
        showStatus(status->title + QChar(0x2026));
        m_ui->progress->setValue(static_cast<int>(status->share * m_ui->progress->maximum()));
    }
}

void ExportDialog::resizeEvent(QResizeEvent* /*event*/) {
    showPreview();
}

void ExportDialog::showEvent(QShowEvent* event) {
    QDialog::showEvent(event);
    showPreview();
}

void ExportDialog::reject() {
    if (m_awaiting) {
        m_jobs.cancel();
    } else {
        QDialog::reject();
    }
}

bool ExportDialog::await(const QString& title, const std::function<void(const Progress&)>& work) {
    const QScopedValueRollback awaiting(m_awaiting, true);
    const QString closeText = m_ui->close->text();
    QList<QWidget*> held = findChildren<QWidget*>(Qt::FindDirectChildrenOnly);
    held.removeIf([this](QWidget* widget) {
        return !widget->isEnabled() || widget == m_ui->close || widget == m_ui->status || widget == m_ui->progress;
    });
    const auto hold = [&](bool holding) {
        std::ranges::for_each(held, [holding](QWidget* widget) { widget->setDisabled(holding); });
        m_ui->close->setText(holding ? tr("Cancel") : closeText);
    };
    hold(true);
    m_jobs.abandon(this);
    bool done = false;
    std::optional<Diagnostic> failure;
    QEventLoop waiting;
    connect(&m_jobs, &JobRunner::changed, &waiting, [&] {
        if (!m_jobs.status()) {
            waiting.quit();
        }
    });
    m_jobs.run(
        &waiting, title,
        [work](const Progress& progress) {
            work(progress);
            return true;
        },
        [&done](bool /*ended*/) { done = true; }, [&failure](const Diagnostic& refusal) { failure = refusal; });
    waiting.exec();
    hold(false);
    if (!done) {
        showStatus(failure ? sentenceOf(*failure) : tr("Cancelled."), failure ? "error" : "muted");
    }
    return done;
}

void ExportDialog::copy() {
    const ExportContent chosen = content();
    const auto made = std::make_shared<std::pair<QImage, std::string>>();
    const auto make = [chosen, made](const Progress& progress) {
        if (chosen.isTable()) {
            made->second = csvText(chosen.table(), '\t');
        } else {
            *made = {chosen.chartImage(progress), chosen.format == Format::ChartSvg ? chosen.file(progress) : ""};
        }
        progress.throwIfCancelled();
    };
    if (!await(tr("Copying"), make)) {
        return;
    }
    auto copied = std::make_unique<QMimeData>();
    if (chosen.isTable()) {
        copied->setText(QString::fromStdString(made->second));
    } else {
        copied->setImageData(made->first);
    }
    if (chosen.format == Format::ChartSvg) {
        copied->setData("image/svg+xml", QByteArray::fromStdString(made->second));
    }
    QGuiApplication::clipboard()->setMimeData(copied.release());
    showStatus(tr("Copied to the clipboard."));
}

void ExportDialog::save() {
    const OutputKind other = content().isTable() ? OutputKind::Table : OutputKind::Report;
    const QString path =
        askWhereToSave(this, content().isChart() ? OutputKind::Chart : other, m_ui->format->currentText(),
                       m_document.title(m_document.current()), exportSuffixes[m_ui->format->currentIndex()]);
    if (!path.isEmpty()) {
        saveAs(path);
    }
}

void ExportDialog::saveAs(const QString& path) {
    // A name that ends in another format's suffix means that format: no file may be named as what it is not.
    const QString suffix = QFileInfo(path).suffix().toLower();
    const auto named = std::ranges::find(exportSuffixes, suffix, [](const char* each) { return QString(each); });
    if (named == exportSuffixes.end() && !suffix.isEmpty() &&
        !(suffix == "htm" && content().format == Format::ReportHtml)) {
        showStatus(tr("Nothing is exported as .%1. End the name in .png, .svg, .pdf, .html or .csv.").arg(suffix),
                   "error");
        return;
    }
    if (named != exportSuffixes.end() && suffix != exportSuffixes[m_ui->format->currentIndex()]) {
        setFormat(suffix == "pdf" && !content().isChart() ? Format::ReportPdf
                                                          : static_cast<Format>(named - exportSuffixes.begin()));
    }
    const auto write = [chosen = content(), path](const Progress& progress) {
        const std::string bytes = chosen.file(progress);
        progress.throwIfCancelled();
        writeFileAtomically(pathOf(path), bytes);
    };
    if (!m_ui->save->isEnabled() || !await(tr("Writing %1").arg(QFileInfo(path).fileName()), write)) {
        return;
    }
    QSettings remembered;
    for (const QComboBox* box : {m_ui->format, m_ui->resolution}) {
        remembered.setValue("export/" + box->objectName(), box->currentIndex());
    }
    remembered.setValue("export/width", m_ui->pictureWidth->value());
    m_document.announce(tr("Wrote %1.").arg(QFileInfo(path).fileName()));
    accept();
}

} // namespace bubblescope
