#include "charts/export/documents.h"
#include "charts/export/pictures.h"
#include "charts/gallery.h"
#include "charts/timeline/arrangement.h"
#include "charts/timeline/merged_strip.h"

#include <QXmlStreamReader>

#include <random>
#include <set>

namespace bubblescope {
namespace {

using testing::fromGallery;

charts::Scene documentScene(const std::shared_ptr<const Evaluation>& evaluation, const QSize& size) {
    charts::Scene scene{.tracks = charts::tracksOf({evaluation}), .surface = {.document = true}, .titled = true};
    arrange(scene, size);
    return scene;
}

/// All the text of a well-formed SVG; nothing when it is not well-formed.
QString textOfSvg(const std::string& svg) {
    QXmlStreamReader reader(QByteArray::fromStdString(svg));
    QString text;
    while (!reader.atEnd()) {
        if (reader.readNext() == QXmlStreamReader::Characters) {
            text += reader.text();
        }
    }
    return reader.hasError() ? QString() : text.simplified().remove(' ');
}

} // namespace

class PicturesTest : public QObject {
    Q_OBJECT

private slots:
    void everyCaseIsLaidOutWithoutOverlap_data() {
        QTest::addColumn<QString>("name");
        for (const auto& item : testing::gallery().items()) {
            QTest::newRow(item.key().c_str()) << QString::fromStdString(item.key());
        }
    }

    void everyCaseIsLaidOutWithoutOverlap() {
        QFETCH(QString, name);
        const auto evaluation = fromGallery(name.toStdString());
        const Picture picture = timelinePicture({evaluation}, {});
        testing::keepPicture(imageOf(picture, 1), name);
        const charts::Frame frame = documentScene(evaluation, picture.size).frame;
        const std::vector<QRectF> parts{frame.header,     frame.ganttLegend, frame.gantt,
                                        frame.barsLegend, frame.bars,        frame.memoryLegend,
                                        frame.memory,     frame.peaksLegend, frame.peaks};
        for (const QRectF& part : parts) {
            QVERIFY(part.isEmpty() || frame.all.contains(part));
            QVERIFY(std::ranges::count_if(parts, [&](const QRectF& other) { return other.intersects(part); }) <= 1);
        }
        QCOMPARE(std::ssize(frame.rows), evaluation->layout.pp() / frame.rankStride);
        QVERIFY(frame.gantt.contains(frame.rows.back().bounds));
    }

    void coloursBlendWithTheChunk() {
        const Palette light = Palette::of(Theme::Light);
        QCOMPARE(light.block(ActionKind::Forward, 0), QColor(167, 184, 231));
        QCOMPARE(light.block(ActionKind::Backward, 0), QColor(255, 213, 143));
        QCOMPARE(light.block(ActionKind::Forward, 1), QColor(196, 212, 237));
        QCOMPARE(light.block(ActionKind::Backward, 3), QColor(255, 231, 218));
        for (const Palette& palette : {light, Palette::of(Theme::Dark), Palette::of(Theme::Light, true)}) {
            std::set<QRgb> colours;
            for (int chunk = 0; chunk < limits::chunks; ++chunk) {
                colours.insert({palette.block(ActionKind::Forward, chunk).rgb(),
                                palette.block(ActionKind::Backward, chunk).rgb()});
            }
            QCOMPARE(std::ssize(colours), 2 * limits::chunks);
        }
    }

    void blocksAreDrawnWhereTheyRun() {
        const auto evaluation = fromGallery("uneven");
        const Picture picture = timelinePicture({evaluation}, {});
        const QImage image = imageOf(picture, 2);
        const charts::Scene scene = documentScene(evaluation, picture.size);
        for (const charts::GanttRow& row : scene.frame.rows) {
            for (const Block& block : evaluation->timeline.ranks[row.rank].blocks) {
                const QPointF inside(scene.frame.time.pixel((block.start + block.end) / 2), row.compute.top() + 4);
                QCOMPARE(image.pixelColor((inside * 2).toPoint()),
                         scene.palette.block(block.action.kind, evaluation->timeline.chunkOf(row.rank, block.action)));
            }
        }
    }

    void mergedBlocksKeepTheirBubbles() {
        // Rank 0 is busy half of the time, in blocks far narrower than a pixel, and rank 1 all of it.
        const auto evaluation = fromGallery(
            "even", {{"parallel", {{"pp", 2}, {"microbatches", 40'000}}}, {"stages", {{"forward", {1, 2}}}}});
        const Picture picture = timelinePicture({evaluation}, {.view = {.folded = false}});
        const QImage image = imageOf(picture, 1);
        testing::keepPicture(image, "merged");
        const charts::Scene& scene = *picture.scene;
        const Palette& palette = scene.palette;
        const auto colourAt = [&](int rank, double down) {
            const QRectF lane = scene.frame.rowOf(0, rank)->compute;
            return image.pixelColor(QPointF(lane.center().x(), lane.top() + lane.height() * down).toPoint());
        };
        const QColor busy = charts::mergedColour(palette, blend(palette.forward, palette.backward, 2.0 / 3));
        VERIFY_NEAR(colourAt(1, 0.1).red(), busy.red(), 2);
        QCOMPARE(colourAt(1, 0.8), colourAt(1, 0.1));
        VERIFY_NEAR(colourAt(0, 0.8).red(), blend(palette.lane, busy, 0.25).red(), 3);
    }

    void gapsUnderAPixelMakeNoStripes() {
        const Picture picture = timelinePicture({fromGallery("even", {{"parallel", {{"pp", 2}, {"microbatches", 400}}},
                                                                      {"stages", {{"forward", {1, 1.3}}}}})},
                                                {.view = {.folded = false}});
        const QImage image = imageOf(picture, 1);
        const QPoint middle = picture.scene->frame.rowOf(0, 0)->compute.center().toPoint();
        for (int across = 1; across < 100; ++across) {
            VERIFY_NEAR(image.pixelColor(middle + QPoint(across, 0)).red(), image.pixelColor(middle).red(), 1);
        }
    }

    void coverageAgreesWithSummingTheSpans() {
        std::mt19937 random(7);
        std::uniform_int_distribution<int> length(0, 6);
        std::vector<bool> covered(2000);
        charts::Coverage coverage;
        for (int start = 0; start < 1900; start += length(random)) {
            const int end = start + length(random);
            coverage.add({static_cast<double>(start), static_cast<double>(end)});
            std::fill(covered.begin() + start, covered.begin() + end, true);
        }
        charts::Coverage::Cursor cursor(coverage, 0);
        for (int from = 0, to = 0; to < 1960; from = to) {
            to += length(random) * length(random);
            QCOMPARE(cursor.advanceTo(to),
                     static_cast<double>(std::count(covered.begin() + from, covered.begin() + to, true)));
        }
    }

    void aTitleStaysText() {
        QVERIFY(textOfSvg(chartDocument({fromGallery("uneven")}, "chart.SVG")).contains("70B<b>&</b>流水线é"));
        QVERIFY(textOfSvg(chartDocument({fromGallery("even", {{"name", "a\x01z\n</text>"}})}, "a.svg"))
                    .contains("az</text>"));
    }

    void theExtensionChoosesTheFormat() {
        const auto evaluation = fromGallery("uneven");
        QVERIFY(chartDocument({evaluation}, "a.png").starts_with("\x89PNG"));
        const std::string pdf = chartDocument({evaluation}, "a.pdf");
        QVERIFY(pdf.starts_with("%PDF"));
        QVERIFY(pdf.find("/Subtype /Image") == std::string::npos);
        VERIFY_CONTAINS(testing::refusalOf([&] { chartDocument({evaluation}, "a.jpg"); }), ".png, .svg or .pdf");
    }

    void aMillionBlocksMakeASmallFile() {
        const auto evaluation = fromGallery("sixty_four_ranks", {{"parallel", {{"microbatches", 4096}}}});
        const std::string svg = chartDocument({evaluation}, "a.svg");
        QVERIFY(svg.size() < 5'000'000);
        QVERIFY(textOfSvg(svg).contains("Steptime"));
        QVERIFY2(QByteArray::fromStdString(svg).count("<image") >= 64, "a strip for each rank");
        const std::string pdf = chartDocument({evaluation}, "a.pdf");
        QVERIFY(pdf.size() < 5'000'000);
        QVERIFY(QByteArray::fromStdString(pdf).count("/Subtype /Image") >= 64);
    }

    void equalInputGivesEqualBytes() {
        const auto evaluation = fromGallery("uneven");
        QVERIFY(chartDocument({evaluation}, "a.pdf").find("CreationDate") == std::string::npos);
        for (const char* name : {"a.svg", "a.png"}) {
            const std::string first = chartDocument({evaluation}, name);
            for (int run = 0; run < 4; ++run) {
                QHashSeed::resetRandomGlobalSeed(); // As a new process does.
                QVERIFY2(chartDocument({evaluation}, name) == first, name);
            }
        }
    }
};

BUBBLESCOPE_TEST(PicturesTest)

} // namespace bubblescope

#include "pictures_test.moc"
