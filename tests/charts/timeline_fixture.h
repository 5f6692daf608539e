#pragma once

#include "charts/gallery.h"
#include "charts/interaction/timeline_controller.h"
#include "charts/interaction/timeline_view.h"

#include <QApplication>
#include <QWheelEvent>

namespace bubblescope {

/// A shown timeline, worked by key and mouse events.
class TimelineFixture {
protected:
    std::unique_ptr<TimelineView> m_view;
    QString m_selection;

    [[nodiscard]] const charts::Scene& scene() const { return m_view->controller().scene(); }
    [[nodiscard]] QWidget* canvas() const { return &m_view->controller().canvas(); }
    [[nodiscard]] Interval range() const { return scene().frame.time.values; }
    [[nodiscard]] QPoint at(int rank, double time) const {
        return QPointF(scene().frame.time.pixel(time), scene().frame.rowOf(0, rank)->compute.top() + 3).toPoint();
    }
    [[nodiscard]] std::string selectedName() const {
        const charts::Target& target = scene().selected;
        return target.kind == charts::Target::Kind::Block
                   ? blockName(scene().tracks[target.track].timeline(), target.block())
                   : "";
    }
    QImage look(const QString& name) const {
        QImage image = m_view->grab().toImage();
        testing::keepPicture(image, "view_" + name);
        return image;
    }
    [[nodiscard]] QColor colourAt(QPoint position) const {
        return canvas()->grab().toImage().pixelColor(position * canvas()->devicePixelRatioF());
    }
    void show(const std::string& name) const { m_view->setEvaluations({testing::fromGallery(name)}); }
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const { QTest::keyClick(canvas(), key, modifiers); }
    void click(QPoint position) const { QTest::mouseClick(canvas(), Qt::LeftButton, {}, position); }
    void clickButton(const QString& name) const {
        QTest::mouseClick(m_view->findChild<QWidget*>(name + "Button"), Qt::LeftButton);
    }
    void moveTo(QPoint position, Qt::MouseButtons buttons = {}) const {
        QMouseEvent event(QEvent::MouseMove, position, canvas()->mapToGlobal(position), Qt::NoButton, buttons, {});
        QApplication::sendEvent(canvas(), &event);
    }
    void drag(QPoint from, QPoint to, Qt::MouseButton button, Qt::KeyboardModifiers modifiers = {}) const {
        QTest::mousePress(canvas(), button, modifiers, from);
        moveTo(to, button);
        QTest::mouseRelease(canvas(), button, modifiers, to);
    }
    void turnWheel(QPoint position, int notches, Qt::KeyboardModifiers modifiers = {}) const {
        QWheelEvent event(position, canvas()->mapToGlobal(position), {}, {0, 120 * notches}, {}, modifiers,
                          Qt::NoScrollPhase, false);
        QApplication::sendEvent(canvas(), &event);
    }

    void open() {
        m_view = std::make_unique<TimelineView>();
        QObject::connect(m_view.get(), &TimelineView::selectionChanged, m_view.get(),
                         [this](const QString& html) { m_selection = html; });
        m_view->resize(1100, 600);
        m_view->show();
        QVERIFY(QTest::qWaitForWindowActive(m_view.get()));
        m_view->setFocus();
        // 1F1B on four ranks: forwards take 1, backwards 2, and the step 33.
        show("even");
    }
};

} // namespace bubblescope
