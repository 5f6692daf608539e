#include "charts/gallery.h"
#include "gui/dialogs/export_dialog.h"
#include "gui/panels/compare_panel.h"
#include "gui/shell/theme.h"
#include "scenario/layering.h"

#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QSpinBox>
#include <QTableView>
#include <QTemporaryDir>
#include <nlohmann/json.hpp>

namespace bubblescope {

class ComparePanelTest : public QObject {
    Q_OBJECT

    std::unique_ptr<Document> m_document;

    static void click(const QWidget& parent, const char* name) {
        auto* button = parent.findChild<QAbstractButton*>(name);
        QTest::mouseClick(button, Qt::LeftButton, {}, {8, button->height() / 2});
    }
    static QString label(const QWidget& parent, const char* name) { return parent.findChild<QLabel*>(name)->text(); }
    static void keep(QWidget& widget, const QString& name) { testing::keepPicture(widget.grab().toImage(), name); }
    [[nodiscard]] ExportSource source(const ViewState& view = {}) const {
        return {m_document->evaluations(), compareEvaluations(m_document->evaluations()), view,
                Palette::of(Theme::Dark)};
    }

private slots:
    void init() {
        QSettings().clear();
        applyTheme(Palette::of(Theme::Light));
        m_document = std::make_unique<Document>();
        m_document->reset({{layered({}, {{"name", "Baseline"},
                                         {"parallel", {{"pp", 4}, {"microbatches", 8}}},
                                         {"stages", {{"forward", 1}}},
                                         {"memory_limit", 6}})}});
        QTRY_VERIFY(m_document->evaluation());
    }

    void itFollowsTheProjectsScenarios() {
        ComparePanel panel(*m_document);
        panel.show();
        const QAbstractItemModel& rows = *panel.findChild<QTableView*>()->model();
        m_document->add({withSetting(m_document->scenario(), "parallel.schedule", "zb-h1")}, "Add");
        QTRY_COMPARE(rows.rowCount(), 2);
        QCOMPARE(rows.index(1, 1).data().toString(), "27");
        QCOMPARE(rows.index(1, rows.columnCount() - 1).data().toString(), "parallel.schedule = zb-h1");
    }

    void oneClickComparesEverySchedule() {
        ComparePanel panel(*m_document);
        panel.resize(1100, 280);
        panel.show();
        std::vector<std::shared_ptr<const Evaluation>> stacked;
        connect(&panel, &ComparePanel::stackRequested, this, [&](const auto& evaluations) { stacked = evaluations; });
        const auto* table = panel.findChild<QTableView*>();
        click(panel, "schedules");
        QTRY_COMPARE_WITH_TIMEOUT(table->model()->rowCount(), std::ssize(schedules()) - 1, 60'000);

        const std::vector<Variant> variants = panel.comparison().variants;
        const auto row = static_cast<int>(std::ranges::find(variants, "zb-h2", &Variant::label) - variants.begin());
        const auto* plot = panel.findChild<ScatterPlot*>();
        QTest::mouseClick(plot->focusProxy(), Qt::LeftButton, {}, plot->positionOf(row));
        QCOMPARE(table->currentIndex().row(), row);
        click(panel, "stack");
        QTRY_COMPARE(stacked.size(), 2U);
        QCOMPARE(titleOf(*stacked[1]), "zb-h2");
        keep(panel, "compare_panel");
        click(panel, "open");
        QCOMPARE(m_document->scenario().parallel.schedule, "zb-h2");
        QTRY_VERIFY(label(panel, "summary").contains("other settings"));
        QCOMPARE(panel.comparison().kind, Comparison::Kind::Scenarios);
    }

    void anotherProjectHasNoneOfTheLastOnesRows() {
        ComparePanel panel(*m_document);
        panel.show();
        const QAbstractItemModel& rows = *panel.findChild<QTableView*>()->model();
        click(panel, "sweep");
        QTRY_COMPARE(rows.rowCount(), 6);
        m_document->reset({{withSetting(m_document->scenario(), "parallel.pp", 2)}});
        QTRY_COMPARE(rows.rowCount(), 1);
    }

    void aSweepRunsOrSaysWhyNot() {
        ComparePanel panel(*m_document);
        panel.resize(1100, 280);
        panel.show();
        click(panel, "sweep");
        QTRY_COMPARE(panel.comparison().variants.size(), 6U);
        keep(panel, "sweep_panel");
        auto* values = panel.findChild<QLineEdit*>("values");
        values->selectAll();
        QTest::keyClicks(values, "9..2");
        QTest::keyClick(values, Qt::Key_Return);
        QTRY_VERIFY(label(panel, "summary").contains("not a rising range"));
        QCOMPARE(panel.comparison().variants.size(), 6U);
    }

    void theDialogPreviewsAndCopiesWhatIsChosen() {
        ExportDialog dialog(*m_document, source({.range = Interval{4, 12}}));
        dialog.show();
        const auto preview = [&] { return dialog.findChild<QLabel*>("picture")->pixmap().toImage(); };
        const QImage zoomed = preview();
        keep(dialog, "export_dialog");
        QTest::keyClick(dialog.findChild<QComboBox*>("range"), Qt::Key_Up);
        QVERIFY(!preview().isNull() && preview() != zoomed);
        QTest::keyClick(dialog.findChild<QSpinBox*>("pictureWidth"), Qt::Key_Down);
        QTest::keyClick(dialog.findChild<QSpinBox*>("pictureHeight"), Qt::Key_Up);
        QTest::keyClick(dialog.findChild<QComboBox*>("colours"), Qt::Key_Down);
        click(dialog, "copy");
        const QImage copied = QGuiApplication::clipboard()->image();
        QCOMPARE(copied.size(), QSize(2600, 1000));
        QCOMPARE(copied.pixelColor(1, 1), Palette::of(Theme::Dark).background);
        click(dialog, "timeline");
        click(dialog, "memory");
        keep(dialog, "export_bars");
        click(dialog, "bubbles");
        QVERIFY(!dialog.findChild<QPushButton*>("save")->isEnabled());
        dialog.setFormat(ExportDialog::Format::RanksCsv);
        click(dialog, "copy");
        QVERIFY(QGuiApplication::clipboard()->text().startsWith("Rank\tCompute\t"));
    }

    void theDialogWritesEveryFormat() {
        const QTemporaryDir folder;
        const std::vector<std::pair<QString, QByteArray>> files{
            {"a.png", "\x89PNG"}, {"a.svg", "<?xml"}, {"a.pdf", "%PDF"},      {"b.html", "<!DOCTYPE"},
            {"b.pdf", "%PDF"},    {"c.csv", "Rank,"}, {"d.csv", "Scenario,"}, {"e.svg", "<?xml"}};
        for (std::size_t index = 0; index < files.size(); ++index) {
            ExportDialog dialog(*m_document, source());
            dialog.show();
            dialog.setFormat(static_cast<ExportDialog::Format>(index % 7));
            dialog.saveAs(folder.filePath("missing/" + files[index].first));
            QVERIFY(dialog.isVisible() && label(dialog, "status").contains("missing"));
            dialog.saveAs(folder.filePath(files[index].first));
            QVERIFY(!dialog.isVisible());
            QFile file(folder.filePath(files[index].first));
            QVERIFY(file.open(QIODevice::ReadOnly) && file.read(20).startsWith(files[index].second));
        }
    }
};

BUBBLESCOPE_TEST(ComparePanelTest)

} // namespace bubblescope

#include "compare_panel_test.moc"
