#include "charts/common/label_placer.h"
#include "charts/common/table_model.h"
#include "charts/export/documents.h"
#include "charts/export/report_files.h"
#include "charts/gallery.h"
#include "charts/plots/variant_plots.h"
#include "report/table_of_results.h"

#include <QAbstractItemModelTester>
#include <QRegularExpression>
#include <QSignalSpy>

#include <random>

namespace bubblescope {

using testing::fromGallery;

class ReportTest : public QObject {
    Q_OBJECT

    static Report reportOn(const std::vector<std::shared_ptr<const Evaluation>>& evaluations) {
        return documentReport(evaluations, compareEvaluations(evaluations));
    }

private slots:
    void htmlHasEverySectionAndNeedsNoOtherFile() {
        const std::string html =
            reportDocument(reportOn({fromGallery("model", {{"memory_limit", 1}}), fromGallery("model")}), "a.HTML");
        for (const char* part :
             {"<h2>Warnings", "<h2>The estimate", "<h2>Scenarios compared", "<h2>When each rank", "<h2>Why each rank",
              "<h2>Peak memory", "<h2>Setup", "MFU", "<svg", "memory_limit unset"}) {
            VERIFY_CONTAINS(html, part);
        }
        const QRegularExpression outside("(src|href)=.(?!data:)|<link|@import");
        QVERIFY(!QString::fromStdString(html).contains(outside));
    }

    void namesStayTextInHtml() {
        const auto named = fromGallery("even", {{"name", "<img src=x> %1 & 流"}});
        const std::string html = reportDocument(reportOn({named, named}), "a.html");
        QVERIFY(html.find("<img") == std::string::npos);
        VERIFY_CONTAINS(html, "<h1>&lt;img src=x&gt; %1 &amp; 流</h1>");
        VERIFY_CONTAINS(testing::refusalOf([&] { reportDocument(reportOn({named}), "a.docx"); }), ".html or .pdf");
    }

    void pagesKeepTheirMargins() {
        const std::string longName(3000, 'W');
        for (const auto& first :
             {fromGallery("sixty_four_ranks", {{"name", longName}}), fromGallery("deadlock"), fromGallery("model")}) {
            for (const Picture& page : pagesOf(reportOn({first, fromGallery("even")}))) {
                const QImage image = imageOf(page, 1);
                const QSize size = image.size();
                for (const QRect& margin :
                     {QRect(0, 0, 40, size.height()), QRect(size.width() - 40, 0, 40, size.height()),
                      QRect(0, 0, size.width(), 40), QRect(0, size.height() - 59, size.width(), 10)}) {
                    QImage blank = image.copy(margin);
                    blank.fill(Qt::white);
                    QVERIFY(image.copy(margin) == blank);
                }
            }
        }
    }

    void aPlotsPointsAreChosenByMouseOrKeys() {
        ScatterPlot plot;
        plot.resize(500, 300);
        plot.show();
        QVERIFY(QTest::qWaitForWindowActive(&plot));
        const Comparison comparison = compareSchedules(fromGallery("even")->scenario, {"gpipe", "zb-h2"});
        plot.setData(plotsOf(comparison).front());
        QSignalSpy clicked(&plot, &ScatterPlot::pointClicked);
        QTest::mouseClick(plot.focusProxy(), Qt::LeftButton, {}, plot.positionOf(0) + QPoint(2, 2));
        QTest::keyClick(plot.focusProxy(), Qt::Key_Right);
        QTest::keyClick(plot.focusProxy(), Qt::Key_Return);
        QTest::mouseClick(plot.focusProxy(), Qt::LeftButton, {}, {3, 3});
        QCOMPARE(clicked.size(), 2);
        QCOMPARE(clicked[0][0].toInt(), 0);
        QCOMPARE(comparison.variants[clicked[1][0].toInt()].label, "zb-h2");
    }

    void aPlotsLabelsCoverNothingAndStandByTheirOwnPoints() {
        std::mt19937 random(3);
        std::uniform_real_distribution<double> along(0, 300);
        std::vector<QPointF> points(40);
        std::ranges::generate(points, [&] { return QPointF{along(random), along(random)}; });
        const QRectF area(0, 0, 300, 300);
        charts::LabelPlacer placer(area, points, {QLineF(200, 0, 200, 300)});
        std::vector<QRectF> labels;
        for (const QPointF point : points) {
            const auto label = placer.place(point, {60, 12});
            if (!label) {
                continue;
            }
            QVERIFY(area.contains(*label) && (label->right() < 200 || label->left() > 200));
            QVERIFY(label->adjusted(-11, -11, 11, 11).contains(point));
            QVERIFY(
                std::ranges::none_of(points, [&](QPointF any) { return label->adjusted(-5, -5, 5, 5).contains(any); }));
            QVERIFY(std::ranges::none_of(labels, [&](const QRectF& other) { return other.intersects(*label); }));
            labels.push_back(*label);
        }
        QVERIFY(labels.size() >= 10);
    }

    void aPlotOfAFewCrowdedPointsNamesThemAll() {
        PlotData plotted{.points = {{0, 0, "far", true, 0}, {100, 100, "away", true, 1}}};
        for (int id = 2; id < 6; ++id) {
            plotted.points.push_back({50 + 2.0 * id, 50, QString("crowded-%1").arg(id), true, id});
        }
        const std::string svg =
            fileOf(plotsPicture({}, {plotted}, Palette::of(Theme::Light), {900, 600}), PictureFormat::Svg);
        for (const PlotPoint& point : plotted.points) {
            VERIFY_CONTAINS(svg, point.label.toStdString());
        }
    }

    void aLongNoteBreaksNoColumnsTitle() {
        const Report report{.parts = {Table{{"Fits", "Notes"}, {{{"no"}, {std::string(400, 'n')}}}}}};
        VERIFY_CONTAINS(fileOf(pagesOf(report).front(), PictureFormat::Svg), ">Fits<");
    }

    void aStoppedReportIsNotWritten() {
        const std::stop_source stopped;
        const Report report = reportOn({fromGallery("even")});
        const ChartOptions options{.progress = {stopped.get_token()}};
        stopped.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, fileOf(report, ReportFormat::Html, options));
        QVERIFY_THROWS_EXCEPTION(Cancelled, fileOf(report, ReportFormat::Pdf, options));
    }

    void theTableModelIsSound() {
        TableModel model;
        const QAbstractItemModelTester tester(&model);
        model.setTable(comparisonTable(compareEvaluations({fromGallery("even"), fromGallery("deadlock")})));
        QCOMPARE(model.index(0, 1).data(Qt::UserRole).toDouble(), 33.0);
    }
};

BUBBLESCOPE_TEST(ReportTest)

} // namespace bubblescope

#include "report_test.moc"
