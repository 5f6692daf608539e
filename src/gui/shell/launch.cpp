#include "gui/shell/launch.h"

#include "gui/shell/main_window.h"
#include "gui/shell/theme.h"

#include <QApplication>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace bubblescope {
namespace {

/// Qt aborts when it finds no display. This turns that into an ordinary refusal.
void refuseWithoutDisplay(QtMsgType type, const QMessageLogContext& /*context*/, const QString& /*message*/) {
    if (type == QtFatalMsg) {
        std::fputs("bubblescope: the window needs a display, and none could be opened. Set DISPLAY or WAYLAND_DISPLAY "
                   "(over SSH, connect with -X), or use a command, which needs none:\n"
                   "  bubblescope simulate FILE... --chart chart.png\n",
                   stderr);
        std::_Exit(2);
    }
}

} // namespace

int runWindow(const LoadRequest& request) {
    std::string name = "bubblescope";
    std::array<char*, 2> arguments{name.data(), nullptr};
    int count = 1;
    const QtMessageHandler usualHandler = qInstallMessageHandler(refuseWithoutDisplay);
    const QApplication application(count, arguments.data());
    qInstallMessageHandler(usualHandler);
    QApplication::setOrganizationName("bubblescope");
    QApplication::setApplicationName("bubblescope");
    QApplication::setApplicationDisplayName("Bubblescope");
    QApplication::setDesktopFileName("bubblescope");
    QApplication::setWindowIcon(iconNamed("bubblescope"));

    MainWindow window;
    window.show();
    if (!request.files.empty() || !request.settings.empty()) {
        window.open(request);
    }
    return QApplication::exec();
}

} // namespace bubblescope
