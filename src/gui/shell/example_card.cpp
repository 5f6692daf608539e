#include "gui/shell/example_card.h"

#include "charts/common/palette.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"

#include <QBoxLayout>
#include <QGuiApplication>
#include <QLabel>
#include <QPainter>

namespace bubblescope {
namespace {

constexpr int cardMargin = 12;
constexpr int sketchHeight = 52;

} // namespace

ExampleCard::ExampleCard(const Example& example, QWidget* parent) : QPushButton(parent), m_name(example.name) {
    setObjectName(QString::fromStdString(example.name));
    setProperty("role", "card");
    setAccessibleName(example.title);
    setAccessibleDescription(example.lesson);
    setCursor(Qt::PointingHandCursor);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Minimum);

    QLabel* title = plainLabel(this, "heading");
    title->setText(example.title);
    QLabel* lesson = plainLabel(this, "muted");
    lesson->setText(example.lesson);
    lesson->setWordWrap(true);
    lesson->setAlignment(Qt::AlignTop);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(cardMargin, 2 * cardMargin + sketchHeight - 2, cardMargin, cardMargin);
    column->setSpacing(3);
    column->addWidget(title);
    column->addWidget(lesson, 1);
    connect(&m_sketched, &LiveEvaluation::finished, this, qOverload<>(&QWidget::update));
}

void ExampleCard::showEvent(QShowEvent* /*event*/) {
    if (!m_sketched.outcome().evaluation) {
        m_sketched.follow(std::make_shared<const Scenario>(exampleScenario(m_name)));
    }
}

void ExampleCard::paintEvent(QPaintEvent* event) {
    QPushButton::paintEvent(event);
    const auto& evaluation = m_sketched.outcome().evaluation;
    if (!evaluation || evaluation->timeline.stepTime <= 0) {
        return;
    }
    const Timeline& timeline = evaluation->timeline;
    const Palette colours = Palette::of(themeOf(QGuiApplication::palette()));
    const QRectF area(cardMargin, cardMargin, width() - 2 * cardMargin, sketchHeight);
    const double pitch = area.height() / static_cast<double>(timeline.ranks.size());
    const double scale = area.width() / timeline.stepTime;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    for (int rank = 0; rank < std::ssize(timeline.ranks); ++rank) {
        const QRectF lane(area.left(), area.top() + rank * pitch, area.width(), pitch * 0.86);
        painter.fillRect(lane, colours.lane);
        for (const Block& block : timeline.ranks[rank].blocks) {
            QColor colour = colours.block(block.action.kind, timeline.chunkOf(rank, block.action));
            if (block.action.fused) {
                colour = blend(colour, colours.backward, 0.5);
            }
            const double length = block.length() * scale;
            painter.fillRect(
                QRectF(lane.left() + block.start * scale, lane.top(), length - (length > 3 ? 0.6 : 0), lane.height()),
                colour);
        }
    }
}

} // namespace bubblescope
