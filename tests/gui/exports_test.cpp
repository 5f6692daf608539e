#include "charts/gallery.h"
#include "gui/dialogs/export_content.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/window_driver.h"
#include "syntax/files.h"

#include <QClipboard>
#include <QFileInfo>
#include <QLabel>
#include <QProgressBar>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

ExportSource sourceOf(const std::shared_ptr<const Evaluation>& evaluation) {
    return {{evaluation}, {}, {}, Palette::of(Theme::Light)};
}

/// Seen from afar, as recorded text may land half a pixel off.
double shareThatDiffers(const QImage& drawn, const QImage& expected) {
    const QImage first = drawn.scaledToWidth(drawn.width() / 8, Qt::SmoothTransformation);
    const QImage second = expected.scaledToWidth(expected.width() / 8, Qt::SmoothTransformation);
    double differing = 0;
    for (int y = 0; y < first.height(); ++y) {
        for (int x = 0; x < first.width(); ++x) {
            differing += std::abs(qGray(first.pixel(x, y)) - qGray(second.pixel(x, y))) > 16 ? 1 : 0;
        }
    }
    return differing / first.width() / first.height();
}

} // namespace

class ExportsTest : public QObject {
    Q_OBJECT
private slots:
    void aWorkerDrawsWhatThisThreadDraws() {
        const auto evaluation = fromGallery("model");
        ExportContent content{sourceOf(evaluation), ExportDialog::Format::ReportPdf};
        content.source.comparison = compareSchedules(evaluation->scenario, {"gpipe"});
        JobRunner jobs;
        for (const int page : {0, 1, 2}) {
            QImage drawn;
            jobs.run(this, "Drawing", std::bind_front(&ExportContent::preview, content, page),
                     [&](const ExportContent::Preview& preview) { drawn = preview.page; });
            const QImage expected = content.preview(page, {}).page;
            QTRY_COMPARE_WITH_TIMEOUT(drawn.size(), expected.size(), 60'000);
            keepPicture(drawn, QString("worker_page_%1").arg(page));
            VERIFY_NEAR(shareThatDiffers(drawn, expected), 0, 5e-4);
        }
    }

    void aRunnerCanGoWhileItsWorkerWaitsToDraw() {
        const ExportContent content{sourceOf(fromGallery("even"))};
        QSize drawn;
        {
            JobRunner jobs;
            jobs.run(
                this, "Drawing", [&](const Progress&) { return drawn = content.chartImage({}).size(); },
                [](QSize /*size*/) {});
        }
        QCOMPARE(drawn.width(), 2800);
    }

    void aLongExportShowsItsProgressAndCanBeCancelled() {
        const QTemporaryDir folder;
        Document document;
        ExportDialog dialog(document,
                            sourceOf(fromGallery("sixty_four_ranks", {{"parallel", {{"microbatches", 256}}}})));
        dialog.show();
        const auto* preview = dialog.findChild<QLabel*>("picture");
        QVERIFY(preview->pixmap().isNull());
        QTRY_VERIFY_WITH_TIMEOUT(!preview->pixmap().isNull(), 60'000);

        // The worker cannot finish before this thread has drawn the axes, and this event is ahead of those.
        const auto cancel = [&] {
            QVERIFY(dialog.findChild<QProgressBar*>()->isVisible() &&
                    !dialog.findChild<QWidget*>("format")->isEnabled());
            keepPicture(dialog.grab().toImage(), "export_progress");
            QTest::mouseClick(buttonIn(dialog, "Cancel"), Qt::LeftButton);
        };
        QMetaObject::invokeMethod(&dialog, cancel, Qt::QueuedConnection);
        dialog.saveAs(folder.filePath("chart.png"));
        QCOMPARE(dialog.findChild<QLabel*>("status")->text(), "Cancelled.");
        QVERIFY(dialog.isVisible() && !QFileInfo::exists(folder.filePath("chart.png")));

        dialog.saveAs(folder.filePath("chart.jpg"));
        QVERIFY(dialog.isVisible() && !QFileInfo::exists(folder.filePath("chart.jpg")));
        dialog.saveAs(folder.filePath("chart.png"));
        QVERIFY(!dialog.isVisible() && !QImage(folder.filePath("chart.png")).isNull());
    }

    void theWindowCopiesItsChartAndSavesAComparisonsPlot() {
        WindowDriver driver;
        driver.click(driver.child<QWidget>("first-pipeline"));
        QGuiApplication::clipboard()->clear();
        driver.pick("copyChart");
        QCOMPARE(QGuiApplication::clipboard()->image().width(), 2800);
        driver.clickTab("Compare");
        driver.answerWithPath(driver.path("plot"));
        for (QAction* action : driver.window().findChildren<QAction*>()) {
            if (action->text().startsWith("Plot as SVG")) {
                action->trigger();
            }
        }
        driver.settle();
        VERIFY_CONTAINS(readTextFile(pathOf(driver.path("plot.svg"))), "Peak memory");
    }

    void theNearestPlanThatAFrameworkCanRunOpens() {
        WindowDriver driver;
        driver.start(R"({"model": "llama3-8b", "cluster": {"device": "h100-80g"},
            "parallel": {"pp": 4, "schedule": "zb-h1"}, "training": {"seq_len": 2048, "global_batch": 16}})");
        driver.answer("Open This Plan");
        driver.pick("copy_megatron");
        QTRY_COMPARE(driver.document().count(), 2);
        driver.settle();
        QVERIFY(driver.document().title(1).endsWith(", as exported"));
        QCOMPARE(driver.document().evaluation()->layout.schedule->name, "1f1b");
        QCOMPARE(driver.document().scenario(0).parallel.schedule, "zb-h1");
    }
};

BUBBLESCOPE_TEST(ExportsTest)
#include "exports_test.moc"
