#include "gui/shell/window_layout.h"

#include "ui_main_window.h"

#include <QScreen>
#include <QSettings>

#include <algorithm>

namespace bubblescope {

WindowLayout::WindowLayout(QMainWindow& window, Ui::MainWindow& form) : m_window(window), m_form(form) {
    connect(form.chartOnly, &QAction::toggled, this, &WindowLayout::showParts);
}

void WindowLayout::addPart(QWidget* part, QAction* toggle) {
    m_parts.emplace_back(part, toggle);
    if (toggle != nullptr) {
        connect(toggle, &QAction::toggled, this, [this] {
            m_form.chartOnly->setChecked(false);
            showParts();
        });
    }
}

void WindowLayout::showParts() {
    for (const auto& [part, toggle] : m_parts) {
        part->setVisible(!m_form.chartOnly->isChecked() && (toggle == nullptr || toggle->isChecked()));
    }
}

void WindowLayout::reset() {
    m_form.chartOnly->setChecked(false);
    m_form.showSetup->setChecked(true);
    m_form.showSelection->setChecked(true);
    m_form.showDrawer->setChecked(false);
    showParts();
    const QSize size = m_window.size();
    const int setupWidth = std::max(300, m_window.fontMetrics().height() * 20);
    const int drawerHeight = std::clamp(size.height() / 2 - 200, 170, 280);
    m_form.beside->setSizes({setupWidth, size.width() - setupWidth});
    m_form.above->setSizes({size.height() - drawerHeight, drawerHeight});
}

void WindowLayout::restore() {
    const QSettings settings;
    if (!m_window.restoreGeometry(settings.value("layout/window").toByteArray())) {
        m_window.resize(m_window.size().boundedTo(m_window.screen()->availableSize()));
    }
    reset();
    for (QSplitter* splitter : {m_form.beside, m_form.above}) {
        splitter->restoreState(settings.value("layout/" + splitter->objectName()).toByteArray());
    }
    for (QAction* toggle : {m_form.showSetup, m_form.showDrawer, m_form.showSelection}) {
        toggle->setChecked(settings.value("layout/" + toggle->objectName(), toggle->isChecked()).toBool());
    }
    m_form.fullScreen->setChecked(m_window.isFullScreen());
}

void WindowLayout::save() const {
    QSettings settings;
    settings.setValue("layout/window", m_window.saveGeometry());
    for (const QSplitter* splitter : {m_form.beside, m_form.above}) {
        settings.setValue("layout/" + splitter->objectName(), splitter->saveState());
    }
    for (const QAction* toggle : {m_form.showSetup, m_form.showDrawer, m_form.showSelection}) {
        settings.setValue("layout/" + toggle->objectName(), toggle->isChecked());
    }
}

} // namespace bubblescope
