#include "evaluate/evaluation.h"
#include "gui/setup/setting_field.h"
#include "gui/shell/examples.h"
#include "gui/window_driver.h"
#include "project/loader.h"
#include "syntax/json/json_text.h"

#include <QAction>
#include <QDialog>
#include <QLineEdit>
#include <QRandomGenerator>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// Works the window without a plan, and seldom waits for its jobs.
class RestlessUser {
public:
    RestlessUser(WindowDriver& driver, quint32 seed) : m_driver(driver), m_random(seed) {
        driver.inEveryOtherDialog([this](QDialog& dialog) {
            // A file dialog is never accepted, so that nothing is written.
            const bool accepts = !dialog.inherits("QFileDialog") && m_random.bounded(2) == 0;
            accepts ? dialog.accept() : dialog.reject();
        });
    }

    void act() {
        constexpr std::array gestures{&RestlessUser::pickCommand, &RestlessUser::click,    &RestlessUser::click,
                                      &RestlessUser::drag,        &RestlessUser::pressKey, &RestlessUser::typeValue};
        (this->*anyOf(gestures))();
        QTest::qWait(m_random.bounded(8) == 0 ? 60 : 1);
    }

private:
    template <class List>
    typename List::value_type anyOf(const List& list) {
        return list.at(m_random.bounded(static_cast<int>(list.size())));
    }

    template <class Widget>
    Widget* anyVisible() {
        auto widgets = m_driver.window().findChildren<Widget*>();
        widgets.removeIf([](const QWidget* widget) { return !widget->isVisible() || widget->size().isEmpty(); });
        return widgets.isEmpty() ? nullptr : anyOf(widgets);
    }

    QPoint pointIn(const QWidget& widget) {
        return {m_random.bounded(widget.width()), m_random.bounded(widget.height())};
    }

    void pickCommand() {
        QAction* action = anyOf(m_driver.window().findChildren<QAction*>());
        if (action->isEnabled() && action->objectName() != "quit") {
            action->trigger();
        }
    }

    void click() {
        QWidget* widget = anyVisible<QWidget>();
        QTest::mouseClick(widget, m_random.bounded(6) == 0 ? Qt::RightButton : Qt::LeftButton, {}, pointIn(*widget));
    }

    void drag() {
        QWidget& canvas = m_driver.canvas();
        if (canvas.isVisible() && !canvas.size().isEmpty()) {
            const auto held = anyOf(std::array{Qt::NoModifier, Qt::NoModifier, Qt::ControlModifier, Qt::ShiftModifier});
            const QPoint from = pointIn(canvas);
            const QPoint to = m_random.bounded(2) == 0 ? from : QPoint(pointIn(canvas).x(), from.y());
            QTest::mousePress(&canvas, Qt::LeftButton, held, from);
            m_driver.dragTo(to);
            QTest::mouseRelease(&canvas, Qt::LeftButton, held, to);
        }
    }

    void pressKey() {
        if (m_driver.canvas().isVisible()) {
            m_driver.canvas().setFocus();
            const QStringList keys =
                QString("W S A D 0 F Z E X J R C P T N M [ ] 2 3 5 Left Right Up Down Space Del Esc "
                        "Return Shift+M Shift+Right Alt+Left Alt+Right Ctrl+Z")
                    .split(' ');
            QTest::keySequence(&m_driver.canvas(), QKeySequence(anyOf(keys)));
        }
    }

    void typeValue() {
        const auto* field = anyVisible<SettingField>();
        if (auto* line = field != nullptr ? field->findChild<QLineEdit*>() : nullptr) {
            line->setText(
                anyOf(QStringList{"", "0", "1", "2", "3", "4", "8", "16", "-1", "0.5", "1e30", "1, 2", "<b>"}));
            QTest::keyClick(line, Qt::Key_Return);
        }
    }

    WindowDriver& m_driver;
    QRandomGenerator m_random;
};

} // namespace

class RandomUseTest : public QObject {
    Q_OBJECT

private slots:
    /// BUBBLESCOPE_ROUNDS asks for a longer run. Each round has a seed of its own, which names it.
    void theWindowStillShowsItsProject_data() { // NOLINT(readability-identifier-naming)
        QTest::addColumn<int>("seed");
        for (int seed = 0; seed < std::max(3, qEnvironmentVariableIntValue("BUBBLESCOPE_ROUNDS")); ++seed) {
            QTest::addRow("%d", seed) << seed;
        }
    }

    void theWindowStillShowsItsProject() {
        QFETCH(const int, seed);
        WindowDriver driver;
        RestlessUser user(driver, seed);
        Document& document = driver.document();
        const std::vector<Example> starts = examples();
        const std::size_t start = seed % (starts.size() + 1);
        document.reset(start < starts.size() ? Project{{exampleScenario(starts[start].name)}}
                                             : load({{sourcePath("tests/fixtures/traces/1f1b")}}));
        for (int gesture = 0; gesture < 150; ++gesture) {
            user.act();
        }
        document.jobs().cancel();
        driver.settle();
        if (const auto shown = document.evaluation()) {
            QCOMPARE(shown->analysis.stepTime, evaluate(document.scenario()).analysis.stepTime);
        }
        if (const Project project = document.project(); !project.scenarios.empty()) {
            const std::string path = driver.path("plan").toStdString();
            const std::string saved = projectText(project, path);
            QCOMPARE(projectText(readProject(parseJson(saved), path), path), saved);
        }
    }
};

BUBBLESCOPE_TEST(RandomUseTest)
#include "random_use_test.moc"
